package org.emdev;

/** What a device may do with memory. */
public enum Access {
  /** Nothing. */
  NONE(CoreConstants.EMD_ACCESS_NONE),
  /** Read it. */
  READ(CoreConstants.EMD_ACCESS_READ),
  /** Read and write it. */
  READ_WRITE(CoreConstants.EMD_ACCESS_READ_WRITE);

  final int value;

  Access(int value) {
    this.value = value;
  }

  static Access of(long value) {
    return value == READ_WRITE.value ? READ_WRITE : value == READ.value ? READ : NONE;
  }
}
