package org.emdev;

/**
 * Physical memory with no address, to be {@linkplain Reservation#map mapped}. It returns to its
 * device once it is both closed and unmapped.
 */
public final class Block extends Resource {
  private final long bytes;

  private Block(long handle, Device device, long bytes) {
    super(handle, device, bytes, CoreJNI::emd_block_destroy);
    this.bytes = bytes;
  }

  static Block create(Device device, long bytes, int flags) {
    Sizes.checked(bytes, "bytes");
    long handle = Claim.acquire(() -> Core.emd_block_create_with(device, bytes, flags));
    return new Block(handle, device, bytes);
  }

  static Block imported(Device device, int descriptor) {
    long handle = Claim.acquire(() -> Core.emd_block_import(device, descriptor));
    try (var info = new emd_block_info()) {
      CoreJNI.emd_block_get_info(handle, emd_block_info.getCPtr(info), info);
      return new Block(handle, device, info.getBytes());
    }
  }

  /** {@return a new descriptor of a shareable block, for {@link Device#importBlock}} */
  public Descriptor export() {
    return new Descriptor(Claim.acquire(() -> Core.emd_block_export(this)));
  }

  /** {@return the size} */
  public long bytes() {
    return bytes;
  }
}
