package org.emdev;

/**
 * The element types of {@code asc_ldcg}, named as in C: {@link #CHAR} is a Java {@code byte}. The
 * ordinals are the values of {@code emd_type}.
 */
public enum Type {
  /** {@code signed char} */
  CHAR,
  /** {@code unsigned char} */
  UCHAR,
  /** {@code short} */
  SHORT,
  /** {@code unsigned short} */
  USHORT,
  /** {@code int} */
  INT,
  /** {@code unsigned int} */
  UINT,
  /** {@code long} */
  LONG,
  /** {@code unsigned long} */
  ULONG,
  /** {@code long long} */
  LONGLONG,
  /** {@code unsigned long long} */
  ULONGLONG,
  /** {@code float} */
  FLOAT,
  /** {@code half} */
  HALF,
  /** {@code bfloat16_t} */
  BFLOAT16,
  /** {@code char2} */
  CHAR2,
  /** {@code uchar2} */
  UCHAR2,
  /** {@code char4} */
  CHAR4,
  /** {@code uchar4} */
  UCHAR4,
  /** {@code short2} */
  SHORT2,
  /** {@code ushort2} */
  USHORT2,
  /** {@code short4} */
  SHORT4,
  /** {@code ushort4} */
  USHORT4,
  /** {@code int2} */
  INT2,
  /** {@code uint2} */
  UINT2,
  /** {@code int4} */
  INT4,
  /** {@code uint4} */
  UINT4,
  /** {@code long2} */
  LONG2,
  /** {@code ulong2} */
  ULONG2,
  /** {@code long4} */
  LONG4,
  /** {@code ulong4} */
  ULONG4,
  /** {@code longlong2} */
  LONGLONG2,
  /** {@code ulonglong2} */
  ULONGLONG2,
  /** {@code longlong4} */
  LONGLONG4,
  /** {@code ulonglong4} */
  ULONGLONG4,
  /** {@code float2} */
  FLOAT2,
  /** {@code float4} */
  FLOAT4,
  /** {@code half2} */
  HALF2,
  /** {@code bfloat16x2_t} */
  BFLOAT16X2;

  private static final Type[] ALL = values();

  private final int bytes;
  private final int lanes;
  private final int laneType;
  private final String kernelName;

  Type() {
    try (var info = new emd_type_info()) {
      Core.emd_type_get_info(ordinal(), info);
      bytes = info.getBytes();
      lanes = info.getLanes();
      laneType = info.getLane_type();
      kernelName = info.getName();
    }
  }

  static Type of(int value) {
    return ALL[value];
  }

  /** {@return the size of an element, which is also its alignment} */
  public int bytes() {
    return bytes;
  }

  /** {@return the number of lanes, which is 1 for a scalar} */
  public int lanes() {
    return lanes;
  }

  /** {@return the type of one lane} */
  public Type laneType() {
    return ALL[laneType];
  }

  /** {@return the name in kernels, such as "unsigned int" or "float4"} */
  public String kernelName() {
    return kernelName;
  }

  /** {@return whether the lanes are float, half or bfloat16} */
  public boolean isFloatingPoint() {
    Type lane = laneType();
    return lane == FLOAT || lane == HALF || lane == BFLOAT16;
  }

  /** {@return whether the lanes are unsigned integers} */
  public boolean isUnsigned() {
    Type lane = laneType();
    return lane == UCHAR || lane == USHORT || lane == UINT || lane == ULONG || lane == ULONGLONG;
  }
}
