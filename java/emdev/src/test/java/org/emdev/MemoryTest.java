package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class MemoryTest extends Fixture {
  @Test
  void allocationIsAccountedAndFound() {
    long free = device.info().freeBytes();
    try (DeviceArray array = device.empty(Type.FLOAT4, 3 * GIB)) {
      assertEquals(free - 48 * GIB, device.info().freeBytes());
      DeviceArray last = array.slice(3 * GIB - 1, 1);
      last.write(new float[] {1, 2, 3, 4});
      assertArrayEquals(new float[] {1, 2, 3, 4}, last.toFloatArray());
      PointerInfo info = last.pointerInfo();
      assertEquals(
          new PointerInfo(
              PointerInfo.Kind.DEVICE, array.address(), 48 * GIB, info.id(), device.handle(), 0),
          info);
      assertThrows(UnsupportedOperationException.class, array::toFloatArray);
    }
    assertEquals(free, device.info().freeBytes());
  }

  @Test
  void impossibleSizesAreRefused() {
    assertIllegal(() -> device.empty(Type.INT, -1));
    assertIllegal(() -> device.empty(Type.LONG4, (1L << 59) + 1));
    assertIllegal(() -> device.createBlock(-2 * MIB));
    assertIllegal(() -> device.reserve(Long.MIN_VALUE));
    assertFails(Status.OUT_OF_MEMORY, () -> device.empty(Type.CHAR, 1024 * GIB));
    assertThrows(EmdevException.class, () -> device.empty(Type.CHAR, Long.MAX_VALUE));
    assertThrows(EmdevException.class, () -> device.pinned(Type.CHAR, Long.MAX_VALUE));
  }

  @Test
  void viewsStayInsideTheirArray() {
    DeviceArray array = device.array(new int[] {0, 1, 2, 3, 4});
    assertArrayEquals(
        new int[] {2, 3}, array.slice(1, 4).as(Type.INT2).as(Type.UINT).slice(1, 2).toIntArray());
    assertThrows(IndexOutOfBoundsException.class, () -> array.slice(1, 2).slice(1, 2));
    assertThrows(IndexOutOfBoundsException.class, () -> array.slice(-1, 1));
    assertThrows(IndexOutOfBoundsException.class, () -> array.slice(1, Long.MAX_VALUE));
    assertIllegal(() -> array.as(Type.LONG));
  }

  @Test
  void emptyArraysWork() {
    DeviceArray empty = device.array(new float[0]);
    Kernels.copy(device.empty(Type.FLOAT, 0), empty);
    empty.fill(1);
    empty.write(ByteBuffer.allocateDirect(0));
    assertEquals(0, empty.toFloatArray().length);
    assertEquals(0.0, Kernels.sum(empty));
    assertEquals(0, device.pinned(Type.INT, 0).asByteBuffer().capacity());
  }

  @Test
  void wrappedAddressesAreCheckedByTheCore() {
    try (DeviceArray array = device.array(new int[] {7, 8})) {
      assertArrayEquals(new int[] {8}, device.wrap(array.address() + 4, Type.INT, 1).toIntArray());
      assertFails(Status.OUT_OF_BOUNDS, device.wrap(array.address(), Type.INT, 3)::toIntArray);
    }
    assertFails(Status.INVALID_ADDRESS, device.wrap(8, Type.INT, 1)::toIntArray);
    assertFails(Status.INVALID_ADDRESS, () -> PointerInfo.of(-1));
  }

  @Test
  void pinnedMemoryPastTwoGibibytesIsViewedInSlices() {
    try (DeviceArray pinned = device.pinned(Type.INT, GIB + 2)) {
      assertSays("slice", assertThrows(UnsupportedOperationException.class, pinned::asByteBuffer));
      pinned.slice(GIB, 2).asByteBuffer().putInt(20).putInt(22);
      assertEquals(42L, Kernels.sum(pinned.slice(GIB, 2)));
      assertEquals(
          Integer.MAX_VALUE,
          pinned.as(Type.CHAR).slice(1, Integer.MAX_VALUE).asByteBuffer().capacity());
    }
    assertThrows(UnsupportedOperationException.class, device.empty(Type.INT, 1)::asByteBuffer);
  }

  @Test
  void blocksAreMappedGrantedAndUnmapped() {
    long page = device.info().granularity();
    long at = 200L << 40;
    try (Reservation range = device.reserve(4 * page, 0, at);
        Block block = device.createBlock(2 * page)) {
      assertEquals(at, range.address());
      DeviceArray whole = range.map(0, block);
      DeviceArray alias = range.map(2 * page, page, block, page);
      assertEquals(Access.NONE, whole.access(device));
      assertFails(Status.NO_ACCESS, () -> whole.fill(1));
      whole.setAccess(device, Access.READ_WRITE);
      alias.setAccess(device, Access.READ);
      assertEquals(Access.READ, alias.access(device));
      assertEquals(block.handle(), alias.pointerInfo().block());

      whole.slice(0, page).fill(1);
      whole.slice(page, page).fill(2);
      assertEquals(5 * page, Kernels.sum(range.slice(0, 3 * page)));

      range.unmap(2 * page, 2 * page);
      assertEquals(PointerInfo.Kind.RESERVED, alias.pointerInfo().kind());
      assertThrows(EmdevException.class, alias::toByteArray);
      assertThrows(IndexOutOfBoundsException.class, () -> range.map(3 * page, block));
    }
    assertEquals(device.info().totalBytes(), device.info().freeBytes());
    assertFails(Status.INVALID_ADDRESS, () -> PointerInfo.of(at));
  }

  @Test
  void staleReservationLeavesItsSuccessorAlone() {
    long page = device.info().granularity();
    long at = 210L << 40;
    Reservation stale;
    try (var first = new Device("generic")) {
      stale = first.reserve(page, 0, at);
    }
    try (Reservation current = device.reserve(page, 0, at)) {
      DeviceArray mapping = current.map(0, device.createBlock(page));
      assertFails(Status.INVALID_HANDLE, () -> stale.unmap(0, page));
      stale.close();
      assertEquals(PointerInfo.Kind.MAPPED, mapping.pointerInfo().kind());
    }
  }
}
