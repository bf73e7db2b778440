package org.emdev;

/** Java's sizes are signed, and the core would take a negative one for a huge one. */
final class Sizes {
  private Sizes() {}

  static long checked(long size, String name) {
    if (size < 0) {
      throw new IllegalArgumentException(name + " is negative: " + size);
    }
    return size;
  }

  static long bytes(Type type, long length) {
    if (checked(length, "length") > Long.MAX_VALUE / type.bytes()) {
      throw new IllegalArgumentException(length + " elements of " + type + " pass 2^63 bytes");
    }
    return length * type.bytes();
  }
}
