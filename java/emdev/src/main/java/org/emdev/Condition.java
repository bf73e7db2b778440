package org.emdev;

/** What a stream can wait for in a word. The ordinals are the values of {@code emd_condition}. */
public enum Condition {
  /** {@code word - value} is not negative, so counters may wrap. */
  AT_LEAST,
  /** {@code word == value}. */
  EQUAL,
  /** {@code word & value} is not 0. */
  ANY_SET,
  /** {@code ~(word | value)} is not 0. */
  ANY_CLEAR
}
