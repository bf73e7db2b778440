package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamTest extends Fixture {
  @Test
  void newArrayIsReadyForAnyStream() {
    Emdev.set("schedule", "late");
    try {
      assertEquals(6.0, Kernels.sum(device.createStream(), device.array(new float[] {1, 2, 3})));
    } finally {
      Emdev.set("schedule", "eager");
    }
  }

  @Test
  void blockingStreamTakesTurnsWithTheDefaultOne() {
    Stream blocking = device.createBlockingStream();
    DeviceArray array = device.array(new int[] {0});
    Semaphore go = block(stream);
    blocking.fill(array, 1);
    assertFalse(blocking.synchronize(Duration.ofMillis(10)));
    go.release();
    stream.call(System::gc);
    stream.fill(array, 2);
    assertEquals(2L, Kernels.sum(blocking, array));
  }

  @Test
  void blockedStreamIsNotReadyAndHoldsUpNoOther() {
    Semaphore go = block(stream);
    assertFalse(stream.query());
    assertFalse(stream.synchronize(Duration.ofMillis(120)));
    assertFalse(stream.synchronize(Duration.ofSeconds(-1)));
    assertFalse(device.synchronize(Duration.ofMillis(1)));
    Stream other = device.createStream();
    other.call(go::release);
    assertTrue(stream.synchronize(ChronoUnit.FOREVER.getDuration()));
    assertTrue(stream.query());
  }

  @ParameterizedTest
  @ValueSource(strings = {"eager", "late", "random:7"})
  void eventsOrderStreams(String schedule) {
    Emdev.set("schedule", schedule);
    Stream other = device.createStream();
    Event start = device.createEvent();
    Event filled = device.createEvent();
    DeviceArray array = device.array(new int[] {0});
    start.record(stream);
    Semaphore go = block(stream);
    array.fill(5);
    filled.record(stream);
    assertFalse(other.follows(filled));
    other.waitFor(filled);
    assertTrue(other.follows(filled));
    assertFalse(filled.query());
    assertFails(Status.NOT_READY, () -> filled.elapsedSince(start));
    go.release();
    assertEquals(5L, Kernels.sum(other, array));
    filled.synchronize();
    assertEquals(filled.elapsedSince(start).negated(), start.elapsedSince(filled));
  }

  @Test
  void hostFunctionsRunInOrderOnDaemonThreads() {
    List<Integer> order = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      int number = i;
      stream.call(
          () -> {
            assertTrue(Thread.currentThread().isDaemon());
            assertFalse(Thread.currentThread().isInterrupted());
            order.add(number);
            Thread.currentThread().interrupt();
          });
    }
    stream.synchronize();
    assertEquals(IntStream.range(0, 100).boxed().toList(), order);
  }

  @Test
  void exceptionInAHostFunctionSurfaces() {
    List<Throwable> handled = new CopyOnWriteArrayList<>();
    Thread.UncaughtExceptionHandler handler = Thread.getDefaultUncaughtExceptionHandler();
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> handled.add(failure));
    try {
      var error = new StackOverflowError();
      try (Stream closed = device.createStream()) {
        closed.call(
            () -> {
              throw error;
            });
      }
      assertSame(error, assertThrows(CompletionException.class, device::synchronize).getCause());

      stream.call(stream::synchronize);
      Throwable cause = assertThrows(CompletionException.class, stream::synchronize).getCause();
      assertEquals(Status.DEADLOCK, ((EmdevException) cause).status());
      device.synchronize();
      assertEquals(List.of(error, cause), handled);
    } finally {
      Thread.setDefaultUncaughtExceptionHandler(handler);
    }
  }

  @Test
  void threadsThatEndAreDetached() throws InterruptedException {
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    var together = new Phaser(16);
    for (int i = 0; i < together.getRegisteredParties(); i++) {
      device
          .createStream()
          .call(
              () -> {
                threads.add(Thread.currentThread());
                together.arriveAndAwaitAdvance();
              });
    }
    device.synchronize();
    assertEquals(16, threads.size());
    while (threads.stream().allMatch(Thread::isAlive)) {
      Thread.sleep(20);
    }
  }

  @Test
  void everyWaitCanBeInterrupted() {
    DeviceArray array = device.array(new int[] {1});
    Semaphore go = block(stream);
    Event event = device.createEvent();
    event.record(stream);
    Profile profile = device.profile();
    Kernels.copy(device.empty(Type.INT, 1), array);
    for (Executable wait :
        List.<Executable>of(
            stream::synchronize,
            device::synchronize,
            event::synchronize,
            profile::kernels,
            array::toIntArray,
            () -> array.read(ByteBuffer.allocateDirect(4)))) {
      Thread.currentThread().interrupt();
      assertFails(Status.NOT_READY, wait);
      assertTrue(Thread.interrupted());
    }
    go.release();
    assertArrayEquals(new int[] {1}, array.toIntArray());
  }

  /** Each function queues the next, so the stream is never idle, and each needs the collector. */
  @Test
  void readEndsOnAStreamThatStaysBusy() {
    byte[] values = randomBytes(MIB);
    DeviceArray array = device.array(values);
    var stop = new AtomicBoolean();
    stream.call(
        new Runnable() {
          @Override
          public void run() {
            if (!stop.get()) {
              stream.call(this);
              LockSupport.parkNanos(2 * Waits.SLICE_NANOS);
              System.gc();
            }
          }
        });
    assertArrayEquals(values, array.toByteArray());
    byte[] rows = new byte[3];
    stream.read(array, ByteBuffer.wrap(rows), Box.of(1, 2).withSrcPitch(8, 0).withDstPitch(2, 0));
    assertArrayEquals(new byte[] {values[0], 0, values[8]}, rows);
    stop.set(true);
    stream.synchronize();
    stream.synchronize();
  }
}
