package org.emdev;

import java.util.List;
import org.emdev.HostFunctions.Repeatable;

/** A snapshot of a graph. Its launches run one after another, whatever their streams. */
public final class Executable extends Work {
  /** Those of the things that it keeps, once a launch has looked. */
  private List<Repeatable> functions;

  Executable(Graph graph, boolean autoFree) {
    super(Core.emd_executable_create(graph, autoFree), graph.home, CoreJNI::emd_executable_destroy);
    follow(graph);
  }

  /** Queues the graph. What its host functions throw comes from the stream's next wait. */
  public void launch(Stream stream) {
    synchronized (stream.gate) {
      List<Repeatable> held = start(stream);
      if (!held.isEmpty()) {
        stream.callOnce(stream.owner.hostFunctions.endOfLaunch(stream.handle(), held));
      }
    }
  }

  /** Takes from the devices, without running anything, the memory that a launch would. */
  public void upload(Stream stream) {
    Claim.acquire(() -> Core.emd_executable_upload(this, stream));
  }

  /** Takes each node's work from a graph of the same shape, for later launches. */
  public synchronized void update(Graph graph) {
    try (var info = new emd_update_info()) {
      Core.emd_executable_update(this, graph, info);
    }
    follow(graph);
  }

  @Override
  synchronized void keep(Object key, List<Object> things) {
    super.keep(key, things);
    functions = null;
  }

  @Override
  synchronized void forget() {
    super.forget();
    functions = null;
  }

  private synchronized List<Repeatable> start(Stream stream) {
    if (functions == null) {
      functions =
          things().stream()
              .filter(Repeatable.class::isInstance)
              .map(Repeatable.class::cast)
              .toList();
    }
    Claim.acquire(() -> Core.emd_executable_launch(this, stream));
    allocations.forEach(array -> array.life.renew());
    return functions;
  }

  private void follow(Graph graph) {
    forget();
    keepForGood(graph.things());
    // The others cannot outlive a launch.
    graph.allocations.stream().filter(array -> array.life.isLatest()).forEach(this::own);
  }
}
