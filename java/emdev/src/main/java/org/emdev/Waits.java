package org.emdev;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.LongUnaryOperator;

/** The core knows nothing of interrupts, so a wait is a series of short ones. */
final class Waits {
  static final long FOREVER = Long.MAX_VALUE;
  static final long SLICE_NANOS = 50_000_000;

  private Waits() {}

  static long nanos(Duration timeout) {
    return Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
  }

  /** Repeats a call that takes a timeout, and returns whether it got ready in time. */
  static boolean await(LongUnaryOperator call, long nanos) {
    long start = System.nanoTime();
    for (long left = nanos; call.applyAsLong(Math.min(left, SLICE_NANOS)) == Core.NOT_READY; ) {
      left = nanos - (System.nanoTime() - start);
      if (left <= 0) {
        return false;
      }
      checkNotInterrupted();
    }
    return true;
  }

  static void checkNotInterrupted() {
    if (Thread.currentThread().isInterrupted()) {
      throw new EmdevException(Status.NOT_READY, "the wait was interrupted");
    }
  }
}
