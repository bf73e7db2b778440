package org.emdev;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Until it is closed, work on a stream, and on those that wait for its events, becomes nodes of a
 * graph and does not run.
 */
public final class Capture implements AutoCloseable {
  /** Who is refused plain allocations. The ordinals are the values of {@code emd_capture_mode}. */
  public enum Mode {
    /** All threads. */
    GLOBAL,
    /** The thread that began the capture. */
    THREAD_LOCAL,
    /** None, and any thread may end the capture. */
    RELAXED
  }

  private static final AtomicInteger UNDER_WAY = new AtomicInteger();

  private final Graph graph;
  private final boolean ownsGraph;
  private final AtomicBoolean isClosed = new AtomicBoolean();

  Capture(Graph graph, boolean ownsGraph, Stream stream, Mode mode, long[] after) {
    this.graph = graph;
    this.ownsGraph = ownsGraph;
    synchronized (stream.gate) {
      Core.emd_capture_begin(stream, mode.ordinal(), graph, after);
      if (graph.origin.getAndSet(stream.handle()) == 0) {
        UNDER_WAY.incrementAndGet();
      }
      stream.followCapture();
    }
  }

  /** {@return the graph, which is complete once the capture is closed} */
  public Graph graph() {
    return graph;
  }

  /**
   * Ends the capture on all its streams, unless it has ended.
   *
   * @throws EmdevException if an error spoiled it, or a stream that joined was never waited for
   */
  @Override
  public void close() {
    if (isClosed.getAndSet(true)) {
      return;
    }
    try {
      end(graph.origin);
    } catch (EmdevException e) {
      if (ownsGraph) {
        graph.close();
      }
      throw e;
    } finally {
      graph.releaseStreams();
    }
  }

  static boolean isAnyUnderWay() {
    return UNDER_WAY.get() > 0;
  }

  static void end(AtomicLong origin) {
    long stream = origin.getAndSet(0);
    if (stream != 0) {
      UNDER_WAY.decrementAndGet();
      CoreJNI.emd_capture_end(stream);
    }
  }
}
