package org.emdev;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.function.Executable;

/** A fresh device and a seeded generator for each test. */
abstract class Fixture {
  static final long MIB = 1L << 20;
  static final long GIB = 1L << 30;
  static final Path OUT = Path.of(System.getProperty("emdev.out"));
  static final Path KERNELS = OUT.resolve("lib/libjava_test_kernels.so");

  final Device device = new Device("generic");
  final Stream stream = device.stream();
  final Random random = new Random(1);

  @AfterEach
  void closeDevice() {
    device.close();
    Emdev.set("schedule", "eager");
    Emdev.set("isa", "auto");
  }

  byte[] randomBytes(long count) {
    byte[] bytes = new byte[(int) count];
    random.nextBytes(bytes);
    return bytes;
  }

  /** Holds up a stream until the semaphore is released. */
  static Semaphore block(Stream blocked) {
    var go = new Semaphore(0);
    blocked.call(go::acquireUninterruptibly);
    return go;
  }

  /** The test's timeout fails it if that never happens. */
  static void collectUntil(BooleanSupplier isDone) {
    while (!isDone.getAsBoolean()) {
      assertFalse(Thread.interrupted(), "something is still reachable");
      System.gc();
    }
  }

  static EmdevException assertFails(Status status, Executable call) {
    EmdevException failure = assertThrows(EmdevException.class, call);
    assertEquals(status, failure.status(), failure.getMessage());
    return failure;
  }

  static Throwable assertIllegal(Executable call) {
    return assertThrows(IllegalArgumentException.class, call);
  }

  static void assertSays(String part, Throwable failure) {
    assertTrue(failure.getMessage().contains(part), failure.getMessage());
  }
}
