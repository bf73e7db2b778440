package org.emdev;

import java.lang.ref.Reference;
import java.nio.Buffer;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;

/** Memory at an address that is soon reused, so that only its id says whether it is still there. */
final class Life {
  /** The latest allocation node at each address, which the core takes a free node to mean. */
  private static final Directory<Life> LATEST = new Directory<>();

  private final long address;
  private final boolean isPromised;
  private final LongConsumer end;

  /** The program's own memory, if that is what this is. Views need it after the end too. */
  private final Buffer lent;

  /** Pool memory stays while buffers view it, as they could otherwise reach a newer array. */
  private final AtomicInteger views = new AtomicInteger();

  private volatile boolean isAbandoned;
  private volatile long id;

  private Life(long address, boolean isPromised, Buffer lent, LongConsumer end) {
    this.address = address;
    this.isPromised = isPromised;
    this.lent = lent;
    this.end = end;
    if (!isPromised) {
      renew();
    }
  }

  static Life pooled(Device device, long address) {
    return new Life(address, false, null, freeing(device.handle()));
  }

  /** What an allocation node makes anew at each launch. */
  static Life promised(Device device, long address) {
    var life = new Life(address, true, null, freeing(device.handle()));
    LATEST.put(address, life);
    return life;
  }

  static Life registered(Device device, HostMemory host, Buffer buffer) {
    LongConsumer lend =
        token ->
            Claim.acquire(
                () ->
                    CoreJNI.emd_host_lend(
                        device.handle(),
                        host.offset(),
                        host.bytes(),
                        Core.EMD_ACCESS_READ_WRITE,
                        token));
    HostFunctions.handOver(lend, () -> Reference.reachabilityFence(buffer));
    return new Life(host.offset(), false, buffer, CoreJNI::emd_host_unregister);
  }

  private static LongConsumer freeing(long device) {
    return address -> CoreJNI.emd_free(device, address);
  }

  /** Takes whatever is at the address now for its own. */
  void renew() {
    id = Core.allocation_id(address);
  }

  boolean isPromised() {
    return isPromised;
  }

  boolean isLatest() {
    return LATEST.get(address) == this;
  }

  boolean isViewed() {
    return views.get() > 0;
  }

  void checkLatest() {
    if (!isLatest()) {
      throw new EmdevException(
          Status.INVALID_ADDRESS,
          "the array has been freed, and a later allocation node has its address");
    }
  }

  void checkLive() {
    if (!isLive()) {
      throw new EmdevException(
          Status.INVALID_ADDRESS,
          "the array's memory has been freed, or no launch has allocated it");
    }
  }

  void extendFor(Buffer view) {
    if (lent == null) {
      views.incrementAndGet();
      new Claim(view, null, 0, () -> endIfUnused(views.decrementAndGet()));
    }
  }

  /** Runs as a claim's release, and so never beside another. */
  void abandon() {
    isAbandoned = true;
    endIfUnused(views.get());
  }

  private void endIfUnused(int viewCount) {
    if (isAbandoned && viewCount == 0 && isLive()) {
      end.accept(address);
    }
  }

  private boolean isLive() {
    return id != 0 && Core.allocation_id(address) == id;
  }
}
