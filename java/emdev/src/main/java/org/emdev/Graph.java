package org.emdev;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Work to be launched many times, and the edges that order it. */
public final class Graph extends Work {
  /**
   * An allocation node and its array, which has memory from each launch until it is freed.
   *
   * @param node for the work that uses the array to follow
   * @param array whose address is fixed
   */
  public record Allocation(Node node, DeviceArray array) {}

  private static final Directory<Graph> BY_HANDLE = new Directory<>();

  /** The handle of the stream that began a capture into it, or 0. */
  final AtomicLong origin;

  final Set<Stream> capturingStreams = ConcurrentHashMap.newKeySet();

  Graph(long handle, Device home) {
    this(handle, home, new AtomicLong());
  }

  private Graph(long handle, Device home, AtomicLong origin) {
    super(handle, home, graph -> destroy(graph, origin));
    this.origin = origin;
    BY_HANDLE.put(handle, this);
  }

  /** Null unless Java made it. */
  static Graph withHandle(long handle) {
    return BY_HANDLE.get(handle);
  }

  /** {@return the nodes, in the order in which they were made} */
  public List<Node> nodes() {
    return listed(handles -> Core.emd_graph_get_nodes(this, handles));
  }

  /** {@return a new empty node} */
  public Node node(Node... after) {
    return node(home, after);
  }

  /** {@return a new empty node, whose work will be the device's} */
  public Node node(Device device, Node... after) {
    return new Node(Core.emd_graph_add(this, handles(after), device), device, this);
  }

  /** {@return a new allocation node} */
  public Allocation empty(Type type, long length, Node... after) {
    return empty(home, List.of(), type, length, after);
  }

  /** {@return a new allocation node on a device, whose memory the peers may also use} */
  public Allocation empty(
      Device device, List<Device> peers, Type type, long length, Node... after) {
    long bytes = Math.max(1, Sizes.bytes(type, length));
    long[] made = new long[2];
    Core.emd_graph_add_alloc(
        this, handles(after), device, bytes, handles(peers.toArray(Device[]::new)), made);
    return new Allocation(
        new Node(made[0], device, this), own(DeviceArray.promised(device, made[1], type, length)));
  }

  /** {@return a new node that frees the array of an allocation node, in this graph or another} */
  public Node free(DeviceArray array, Node... after) {
    long[] predecessors = handles(after);
    array.checkOwns("free");
    if (array.life == null || !array.life.isPromised()) {
      throw new EmdevException(
          Status.INVALID_ADDRESS, "a graph can free only the array of an allocation node");
    }
    array.life.checkLatest();
    return keeping(Core.emd_graph_add_free(this, predecessors, array), List.of(array));
  }

  /** {@return a new node that runs a clone of another graph} */
  public Node child(Graph child, Node... after) {
    return keeping(Core.emd_graph_add_child(this, handles(after), child, false), child.things());
  }

  /**
   * {@return a new node that takes another graph itself, as one that allocates or frees needs} That
   * closes the child's object.
   */
  public Node adopt(Graph child, Node... after) {
    long[] made = new long[1];
    child.claim.releaseBy(
        () -> made[0] = Core.emd_graph_add_child(this, handles(after), child, true));
    allocations.addAll(child.allocations);
    Node node = keeping(made[0], child.things());
    child.forget();
    return node;
  }

  /** Adds an edge. A cycle is refused when the graph is instantiated. */
  public void connect(Node first, Node then) {
    Core.emd_graph_connect(this, handles(first, then));
  }

  /** Removes an edge. */
  public void disconnect(Node first, Node then) {
    Core.emd_graph_disconnect(this, handles(first, then));
  }

  /** {@return a clone} */
  public Graph copy() {
    var clone = new Graph(Core.emd_graph_clone(this), home);
    clone.keepForGood(things());
    return clone;
  }

  /** {@return a snapshot to launch} */
  public Executable instantiate() {
    return instantiate(false);
  }

  /**
   * {@return a snapshot to launch}
   *
   * @param autoFree whether a launch first frees what earlier ones have left allocated
   */
  public Executable instantiate(boolean autoFree) {
    return new Executable(this, autoFree);
  }

  /** Begins a capture into this graph. Closing the graph ends that too. */
  public Capture capture(Stream stream, Capture.Mode mode, Node... after) {
    return new Capture(this, false, stream, mode, handles(after));
  }

  @Override
  void forget() {
    super.forget();
    releaseStreams();
  }

  void releaseStreams() {
    for (Stream member : List.copyOf(capturingStreams)) {
      capturingStreams.remove(member);
      member.followCapture();
    }
  }

  private Node keeping(long handle, List<Object> things) {
    keep(handle, things);
    return new Node(handle, home, this);
  }

  private static long[] handles(Resource... resources) {
    return Arrays.stream(resources).mapToLong(Resource::handle).toArray();
  }

  private static void destroy(long handle, AtomicLong origin) {
    try {
      Capture.end(origin);
    } catch (EmdevException spoiled) {
      // The capture is over all the same, and its result is not wanted.
    }
    CoreJNI.emd_graph_destroy(handle);
  }
}
