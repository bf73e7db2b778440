package org.emdev;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Finds objects by number, without keeping them. */
final class Directory<T> {
  private final Map<Long, WeakReference<T>> entries = new ConcurrentHashMap<>();

  void put(long number, T value) {
    var entry = new WeakReference<>(value);
    entries.put(number, entry);
    new Claim(value, null, 0, () -> entries.remove(number, entry));
  }

  /** Null if there is none, or it has been collected. */
  T get(long number) {
    WeakReference<T> entry = entries.get(number);
    return entry == null ? null : entry.get();
  }
}
