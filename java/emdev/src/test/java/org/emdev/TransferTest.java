package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransferTest extends Fixture {
  @Test
  void everyPrimitiveArrayMakesTheRoundTrip() {
    assertArrayEquals(new byte[] {1, -2}, device.array(new byte[] {1, -2}).toByteArray());
    assertArrayEquals(new short[] {1, -2}, device.array(new short[] {1, -2}).toShortArray());
    assertArrayEquals(new char[] {'a', 'é'}, device.array(new char[] {'a', 'é'}).read(new char[2]));
    assertArrayEquals(new int[] {1, -2}, device.array(new int[] {1, -2}).toIntArray());
    assertArrayEquals(
        new long[] {1, -GIB * 8}, device.array(new long[] {1, -GIB * 8}).toLongArray());
    assertArrayEquals(new float[] {1, -0f}, device.array(new float[] {1, -0f}).toFloatArray());

    DeviceArray doubles = device.empty(Type.LONG, 1);
    doubles.write(new double[] {0.1});
    assertArrayEquals(new double[] {0.1}, doubles.read(new double[1]));

    DeviceArray flags = device.array(new byte[] {0, 2});
    assertArrayEquals(new boolean[] {false, true}, flags.read(new boolean[2]));
    flags.write(new boolean[] {true, false});
    assertArrayEquals(new byte[] {1, 0}, flags.toByteArray());
  }

  /** Any kind of buffer, over any part of its storage, carries its remaining values and no more. */
  @ParameterizedTest
  @EnumSource(names = {"CHAR", "SHORT", "USHORT", "INT", "FLOAT", "LONG", "ULONG"})
  void buffersCarryTheirRemainingValues(Type type) {
    for (int round = 0; round < 200; round++) {
      int size = type.bytes();
      int skipped = random.nextInt(5);
      int position = random.nextInt(5);
      int count = random.nextInt(40);
      int start = skipped + position * size;
      // No NaNs, whose payload Java need not keep.
      byte[] storage = randomBytes(start + (count + 3L) * size);
      for (int i = 0; i < storage.length; i++) {
        storage[i] &= (byte) 0xbf;
      }
      ByteOrder order = random.nextBoolean() ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
      byte[] expected = new byte[count * size];
      for (int i = 0; i < expected.length; i++) {
        expected[i] = storage[start + (order == ByteOrder.nativeOrder() ? i : i ^ (size - 1))];
      }

      ByteBuffer source = heapOrDirect(storage.length).put(storage).position(skipped).slice();
      source = random.nextBoolean() ? source.asReadOnlyBuffer() : source;
      Buffer values = view(source.order(order), type).position(position).limit(position + count);
      DeviceArray array = device.array(type, values);
      assertArrayEquals(expected, array.toByteArray());
      assertEquals(position, values.position());

      ByteBuffer target = heapOrDirect(storage.length);
      ByteBuffer part = target.slice(skipped, storage.length - skipped).order(order);
      array.read(view(part, type).position(position).limit(position + count));
      assertEquals(
          ByteBuffer.allocate(storage.length).put(start, storage, start, count * size), target);
    }
  }

  @Test
  void heapBuffersHonourTheirArrayOffset() {
    int[] values = {0, 1, 2, 3, 4};
    DeviceArray array = device.array(Type.INT, IntBuffer.wrap(values, 1, 4).slice().position(2));
    array.read(IntBuffer.wrap(values, 1, 2).slice());
    assertArrayEquals(new int[] {0, 3, 4, 3, 4}, values);
    assertArrayEquals(
        new short[] {'h', 'i'}, device.array(Type.USHORT, CharBuffer.wrap("hi")).toShortArray());
  }

  @Test
  void mismatchesAreRefusedAndChangeNothing() {
    DeviceArray array = device.array(new float[] {1, 2});
    assertSays("int", assertIllegal(() -> array.write(new int[2])));
    assertIllegal(() -> array.write(new double[1]));
    assertIllegal(() -> array.slice(0, 1).write(new float[2]));
    assertIllegal(() -> array.read(new float[1]));
    assertIllegal(() -> stream.copy(array, array.slice(0, 1)));
    assertIllegal(() -> device.array(Type.FLOAT4, FloatBuffer.allocate(5)));
    assertThrows(
        ReadOnlyBufferException.class,
        () -> array.read(ByteBuffer.allocateDirect(8).asReadOnlyBuffer()));
    assertArrayEquals(new float[] {1, 2}, array.toFloatArray());
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 1 << 20})
  void writeIsDoneWithTheArrayOnReturn(int length) {
    byte[] values = randomBytes(length);
    byte[] expected = values.clone();
    Semaphore go = block(stream);
    DeviceArray array = device.empty(Type.CHAR, length);
    array.write(values);
    Arrays.fill(values, (byte) 0);
    System.gc();
    go.release();
    assertArrayEquals(expected, array.toByteArray());
  }

  @Test
  void pinnedViewIsWrittenInStreamOrderAndReadOnReturn() {
    IntBuffer pinned = device.pinned(Type.INT, 1).asByteBuffer().asIntBuffer().put(0, 1);
    Semaphore go = block(stream);
    DeviceArray array = device.empty(Type.INT, 1);
    array.write(pinned);
    pinned.put(0, 2);
    go.release();
    assertArrayEquals(new int[] {2}, array.toIntArray());

    Emdev.set("schedule", "late");
    array.fill(3);
    array.read(pinned);
    assertEquals(3, pinned.get(0));
  }

  @Test
  void fillSetsEveryLane() {
    DeviceArray halves = device.empty(Type.HALF2, 1);
    halves.fill(1.5);
    assertArrayEquals(new short[] {0x3e00, 0x3e00}, halves.toShortArray());
    stream.fill(halves, new byte[] {1, 2});
    assertArrayEquals(new byte[] {1, 2, 1, 2}, halves.toByteArray());
    assertIllegal(() -> halves.as(Type.UCHAR).fill(256));
    assertThrows(EmdevException.class, () -> stream.fill(halves, new byte[3]));
  }

  @Test
  void boxesMoveTheirRowsAndLeaveTheGaps() {
    for (int round = 0; round < 100; round++) {
      Box box = randomBox();
      byte[] src = randomBytes(box.srcSlicePitch() * box.depth());
      byte[] before = randomBytes(box.dstSlicePitch() * box.depth());
      byte[] copied = before.clone();
      byte[] filled = before.clone();
      for (long z = 0; z < box.depth(); z++) {
        for (long y = 0; y < box.height(); y++) {
          int to = (int) (z * box.dstSlicePitch() + y * box.dstRowPitch());
          int from = (int) (z * box.srcSlicePitch() + y * box.srcRowPitch());
          System.arraycopy(src, from, copied, to, (int) box.width());
          Arrays.fill(filled, to, to + (int) box.width(), (byte) 9);
        }
      }
      assertArrayEquals(copied, after(before, dst -> stream.copy(dst, device.array(src), box)));
      assertArrayEquals(copied, after(before, dst -> stream.write(dst, ByteBuffer.wrap(src), box)));
      assertArrayEquals(filled, after(before, dst -> stream.fill(dst, new byte[] {9}, box)));
      stream.read(device.array(src), ByteBuffer.wrap(before), box);
      assertArrayEquals(copied, before);
    }
  }

  @Test
  void boxMustFitBothSides() {
    DeviceArray array = device.empty(Type.CHAR, 64);
    Box box = Box.of(4, 4);
    assertThrows(
        IndexOutOfBoundsException.class, () -> stream.fill(array.slice(0, 15), new byte[1], box));
    assertThrows(
        IndexOutOfBoundsException.class, () -> stream.copy(array, array, Box.of(GIB, GIB, GIB)));
    assertThrows(EmdevException.class, () -> stream.read(array, ByteBuffer.allocate(15), box));
    assertThrows(EmdevException.class, () -> stream.write(array, ByteBuffer.allocate(15), box));
    assertIllegal(() -> box.withDstPitch(-4, 0));
  }

  private byte[] after(byte[] before, Consumer<DeviceArray> change) {
    try (DeviceArray array = device.array(before)) {
      change.accept(array);
      return array.toByteArray();
    }
  }

  private Box randomBox() {
    int width = 1 + random.nextInt(20);
    int height = 1 + random.nextInt(5);
    long dstRow = width + random.nextInt(4);
    long srcRow = width + random.nextInt(4);
    return Box.of(width, height, 1 + random.nextInt(3))
        .withDstPitch(dstRow, dstRow * (height + random.nextInt(2)))
        .withSrcPitch(srcRow, srcRow * (height + random.nextInt(2)));
  }

  private ByteBuffer heapOrDirect(int bytes) {
    return random.nextBoolean() ? ByteBuffer.allocate(bytes) : ByteBuffer.allocateDirect(bytes);
  }

  private static Buffer view(ByteBuffer bytes, Type type) {
    return switch (type) {
      case SHORT -> bytes.asShortBuffer();
      case USHORT -> bytes.asCharBuffer();
      case INT -> bytes.asIntBuffer();
      case FLOAT -> bytes.asFloatBuffer();
      case LONG -> bytes.asLongBuffer();
      case ULONG -> bytes.asDoubleBuffer();
      default -> bytes;
    };
  }
}
