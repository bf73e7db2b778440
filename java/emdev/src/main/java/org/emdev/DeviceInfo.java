package org.emdev;

/**
 * A device's figures at one moment.
 *
 * @param profile such as "h100"
 * @param name such as "NVIDIA H100 80GB HBM3"
 * @param totalBytes the size of its memory
 * @param freeBytes how much of that is free
 * @param addressSpaceBytes the size of its address space
 * @param granularity of reservations, blocks and mappings
 * @param l2Bytes the size of its L2 cache
 * @param l2LineBytes the size of a cache line
 * @param l2SectorBytes the size of a sector
 * @param maxBlockThreads the most threads in one block of a kernel
 * @param cachedLoads whether it runs {@code asc_ldcg} and its kin, and so the built-in kernels
 */
public record DeviceInfo(
    String profile,
    String name,
    long totalBytes,
    long freeBytes,
    long addressSpaceBytes,
    long granularity,
    long l2Bytes,
    int l2LineBytes,
    int l2SectorBytes,
    int maxBlockThreads,
    boolean cachedLoads) {

  static DeviceInfo of(Device device) {
    try (var info = new emd_device_info()) {
      Core.emd_device_get_info(device, info);
      return new DeviceInfo(
          info.getProfile(),
          info.getName(),
          info.getTotal_bytes(),
          info.getFree_bytes(),
          info.getAddress_space_bytes(),
          info.getGranularity(),
          info.getL2_bytes(),
          info.getL2_line_bytes(),
          info.getL2_sector_bytes(),
          info.getMax_block_threads(),
          info.getCached_loads());
    }
  }
}
