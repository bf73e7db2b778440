package org.emdev;

import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Turns Java's boxed values into C's. A value that does not fit is refused, never wrapped. */
final class Values {
  private Values() {}

  static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.nativeOrder());
  }

  /** A scalar is a boxed value, and a vector is any array of its lanes. */
  static void put(ByteBuffer out, int offset, Type type, Object value) {
    if (type.lanes() == 1) {
      putBits(out, offset, type.bytes(), bits(type, value));
      return;
    }
    if (value == null || !value.getClass().isArray() || Array.getLength(value) != type.lanes()) {
      throw mismatch(value, type.kernelName(), "an array of " + type.lanes() + " values");
    }
    Type lane = type.laneType();
    for (int i = 0; i < type.lanes(); i++) {
      put(out, offset + i * lane.bytes(), lane, Array.get(value, i));
    }
  }

  static double real(Object value, String typeName) {
    if (value instanceof Number number) {
      return number.doubleValue();
    }
    throw mismatch(value, typeName, "a number");
  }

  static IllegalArgumentException mismatch(Object value, String typeName, String wanted) {
    String given = value == null ? "null" : "this " + value.getClass().getSimpleName();
    return new IllegalArgumentException(typeName + " takes " + wanted + ", not " + given);
  }

  private static long bits(Type type, Object value) {
    return switch (type) {
      case FLOAT -> floatingBits(type, value, 8, 23);
      case HALF -> floatingBits(type, value, 5, 10);
      case BFLOAT16 -> floatingBits(type, value, 8, 7);
      default -> integerBits(type, value);
    };
  }

  private static long integerBits(Type type, Object value) {
    long bits;
    boolean negative;
    int magnitudeBits;
    if (value instanceof BigInteger big) {
      bits = big.longValue();
      negative = big.signum() < 0;
      magnitudeBits = big.bitLength();
    } else {
      bits = integer(type, value);
      negative = bits < 0;
      magnitudeBits = Long.SIZE - Long.numberOfLeadingZeros(negative ? ~bits : bits);
    }
    int width = type.bytes() * Byte.SIZE;
    if (type.isUnsigned() ? negative || magnitudeBits > width : magnitudeBits >= width) {
      throw outOfRange(type, value);
    }
    return bits;
  }

  private static long integer(Type type, Object value) {
    if (value instanceof Integer
        || value instanceof Long
        || value instanceof Short
        || value instanceof Byte) {
      return ((Number) value).longValue();
    } else if (value instanceof Character character) {
      return character;
    } else if (value instanceof Boolean flag) {
      return flag ? 1 : 0;
    }
    throw mismatch(value, type.kernelName(), "an integer");
  }

  /** Rounds once, to nearest with ties to even. */
  private static long floatingBits(Type type, Object value, int exponentBits, int fractionBits) {
    double real = real(value, type.kernelName());
    long infinity = ((1L << exponentBits) - 1) << fractionBits;
    long sign = Double.doubleToRawLongBits(real) >>> 63 << (exponentBits + fractionBits);
    if (!Double.isFinite(real)) {
      return sign | infinity | (Double.isNaN(real) ? 1L << (fractionBits - 1) : 0);
    }
    int minExponent = 2 - (1 << (exponentBits - 1));
    int exponent = Math.max(Math.getExponent(real), minExponent);
    // The leading bit of a normal significand adds the 1 that the exponent field lacks.
    long significand = (long) Math.rint(Math.scalb(Math.abs(real), fractionBits - exponent));
    long magnitude = ((long) (exponent - minExponent) << fractionBits) + significand;
    if (magnitude >= infinity) {
      throw outOfRange(type, value);
    }
    return sign | magnitude;
  }

  private static void putBits(ByteBuffer out, int offset, int bytes, long bits) {
    switch (bytes) {
      case Byte.BYTES -> out.put(offset, (byte) bits);
      case Short.BYTES -> out.putShort(offset, (short) bits);
      case Integer.BYTES -> out.putInt(offset, (int) bits);
      default -> out.putLong(offset, bits);
    }
  }

  private static IllegalArgumentException outOfRange(Type type, Object value) {
    return new IllegalArgumentException(value + " is out of range for " + type.kernelName());
  }
}
