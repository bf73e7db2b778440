package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class GraphTest extends Fixture {
  private final AtomicInteger calls = new AtomicInteger();
  private final Stream side = device.createStream();
  private final Graph graph = device.createGraph();

  @ParameterizedTest
  @ValueSource(strings = {"eager", "late", "random:7"})
  void nodeStandsForAStream(String schedule) {
    Emdev.set("schedule", schedule);
    DeviceArray a = device.empty(Type.INT, 2);
    DeviceArray b = device.empty(Type.FLOAT, 2);
    Node filled = graph.node();
    Node converted = graph.node(filled);
    Node called = graph.node(filled);
    filled.fill(a, 3);
    Kernels.convert(converted, b, a);
    called.call(calls::incrementAndGet);
    assertEquals(List.of(filled, converted, called), graph.nodes());
    assertEquals(List.of(converted, called), filled.successors());
    assertEquals(List.of(Node.Kind.FILL, Node.Kind.KERNEL, Node.Kind.HOST), kinds(graph));
    Executable executable = graph.instantiate();
    executable.launch(stream);
    executable.launch(stream);
    assertArrayEquals(new float[] {3, 3}, b.toFloatArray());
    assertEquals(2, calls.get());
  }

  @Test
  void edgesAndNodesCanBeEdited() {
    Node[] nodes = new Node[40];
    Arrays.setAll(nodes, i -> graph.node());
    assertEquals(List.of(nodes), graph.node(nodes).predecessors());
    graph.connect(nodes[0], nodes[1]);
    graph.connect(nodes[1], nodes[0]);
    assertSays("cycle", assertFails(Status.INVALID_VALUE, graph::instantiate));
    graph.disconnect(nodes[0], nodes[1]);
    assertEquals(List.of(nodes[1]), nodes[0].predecessors());
    nodes[1].remove();
    assertEquals(List.of(), nodes[0].predecessors());
  }

  @Test
  void copiesAreSnapshotsThatCanBeUpdated() {
    DeviceArray array = device.empty(Type.INT, 1);
    Node node = graph.node();
    node.fill(array, 1);
    Graph clone = graph.copy();
    Graph parent = device.createGraph();
    parent.child(graph);
    Executable executable = graph.instantiate();
    node.fill(array, 2);
    clone.copyOf(node).fill(array, 3);
    assertEquals(1, result(executable, array));
    assertEquals(1, result(parent.instantiate(), array));
    assertEquals(3, result(clone.instantiate(), array));
    executable.update(graph);
    assertEquals(2, result(executable, array));
    executable.copyOf(node).setEnabled(false);
    assertEquals(0, result(executable, array));
    assertTrue(node.isEnabled());
    assertFails(Status.GRAPH_MISMATCH, () -> executable.update(parent));
  }

  @Test
  void nodesWaitForWordsAndRecordEvents() {
    DeviceArray word = device.array(new int[] {0});
    Event event = device.createEvent();
    Node waited = graph.node();
    waited.waitFor(word, Condition.EQUAL, -1);
    event.record(graph.node(waited));
    graph.instantiate().launch(side);
    assertFalse(event.synchronize(Duration.ofMillis(10)));
    word.fill(-1);
    event.synchronize();
    assertIllegal(() -> side.waitFor(word, Condition.EQUAL, 1L << 32));
    assertIllegal(() -> side.waitFor(word.as(Type.FLOAT), Condition.EQUAL, 0));
  }

  @ParameterizedTest
  @CsvSource({"clone,false", "child,true", "adopted,false", "executable,true", "executable,false"})
  void whatAGraphUsesLivesAsLongAsAnyCopy(String kind, boolean isCaptured) {
    var used = new ArrayList<Reference<?>>();
    if (isCaptured) {
      Capture capture = graph.capture(side, Capture.Mode.RELAXED);
      giveAllKindsOfWork(() -> side, used);
      capture.close();
    } else {
      giveAllKindsOfWork(graph::node, used);
      note(used, device.createEvent()).record(graph.node());
    }
    Graph other = kind.equals("clone") ? graph.copy() : device.createGraph();
    Work survivor = kind.equals("executable") ? graph.instantiate() : other;
    if (kind.equals("child")) {
      other.child(graph);
    } else if (kind.equals("adopted")) {
      other.adopt(graph);
    }
    graph.close();
    System.gc();
    assertTrue(used.stream().noneMatch(each -> each.refersTo(null)));
    try (Executable executable = survivor instanceof Executable it ? it : other.instantiate()) {
      executable.launch(stream);
      executable.launch(stream);
    }
    stream.synchronize();
    assertEquals(2, calls.get());
    survivor.close();
    collectUntil(() -> used.stream().allMatch(each -> each.refersTo(null)));
  }

  @Test
  void launchKeepsAFunctionThatRefersToItsOwnGraphAndThenLetsGo() {
    Semaphore go = block(stream);
    Reference<Graph> dropped = launchAndDrop();
    System.gc();
    go.release();
    stream.synchronize();
    assertEquals(1, calls.get());
    collectUntil(() -> dropped.refersTo(null));
  }

  @Test
  void failureGoesToTheStreamOfItsLaunch() {
    graph
        .node()
        .call(
            () -> {
              Thread.currentThread()
                  .setUncaughtExceptionHandler(
                      (thread, failure) -> thread.setUncaughtExceptionHandler(null));
              throw new ArithmeticException();
            });
    graph.instantiate().launch(side);
    stream.synchronize();
    assertThrows(CompletionException.class, side::synchronize);
    device.synchronize();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void graphCopiesOrdinaryHostDataAndFollowsPinned(boolean isCaptured) {
    DeviceArray dst = device.empty(Type.INT, 3);
    int[] heap = {1};
    IntBuffer direct =
        ByteBuffer.allocateDirect(4).order(ByteOrder.nativeOrder()).asIntBuffer().put(0, 2);
    IntBuffer pinned = device.pinned(Type.INT, 1).asByteBuffer().asIntBuffer();
    List<IntBuffer> sources = List.of(IntBuffer.wrap(heap), direct, pinned);
    Capture capture = graph.capture(side, Capture.Mode.RELAXED);
    for (int i = 0; i < 3; i++) {
      (isCaptured ? side : graph.node()).write(dst.slice(i, 1), sources.get(i));
    }
    capture.close();
    sources.forEach(source -> source.put(0, 7));
    System.gc();
    graph.instantiate().launch(stream);
    assertArrayEquals(new int[] {1, 2, 7}, dst.toIntArray());
  }

  @Test
  void captureThatNativeCodeBeganGetsNoBufferOrFunction() {
    DeviceArray array = device.empty(Type.INT, 1);
    CoreJNI.emd_capture_begin(side.handle(), Core.EMD_CAPTURE_RELAXED, 0, new long[0]);
    assertFails(Status.NOT_SUPPORTED, () -> side.write(array, IntBuffer.allocate(1)));
    assertFails(Status.NOT_SUPPORTED, () -> side.call(() -> {}));
    CoreJNI.emd_graph_destroy(Core.emd_capture_end(side));
  }

  @Test
  void captureForksAndJoins() {
    Stream fork = device.createStream();
    Event event = device.createEvent();
    DeviceArray array = device.array(new int[] {0, 0});
    Capture capture = side.capture();
    try (capture) {
      event.record(side);
      fork.waitFor(event);
      assertTrue(fork.isCapturing());
      DeviceArray scratch = device.defaultPool().empty(fork, Type.INT, 2);
      fork.write(scratch, IntBuffer.wrap(new int[] {1, 2}));
      fork.copy(array, scratch);
      fork.free(scratch);
      event.record(fork);
      side.waitFor(event);
    }
    fork.call(calls::incrementAndGet);
    fork.synchronize();
    assertEquals(1, calls.get());
    assertEquals(
        List.of(Node.Kind.ALLOC, Node.Kind.COPY, Node.Kind.COPY, Node.Kind.FREE),
        kinds(capture.graph()));
    assertArrayEquals(new int[] {0, 0}, array.toIntArray());
    capture.graph().instantiate().launch(stream);
    assertArrayEquals(new int[] {1, 2}, array.toIntArray());
  }

  @Test
  void captureEndsWhenItFailsOrLosesItsGraph() {
    DeviceArray array = device.empty(Type.INT, 1);
    Capture spoiled = side.capture();
    assertFails(Status.CAPTURE_UNSUPPORTED, () -> side.read(array, IntBuffer.allocate(1)));
    assertFails(Status.CAPTURE_INVALIDATED, spoiled::close);
    spoiled.close();
    assertFalse(spoiled.graph().isOpen());
    try (Capture capture = side.capture()) {
      capture.graph().close();
      assertFalse(side.isCapturing());
    }
    side.write(array, IntBuffer.wrap(new int[] {4}));
    assertEquals(4L, Kernels.sum(side, array));
  }

  @ParameterizedTest
  @EnumSource
  void cleanerNeitherSpoilsACaptureNorLeaks(Capture.Mode mode) {
    var doomed = new ArrayList<>(List.of(device.empty(Type.INT, 1)));
    long address = doomed.get(0).address();
    try (Capture capture = side.capture(mode)) {
      doomed.clear();
      collectUntil(() -> Core.allocation_id(address) == 0);
      assertEquals(List.of(), capture.graph().nodes());
    }
  }

  @Test
  void allocationLivesFromLaunchToFree() {
    Graph.Allocation made = graph.empty(Type.INT, 4);
    DeviceArray array = made.array();
    long address = array.address();
    graph.node(made.node()).fill(array, 5);
    Graph freer = device.createGraph();
    freer.free(array);
    Executable make = graph.instantiate();
    make.upload(stream);
    assertTrue(device.graphMemory().reservedBytes() > 0);
    for (Runnable free :
        List.<Runnable>of(
            () -> stream.free(array), () -> freer.instantiate().launch(stream), array::close)) {
      make.launch(stream);
      assertEquals(20L, Kernels.sum(array));
      free.run();
      assertEquals(0, Core.allocation_id(address));
    }
    device.synchronize();
    device.trimGraphMemory();
    device.resetGraphMemoryPeaks();
    assertEquals(new Usage(0, 0, 0, 0), device.graphMemory());
  }

  @Test
  void staleArrayNeverFreesTheNextAtItsAddress() {
    Graph.Allocation first = graph.empty(Type.INT, 4);
    DeviceArray stale = first.array();
    Graph.Allocation second = graph.empty(Type.INT, 4, graph.free(stale, first.node()));
    graph.node(second.node()).fill(second.array(), 1);
    graph.instantiate().launch(stream);
    assertEquals(stale.address(), second.array().address());
    assertFails(Status.INVALID_ADDRESS, () -> stream.free(stale));
    assertFails(Status.INVALID_ADDRESS, () -> device.createGraph().free(stale));
    stale.close();
    assertEquals(4L, Kernels.sum(second.array()));
  }

  @Test
  void closingInAnyOrderTwiceIsHarmless() throws Exception {
    for (int round = 0; round < 50; round++) {
      var owner = new Device("generic");
      Stream queue = owner.createStream();
      Pool pool = owner.createPool(0);
      DeviceArray pooled = pool.empty(queue, Type.INT, 4);
      DeviceArray registered = owner.register(ByteBuffer.allocateDirect(16));
      Capture capture = queue.capture();
      DeviceArray made = pool.empty(queue, Type.INT, 4);
      queue.copy(made, pooled);
      queue.copy(registered, made);
      queue.call(() -> {});
      capture.close();
      Executable executable = capture.graph().instantiate(true);
      var order =
          new ArrayList<AutoCloseable>(
              List.of(
                  owner,
                  queue,
                  pool,
                  pooled,
                  registered,
                  made,
                  capture,
                  capture.graph(),
                  executable));
      Collections.shuffle(order, random);
      for (AutoCloseable each : order) {
        if (executable.isOpen() && queue.isOpen()) {
          executable.launch(queue);
        } else {
          assertFails(Status.INVALID_HANDLE, () -> executable.launch(queue));
        }
        each.close();
        each.close();
      }
    }
  }

  private void giveAllKindsOfWork(Supplier<Target> target, List<Reference<?>> used) {
    Supplier<DeviceArray> fresh = () -> note(used, device.array(new int[] {0, 0}));
    target.get().fill(fresh.get(), 1);
    target.get().fill(fresh.get(), new byte[1], Box.of(1, 2));
    target.get().copy(fresh.get(), fresh.get());
    target.get().write(fresh.get(), IntBuffer.allocate(2));
    target.get().waitFor(fresh.get().slice(0, 1), Condition.EQUAL, 0);
    Kernels.copy(target.get(), fresh.get(), fresh.get());
    Kernels.strided(target.get(), fresh.get(), fresh.get(), 1);
    Kernels.gather(target.get(), fresh.get(), fresh.get(), fresh.get(), 1);
    Kernels.convert(target.get(), fresh.get(), fresh.get());
    Kernels.sum(target.get(), fresh.get(), fresh.get());
    note(used, Kernel.load(KERNELS, "scale"))
        .launch(target.get(), 1, 1, fresh.get(), fresh.get(), 1, 0);
    target.get().call(note(used, (Runnable) calls::incrementAndGet));
  }

  private Reference<Graph> launchAndDrop() {
    Graph own = device.createGraph();
    own.node().call(() -> calls.addAndGet(own.nodes().size()));
    own.instantiate().launch(stream);
    return new WeakReference<>(own);
  }

  private int result(Executable executable, DeviceArray array) {
    array.fill(0);
    executable.launch(stream);
    return array.toIntArray()[0];
  }

  private static <T> T note(List<Reference<?>> used, T thing) {
    used.add(new WeakReference<>(thing));
    return thing;
  }

  private static List<Node.Kind> kinds(Graph of) {
    return of.nodes().stream().map(Node::kind).toList();
  }
}
