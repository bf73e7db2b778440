package org.emdev;

/**
 * Physical memory with no address, to be {@linkplain Reservation#map mapped}. It returns to its
 * device once it is both closed and unmapped.
 */
public final class Block extends Resource {
  private final long bytes;

  Block(Device device, long bytes) {
    super(
        Claim.acquire(() -> Core.emd_block_create(device, bytes)),
        device,
        bytes,
        CoreJNI::emd_block_destroy);
    this.bytes = bytes;
  }

  /** {@return the size} */
  public long bytes() {
    return bytes;
  }
}
