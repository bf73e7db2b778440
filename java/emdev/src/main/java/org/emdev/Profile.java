package org.emdev;

import java.util.List;
import java.util.stream.LongStream;

/**
 * The L2 model, run over the kernels that are launched on a device until the profile is stopped or
 * closed. The cache starts empty and keeps its state from one launch to the next.
 */
public final class Profile extends Resource {
  Profile(Device device) {
    super(
        Claim.acquire(() -> Core.emd_profile_start(device)),
        device,
        0,
        CoreJNI::emd_profile_destroy);
  }

  /** Leaves later launches out, and lets the device start another profile. */
  public void stop() {
    Core.emd_profile_stop(this);
  }

  /**
   * Waits for the kernels launched so far, and returns their records in launch order. The wait
   * orders nothing and reports no fault.
   */
  public List<KernelRecord> kernels() {
    return LongStream.range(0, Core.emd_profile_count(this))
        .mapToObj(index -> KernelRecord.of(this, index))
        .toList();
  }
}
