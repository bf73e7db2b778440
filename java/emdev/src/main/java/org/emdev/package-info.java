/**
 * An emulator of accelerator memory. Start at {@link org.emdev.Device}.
 *
 * <p>Everything here is thread-safe. What the emulator refuses, the use of a closed object
 * included, throws {@link org.emdev.EmdevException}. Arguments that are wrong in Java's own terms
 * throw {@link java.lang.NullPointerException}, {@link java.lang.IllegalArgumentException} or
 * {@link java.lang.IndexOutOfBoundsException}.
 *
 * <p>An interrupt ends any wait with an {@code EmdevException} whose status is {@link
 * org.emdev.Status#NOT_READY}. The thread stays interrupted, and the work goes on.
 */
package org.emdev;
