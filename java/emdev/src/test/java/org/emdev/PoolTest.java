package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PoolTest extends Fixture {
  private static final long CHUNK = 32 * MIB;

  @Test
  void statisticsFollowThresholdAndTrim() {
    Pool pool = device.createPool(2 * CHUNK);
    pool.setReleaseThreshold(CHUNK);
    pool.setReuse(Pool.Reuse.FINISHED, false);
    assertEquals(List.of(2 * CHUNK, CHUNK), List.of(pool.maxBytes(), pool.releaseThreshold()));
    assertTrue(pool.reuses(Pool.Reuse.WAITING) && !pool.reuses(Pool.Reuse.FINISHED));
    DeviceArray array = pool.empty(stream, Type.UCHAR, 1000);
    assertFails(Status.OUT_OF_MEMORY, () -> pool.empty(stream, Type.UCHAR, 2 * CHUNK));
    assertIllegal(() -> stream.free(array.slice(0, 1)));
    stream.free(array);
    stream.synchronize();
    assertFalse(array.isOpen());
    assertEquals(new Usage(0, 1000, CHUNK, CHUNK), pool.usage());
    pool.trim(0);
    pool.resetPeaks();
    assertEquals(new Usage(0, 0, 0, 0), pool.usage());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void staleArrayNeverFreesTheNextAtItsAddress(boolean isFreedByNativeCode) {
    Pool pool = device.defaultPool();
    pool.close();
    DeviceArray stale = pool.empty(stream, Type.INT, 4);
    long address = stale.address();
    if (isFreedByNativeCode) {
      Core.emd_free_async(stream, stale);
    } else {
      stream.free(stale);
    }
    DeviceArray fresh = pool.empty(stream, Type.INT, 4);
    assertEquals(address, fresh.address());
    assertFails(
        isFreedByNativeCode ? Status.INVALID_ADDRESS : Status.INVALID_HANDLE,
        () -> stream.free(stale));
    stale.close();
    fresh.fill(1);
    assertEquals(4L, Kernels.sum(fresh));
  }

  @Test
  void poolsAndPeersNeedAGrant() {
    try (Device peer = new Device("generic")) {
      Pool pool = device.createPool(0);
      DeviceArray pooled = pool.empty(stream, Type.INT, 1);
      DeviceArray plain = device.array(new int[] {2});
      pooled.fill(1);
      stream.synchronize();
      assertFails(Status.NO_ACCESS, () -> Kernels.sum(peer.stream(), pooled));
      assertFails(Status.NO_ACCESS, () -> Kernels.sum(peer.stream(), plain));
      pool.setAccess(peer, Access.READ_WRITE);
      peer.setPeerAccess(device, true);
      assertEquals(Access.READ_WRITE, pool.access(peer));
      assertEquals(1L, Kernels.sum(peer.stream(), pooled));
      assertEquals(2L, Kernels.sum(peer.stream(), plain));
    }
  }

  @Test
  void viewHoldsPinnedPoolMemoryBack() {
    Pool pool = device.createPool(0, Pool.Option.PINNED);
    DeviceArray array = pool.empty(stream, Type.INT, 1);
    var views = new ArrayList<>(List.of(array.asByteBuffer().asIntBuffer()));
    stream.free(array);
    stream.synchronize();
    DeviceArray fresh = pool.empty(stream, Type.INT, 1);
    fresh.write(new int[] {1});
    stream.synchronize();
    views.get(0).put(0, 2);
    assertArrayEquals(new int[] {1}, fresh.toIntArray());
    views.clear();
    collectUntil(() -> pool.usage().usedBytes() == fresh.bytes());
    assertTrue(fresh.isOpen());
  }

  @Test
  void registeredMemoryIsUsedInPlace() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(4).position(2);
    try (DeviceArray array = device.register(buffer)) {
      array.fill(9);
      stream.synchronize();
      assertEquals(0x0909, buffer.getInt(0));
      assertEquals(PointerInfo.Kind.REGISTERED, array.pointerInfo().kind());
    }
    assertEquals(2, device.register(buffer).bytes());
    assertIllegal(() -> device.register(ByteBuffer.allocate(4)));
    assertIllegal(() -> device.register(buffer.asReadOnlyBuffer()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void registeredMemoryLastsAsLongAsWorkOrAView(boolean isViewed) {
    var views = new ArrayList<ByteBuffer>();
    Semaphore go = block(stream);
    Reference<ByteBuffer> buffer = useAndClose(isViewed ? views : null);
    for (int i = 0; i < 3; i++) {
      System.gc();
    }
    assertFalse(buffer.refersTo(null));
    views.clear();
    if (!isViewed) {
      go.release();
    }
    collectUntil(() -> buffer.refersTo(null));
    go.release();
  }

  private Reference<ByteBuffer> useAndClose(List<ByteBuffer> views) {
    ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
    try (Device other = new Device("generic")) {
      DeviceArray array = other.register(buffer);
      if (views == null) {
        stream.fill(array, 1);
      } else {
        views.add(array.asByteBuffer());
      }
    }
    return new WeakReference<>(buffer);
  }
}
