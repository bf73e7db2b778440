package org.emdev;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.LongConsumer;

/**
 * Carries what one device's host functions throw to the threads that wait for them.
 *
 * <p>The core knows a function only by a token, so one that has gone is skipped and cannot crash.
 */
final class HostFunctions {
  private static final AtomicLong TOKENS = new AtomicLong();
  private static final Map<Long, Runnable> PENDING = new ConcurrentHashMap<>();
  private static final Directory<Repeatable> REPEATABLE = new Directory<>();

  /**
   * A graph's host function. Graphs, executables and unfinished launches hold it, and the core does
   * not: the function often refers to its own graph, and the collector has to see that cycle.
   */
  static final class Repeatable {
    final long token = TOKENS.incrementAndGet();
    private final AtomicReference<Throwable> failure = new AtomicReference<>();
    private final Runnable guarded;

    Repeatable(Runnable function) {
      guarded = guard(function, thrown -> failure.compareAndSet(null, thrown));
      REPEATABLE.put(token, this);
    }
  }

  /** By stream handle, the first failure that no wait has reported. */
  private final Map<Long, Throwable> failures = new ConcurrentHashMap<>();

  /** Gives {@code call} a token for the core to call once, and keeps the function until then. */
  static void handOver(LongConsumer call, Runnable function) {
    long token = TOKENS.incrementAndGet();
    PENDING.put(token, function);
    try {
      call.accept(token);
    } catch (RuntimeException e) {
      PENDING.remove(token);
      throw e;
    }
  }

  /** Called from java_runtime.c. */
  static void dispatch(long token) {
    Runnable once = PENDING.remove(token);
    Repeatable repeatable = once == null ? REPEATABLE.get(token) : null;
    if (once != null) {
      once.run();
    } else if (repeatable != null) {
      repeatable.guarded.run();
    }
  }

  /** Queued after a launch, to hold its functions until then and give their failures a stream. */
  Runnable endOfLaunch(long stream, List<Repeatable> functions) {
    return () -> {
      for (Repeatable function : functions) {
        Throwable failure = function.failure.getAndSet(null);
        if (failure != null) {
          failures.putIfAbsent(stream, failure);
        }
      }
    };
  }

  Runnable guard(long stream, Runnable function) {
    return guard(function, failure -> failures.putIfAbsent(stream, failure));
  }

  private static Runnable guard(Runnable function, Consumer<Throwable> onFailure) {
    return () -> {
      try {
        function.run();
      } catch (Throwable failure) {
        onFailure.accept(failure);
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
