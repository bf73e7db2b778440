package org.emdev;

/**
 * The L2 traffic of one kernel launch.
 *
 * @param name the kernel's name
 * @param sectorBytes the size of a sector
 * @param requests load instructions, one per warp
 * @param loadSectors distinct sectors per load request, summed
 * @param storeSectors the same for stores
 * @param hitSectors load sectors that were already in the cache
 * @param dramReadSectors sectors read from memory
 * @param hitRate hit sectors per load sector, or 0 with no loads
 */
public record KernelRecord(
    String name,
    int sectorBytes,
    long requests,
    long loadSectors,
    long storeSectors,
    long hitSectors,
    long dramReadSectors,
    double hitRate) {

  /** {@return load sectors per request, or 0 with no loads} Fewer means better coalescing. */
  public double sectorsPerRequest() {
    return requests == 0 ? 0 : (double) loadSectors / requests;
  }

  static KernelRecord of(Profile profile, long index) {
    try (var record = new emd_kernel_record()) {
      Waits.await(
          timeout -> Core.emd_profile_get_record(profile, index, timeout, record), Waits.FOREVER);
      return new KernelRecord(
          record.getName(),
          record.getSector_bytes(),
          record.getRequests(),
          record.getLoad_sectors(),
          record.getStore_sectors(),
          record.getHit_sectors(),
          record.getDram_read_sectors(),
          record.getHit_rate());
    }
  }
}
