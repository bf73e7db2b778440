package org.emdev;

/**
 * The figures of a pool, or of a device's graph memory, at one moment.
 *
 * @param usedBytes given to allocations
 * @param usedPeakBytes the most that has been
 * @param reservedBytes taken from the device
 * @param reservedPeakBytes the most that has been
 */
public record Usage(
    long usedBytes, long usedPeakBytes, long reservedBytes, long reservedPeakBytes) {}
