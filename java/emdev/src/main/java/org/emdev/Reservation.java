package org.emdev;

/**
 * Addresses with no memory behind them, until {@linkplain Block blocks} are mapped there. Offsets
 * and sizes are in bytes, and are multiples of the {@linkplain DeviceInfo#granularity granularity}.
 */
public final class Reservation implements AutoCloseable {
  private final DeviceArray range;

  Reservation(Device device, long bytes, long alignment, long at) {
    long handle = device.handle();
    long address = Claim.acquire(() -> Core.emd_address_reserve(device, bytes, alignment, at));
    Runnable giveBack =
        () -> {
          CoreJNI.emd_unmap(address, bytes);
          CoreJNI.emd_address_release(handle, address);
        };
    range = DeviceArray.reserved(device, address, bytes, giveBack);
  }

  /** {@return the first address} */
  public long address() {
    return range.address();
  }

  /** {@return the size} */
  public long bytes() {
    return range.bytes();
  }

  /** Maps a whole block, with no access for any device, and returns a view of the mapping. */
  public DeviceArray map(long offset, Block block) {
    return map(offset, block.bytes(), block, 0);
  }

  /** Maps part of a block, with no access for any device, and returns a view of the mapping. */
  public DeviceArray map(long offset, long bytes, Block block, long blockOffset) {
    DeviceArray mapping = slice(offset, bytes);
    Core.emd_map(mapping, bytes, block, Sizes.checked(blockOffset, "blockOffset"));
    return mapping;
  }

  /** Removes every mapping in a range, which may have holes but must not cut through a mapping. */
  public void unmap(long offset, long bytes) {
    Core.emd_unmap(slice(offset, bytes), bytes);
  }

  /** {@return a view of a range as {@link Type#UCHAR}, which may span adjacent mappings} */
  public DeviceArray slice(long offset, long bytes) {
    return range.slice(offset, bytes);
  }

  /** Removes the mappings and gives the addresses back, unless that has been done. */
  @Override
  public void close() {
    range.close();
  }
}
