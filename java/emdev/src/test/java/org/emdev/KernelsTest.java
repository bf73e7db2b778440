package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KernelsTest extends Fixture {
  @ParameterizedTest
  @EnumSource
  void elementsOfEveryTypeAreMoved(Type type) {
    int size = type.bytes();
    int row = 1 + random.nextInt(5);
    int rows = 50 + new Random(type.ordinal()).nextInt(500);
    byte[] bytes = randomBytes((long) rows * row * size);
    DeviceArray src = device.array(type, ByteBuffer.wrap(bytes));
    DeviceArray dst = device.empty(type, src.length() + 1).slice(1, src.length());

    Kernels.copy(dst, src);
    assertArrayEquals(bytes, dst.toByteArray());

    Kernels.strided(dst.slice(0, rows / 3), src, 3);
    assertArrayEquals(
        pick(bytes, size, IntStream.range(0, rows / 3).map(i -> 3 * i).toArray()),
        dst.slice(0, rows / 3).toByteArray());

    int[] index = random.ints(rows, 0, rows).toArray();
    Kernels.gather(dst, src, device.array(index), row);
    assertArrayEquals(pick(bytes, row * size, index), dst.toByteArray());
    Kernels.gather(
        dst.slice(0, rows), src, device.array(Arrays.stream(index).asLongStream().toArray()));
    assertArrayEquals(pick(bytes, size, index), dst.slice(0, rows).toByteArray());
  }

  @Test
  void sumIsALongOrADouble() {
    int[] values = random.ints(100_001).toArray();
    DeviceArray array = device.array(values);
    assertEquals(Arrays.stream(values).asLongStream().sum(), Kernels.sum(array));
    assertEquals(
        Arrays.stream(values).mapToLong(Integer::toUnsignedLong).sum(),
        Kernels.sum(array.as(Type.UINT)));
    assertEquals(0.75, Kernels.sum(device.array(new float[] {0.5f, 0.25f})));
  }

  /** Two separate implementations of the rounding: the kernel's, and the one for arguments. */
  @ParameterizedTest
  @EnumSource(names = {"HALF", "BFLOAT16", "FLOAT"})
  void convertAgreesWithScalarRounding(Type type) {
    float[] values = new float[20_000];
    ByteBuffer expected = Values.allocate(values.length * type.bytes());
    for (int i = 0; i < values.length; i++) {
      // Few significant bits make many ties.
      values[i] =
          Math.scalb(
              (float) random.nextInt(-8000, 8000), random.nextInt(i % 2 == 0 ? -40 : -160, 3));
      Values.put(expected, i * type.bytes(), type, values[i]);
    }
    DeviceArray converted = device.empty(type, values.length);
    Kernels.convert(converted, device.array(values));
    assertArrayEquals(expected.array(), converted.toByteArray());
  }

  @Test
  void badIndexIsThrownOnceByTheNextWait() {
    DeviceArray table = device.array(new float[8]).slice(0, 4);
    Kernels.gather(device.empty(Type.FLOAT, 2), table, device.array(new int[] {0, 6}));
    assertSays("6", assertFails(Status.OUT_OF_BOUNDS, table::toFloatArray));
    assertTrue(stream.query());
  }

  @Test
  void faultIsThrownByALongWait() {
    stream.call(() -> LockSupport.parkNanos(3 * Waits.SLICE_NANOS));
    Kernels.gather(
        device.empty(Type.INT, 1), device.array(new int[1]), device.array(new int[] {-1}));
    assertFails(Status.OUT_OF_BOUNDS, stream::synchronize);
  }

  @Test
  void sumWorksOnAFullDevice() {
    try (var small = new Device("generic,memory=4MiB");
        DeviceArray all = small.empty(Type.CHAR, 4 * MIB)) {
      all.fill(1);
      assertEquals(4 * MIB, Kernels.sum(all));
    }
  }

  @Test
  void shapesAndTypesMustAgree() {
    DeviceArray floats = device.empty(Type.FLOAT, 8);
    DeviceArray ints = device.empty(Type.INT, 8);
    DeviceArray four = device.empty(Type.FLOAT, 4);
    assertIllegal(() -> Kernels.copy(floats, ints));
    assertIllegal(() -> Kernels.copy(four, floats));
    assertIllegal(() -> Kernels.convert(four, ints));
    assertIllegal(() -> Kernels.strided(four, floats, -1));
    assertFails(Status.OUT_OF_BOUNDS, () -> Kernels.strided(four, floats, 3));
    assertIllegal(() -> Kernels.gather(four, floats, ints));
    assertIllegal(() -> Kernels.gather(four, floats, ints, 0));
    assertIllegal(() -> Kernels.gather(four, floats.slice(0, 7), ints.slice(0, 2), 2));
    assertIllegal(() -> Kernels.sum(stream, ints.slice(0, 1), floats));
    assertThrows(EmdevException.class, () -> Kernels.sum(floats.as(Type.FLOAT2)));
  }

  @Test
  void profileCountsSectors() {
    DeviceArray src = device.empty(Type.FLOAT, 8 * 1024);
    DeviceArray dst = device.empty(Type.FLOAT, 1024);
    try (Profile profile = device.profile()) {
      Kernels.strided(dst, src, 8);
      Kernels.copy(dst, src.slice(0, 1024));
      profile.stop();
      Kernels.sum(src);
      List<KernelRecord> kernels = profile.kernels();
      assertEquals(
          List.of(32.0, 4.0), kernels.stream().map(KernelRecord::sectorsPerRequest).toList());
      KernelRecord strided = kernels.get(0);
      assertTrue(strided.name().contains("strided"));
      assertEquals(32, strided.requests());
      assertEquals(128, strided.storeSectors());
      assertEquals(1024, strided.dramReadSectors());
    }
  }

  private static byte[] pick(byte[] bytes, int size, int[] index) {
    ByteBuffer picked = ByteBuffer.allocate(index.length * size);
    Arrays.stream(index).forEach(i -> picked.put(bytes, i * size, size));
    return picked.array();
  }
}
