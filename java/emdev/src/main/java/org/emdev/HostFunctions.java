package org.emdev;

import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;

/** Carries what one device's host functions throw to the threads that wait for them. */
final class HostFunctions {
  /** By stream handle, the first failure that no wait has reported. */
  private final Map<Long, Throwable> failures = new ConcurrentHashMap<>();

  Runnable guard(long stream, Runnable function) {
    return () -> {
      try {
        function.run();
      } catch (Throwable failure) {
        failures.putIfAbsent(stream, failure);
        // Nobody may ever wait.
        Thread thread = Thread.currentThread();
        thread.getUncaughtExceptionHandler().uncaughtException(thread, failure);
      } finally {
        // The thread goes on to run other functions.
        Thread.interrupted();
      }
    };
  }

  void rethrow(Stream stream) {
    if (!failures.isEmpty()) {
      rethrow(stream.handle());
    }
  }

  void rethrowAny() {
    failures.keySet().forEach(this::rethrow);
  }

  private void rethrow(long stream) {
    Throwable failure = failures.remove(stream);
    if (failure != null) {
      throw new CompletionException("a host function threw " + failure, failure);
    }
  }
}
