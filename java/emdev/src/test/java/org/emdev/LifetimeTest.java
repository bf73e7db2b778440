package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class LifetimeTest extends Fixture {
  @Test
  void closingInAnyOrderTwiceIsHarmless() throws Exception {
    for (int round = 0; round < 50; round++) {
      var owner = new Device("generic");
      DeviceArray array = owner.empty(Type.INT, 4);
      DeviceArray slice = array.slice(1, 2);
      Stream queue = owner.createStream();
      Event event = owner.createEvent();
      Profile profile = owner.profile();
      Block block = owner.createBlock(owner.info().granularity());
      Reservation range = owner.reserve(block.bytes());
      DeviceArray mapping = range.map(0, block);
      Map<AutoCloseable, Executable> uses =
          Map.of(
              owner,
              owner.stream()::query,
              array,
              slice::toIntArray,
              queue,
              queue::synchronize,
              event,
              event::query,
              profile,
              profile::kernels,
              block,
              block::handle,
              range,
              mapping::pointerInfo);
      List<AutoCloseable> order = Arrays.asList(owner, array, queue, event, profile, block, range);
      Collections.shuffle(order, random);
      for (AutoCloseable each : order) {
        if (owner.isOpen()) {
          assertDoesNotThrow(uses.get(each));
        } else {
          assertSays("device is closed", assertFails(Status.INVALID_HANDLE, uses.get(each)));
        }
        each.close();
        each.close();
        assertSays("closed", assertFails(Status.INVALID_HANDLE, uses.get(each)));
      }
    }
  }

  @Test
  void viewsAndTheDefaultStreamEndNothing() {
    DeviceArray array = device.array(new int[] {1, 2});
    array.slice(0, 1).close();
    device.wrap(array.address(), Type.INT, 2).close();
    stream.close();
    assertArrayEquals(new int[] {1, 2}, array.toIntArray());
  }

  @Test
  void queuedWorkOutlivesWhatItUses() {
    DeviceArray dst = device.empty(Type.INT, 2);
    Semaphore go;
    try (Stream queue = device.createStream();
        DeviceArray src = device.array(new int[] {1, 2})) {
      stream.synchronize();
      go = block(queue);
      Kernels.copy(queue, dst, src);
    }
    go.release();
    device.synchronize();
    assertArrayEquals(new int[] {1, 2}, dst.toIntArray());
  }

  @Test
  void viewsKeepTheirOwnersAlive() {
    DeviceArray slice = new Device("generic").array(new int[] {1, 2, 3}).slice(1, 2).slice(1, 1);
    DeviceArray pinned = new Device("generic").pinned(Type.INT, 2);
    long address = pinned.address();
    IntBuffer view = pinned.asByteBuffer().slice(4, 4).asIntBuffer().put(0, 7);
    pinned = null;
    // Running out releases all that is unreachable.
    assertFails(Status.OUT_OF_MEMORY, () -> device.empty(Type.CHAR, 1024 * GIB));
    assertArrayEquals(new int[] {3}, slice.toIntArray());
    assertEquals(PointerInfo.Kind.PINNED, PointerInfo.of(address).kind());
    assertEquals(7, view.get(0));
  }

  @Test
  void viewOfClosedMemoryReachesNothingInUse() {
    ByteBuffer stale;
    try (var owner = new Device("generic")) {
      stale = owner.pinned(Type.CHAR, 4 * MIB).asByteBuffer();
    }
    DeviceArray fresh = device.pinned(Type.CHAR, 4 * MIB);
    fresh.fill(0);
    stream.synchronize();
    stale.put(randomBytes(4 * MIB));
    assertArrayEquals(new byte[4 << 20], fresh.toByteArray());
  }

  @Test
  void unreachableObjectsNeverCauseAShortage() {
    try (var small = new Device("generic,memory=64MiB,address-space=1GiB")) {
      for (int round = 0; round < 3; round++) {
        assertEquals(48 * MIB, small.empty(Type.CHAR, 48 * MIB).bytes());
        assertEquals(48 * MIB, small.createBlock(48 * MIB).bytes());
        assertEquals(600 * MIB, small.reserve(600 * MIB).bytes());
        assertEquals(List.of(), small.profile().kernels());
      }
    }
    for (int round = 0; round < 200; round++) {
      assertEquals(1, new Device("generic").pinned(Type.CHAR, 1).asByteBuffer().capacity());
    }
  }

  /** The host would run out long before this device does. */
  @Test
  void unreachableMemoryIsReleasedAsItGrows() {
    for (int round = 0; round < 40; round++) {
      device.empty(Type.CHAR, GIB);
      assertTrue(device.info().totalBytes() - device.info().freeBytes() <= 8 * GIB);
    }
  }

  @Test
  void collectorAloneFreesMemory() throws InterruptedException {
    device.empty(Type.CHAR, 4 * MIB);
    while (device.info().freeBytes() != device.info().totalBytes()) {
      System.gc();
      Thread.sleep(10);
    }
    assertTrue(device.isOpen());
  }

  /** Calls every public method with each argument null in turn, and the others plausible. */
  @Test
  void nullIsAlwaysANullPointerException() throws ReflectiveOperationException {
    DeviceArray array = device.empty(Type.LONG, 1);
    Graph graph = device.createGraph();
    List<Object> samples =
        List.of(
            device,
            stream,
            array,
            device.createEvent(),
            device.createBlock(2 * MIB),
            device.reserve(2 * MIB),
            Kernel.load(KERNELS, "scale"),
            KERNELS,
            graph,
            graph.node(),
            graph.instantiate(),
            device.defaultPool(),
            Capture.Mode.RELAXED,
            Condition.EQUAL,
            Pool.Reuse.ORDERED,
            List.of(),
            "isa",
            Type.LONG,
            Access.READ,
            Box.of(1, 1),
            Dim3.of(1),
            1L,
            ByteBuffer.allocate(8),
            new byte[1],
            new Object[] {array, array, 1, 0},
            new Node[0]);
    int calls = 0;
    for (Class<?> type :
        List.of(
            Device.class,
            Stream.class,
            Target.class,
            Pool.class,
            Graph.class,
            Work.class,
            org.emdev.Executable.class,
            DeviceArray.class,
            Event.class,
            Reservation.class,
            Kernel.class,
            Kernels.class,
            Emdev.class)) {
      for (Method method : type.getDeclaredMethods()) {
        Class<?>[] parameters = method.getParameterTypes();
        for (int i = 0; i < parameters.length; i++) {
          if (Modifier.isPublic(method.getModifiers()) && !parameters[i].isPrimitive()) {
            Object[] arguments =
                Arrays.stream(parameters).map(each -> sample(samples, each)).toArray();
            arguments[i] = null;
            Throwable thrown =
                assertThrows(
                    InvocationTargetException.class,
                    () -> method.invoke(sample(samples, type), arguments));
            assertInstanceOf(NullPointerException.class, thrown.getCause(), method + ", " + i);
            calls++;
          }
        }
      }
    }
    assertTrue(calls > 100);
  }

  private static Object sample(List<Object> samples, Class<?> type) {
    if (type.isPrimitive()) {
      return type == boolean.class ? (Object) false : (Object) 1;
    }
    return samples.stream().filter(type::isInstance).findFirst().orElse(null);
  }
}
