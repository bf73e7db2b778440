package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NativeKernelTest extends Fixture {
  @Test
  void kernelRunsFromAPathBeyondTheBasicPlane(@TempDir Path folder) throws IOException {
    Path library = Files.copy(KERNELS, folder.resolve("k é𝄞.so"));
    DeviceArray dst = device.empty(Type.FLOAT, 3);
    try (Kernel scale = Kernel.load(library, "scale")) {
      assertEquals("scale", scale.name());
      scale.launch(stream, 2, 2, dst, device.array(new float[] {1, 2, 3}), 0.5, 3);
    }
    assertArrayEquals(new float[] {0.5f, 1, 1.5f}, dst.toFloatArray());
    assertSays(
        "𝄞.so",
        assertFails(Status.NOT_FOUND, () -> Kernel.load(folder.resolve("𝄞.so"), "scale")));
  }

  @Test
  void signatureCanBeGivenAndGridsHaveThreeDimensions() {
    DeviceArray out = device.empty(Type.UINT, 6);
    Kernel extents = Kernel.load(KERNELS, "extents", "unsigned *out");
    extents.launch(stream, new Dim3(2, 3, 4), new Dim3(5, 6, 7), out);
    assertArrayEquals(new int[] {2, 3, 4, 5, 6, 7}, out.toIntArray());
    assertIllegal(() -> extents.launch(stream, -1, 1, out));
    assertFails(Status.INVALID_VALUE, () -> extents.launch(stream, 1, Integer.MAX_VALUE, out));
  }

  @ParameterizedTest
  @EnumSource
  void valuesOfEveryTypeArrive(Type type) {
    int[] lanes =
        IntStream.rangeClosed(1, type.lanes())
            .map(i -> type.isUnsigned() ? 50 * i : -7 * i)
            .toArray();
    DeviceArray expected = device.empty(type.laneType(), lanes.length);
    Kernels.convert(expected, device.array(lanes));
    assertArrayEquals(
        expected.toByteArray(),
        store(type, lanes.length == 1 ? (Object) lanes[0] : lanes).toByteArray());
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "U?(CHAR|SHORT|INT|LONG|LONGLONG)")
  void integersAreRangeChecked(Type type) {
    BigInteger count = BigInteger.ONE.shiftLeft(8 * type.bytes());
    BigInteger min = type.isUnsigned() ? BigInteger.ZERO : count.shiftRight(1).negate();
    BigInteger end = min.add(count);
    for (BigInteger value :
        List.of(min.subtract(BigInteger.ONE), min, end.subtract(BigInteger.ONE), end)) {
      Object boxed = value.bitLength() < Long.SIZE ? (Object) value.longValue() : value;
      if (value.compareTo(min) >= 0 && value.compareTo(end) < 0) {
        assertEquals(value.longValue(), Kernels.sum(store(type, boxed)));
      } else {
        assertSays("argument 2", assertIllegal(() -> store(type, boxed)));
      }
    }
    assertIllegal(() -> store(type, 1.0));
    assertIllegal(() -> store(type, null));
  }

  @Test
  void realsAreRoundedOnceAndRangeChecked() {
    assertEquals(65504.0, Kernels.sum(store(Type.HALF, 65519.99)));
    assertEquals(1 + 0x1p-10, Kernels.sum(store(Type.HALF, 1 + 0x1p-11 + 0x1p-40)));
    assertEquals(
        Double.NEGATIVE_INFINITY, Kernels.sum(store(Type.BFLOAT16, Float.NEGATIVE_INFINITY)));
    assertEquals(Double.NaN, Kernels.sum(store(Type.FLOAT, Double.NaN)));
    assertIllegal(() -> store(Type.HALF, 65520));
    assertIllegal(() -> store(Type.FLOAT, 1e39));
    assertIllegal(() -> store(Type.FLOAT2, new float[3]));

    DeviceArray out = device.empty(Type.LONG, 1);
    Kernel.load(KERNELS, "store_DOUBLE").launch(stream, 1, 1, out, 0.1);
    assertArrayEquals(new double[] {0.1}, out.read(new double[1]));
  }

  @Test
  void structsArriveAsBytes() {
    Kernel weigh = Kernel.load(KERNELS, "weigh");
    DeviceArray out = device.empty(Type.FLOAT, 1);
    ByteBuffer pair =
        ByteBuffer.allocate(8).order(ByteOrder.nativeOrder()).putInt(3).putFloat(0.5f);
    weigh.launch(stream, 1, 1, out, pair.flip());
    assertArrayEquals(new float[] {1.5f}, out.toFloatArray());
    assertIllegal(() -> weigh.launch(stream, 1, 1, out, new byte[7]));
  }

  @Test
  void pointersAreArraysAddressesOrNull() {
    Kernel isNull = Kernel.load(KERNELS, "is_null");
    DeviceArray out = device.empty(Type.INT, 2);
    isNull.launch(stream, 1, 1, out, null);
    isNull.launch(stream, 1, 1, out.address() + 4, out);
    assertArrayEquals(new int[] {1, 0}, out.toIntArray());
    assertIllegal(() -> isNull.launch(stream, 1, 1, out));
    assertIllegal(() -> isNull.launch(stream, 1, 1, out, new int[1]));
    assertThrows(EmdevException.class, () -> isNull.launch(stream, 1, 1, 8L, null));
  }

  @Test
  void overrunIsAFault() {
    DeviceArray array = device.empty(Type.FLOAT, 100);
    Kernel.load(KERNELS, "scale").launch(stream, 1, 128, array, array, 1, 101);
    assertFails(Status.OUT_OF_BOUNDS, stream::synchronize);
  }

  private DeviceArray store(Type type, Object value) {
    DeviceArray out = device.empty(type, 1);
    try (Kernel kernel = Kernel.load(KERNELS, "store_" + type)) {
      kernel.launch(stream, 1, 1, out, value);
    }
    return out;
  }
}
