package org.emdev;

import java.lang.ref.Reference;
import java.util.Locale;
import java.util.function.LongConsumer;

/**
 * An object of the core that is known by a handle.
 *
 * <p>It ends when it is closed, when its device is closed, or else some time after it has become
 * unreachable. It keeps its device from being collected.
 */
public abstract sealed class Resource implements AutoCloseable
    permits Block, Device, Event, Kernel, Profile, Stream {
  private final long handle;
  final Device owner;
  final Claim claim;

  Resource(long handle, Device owner, long bytes, LongConsumer destroy) {
    this.handle = handle;
    this.owner = owner;
    claim =
        new Claim(this, owner == null ? null : owner.claim, bytes, () -> destroy.accept(handle));
  }

  /** A part of its device, which ends only with it. */
  Resource(long handle, Device owner) {
    this.handle = handle;
    this.owner = owner;
    claim = owner.claim;
  }

  /** {@return the handle, for native code in this process that uses {@code emdev.h}} */
  public final long handle() {
    if (!claim.isOpen()) {
      throw closed();
    }
    return handle;
  }

  /** {@return whether neither this object nor its device has been closed} */
  public final boolean isOpen() {
    return claim.isOpen();
  }

  /** Ends the object, unless it has ended. Never waits: work that is queued still runs. */
  @Override
  public final void close() {
    if (owner == null || claim != owner.claim) {
      claim.release();
    }
    Reference.reachabilityFence(this);
  }

  @Override
  public String toString() {
    return "%s[%s]"
        .formatted(
            getClass().getSimpleName(), isOpen() ? "0x" + Long.toHexString(handle) : "closed");
  }

  private EmdevException closed() {
    String kind = getClass().getSimpleName().toLowerCase(Locale.ROOT);
    String whose = owner == null || owner.isOpen() ? kind : kind + "'s device";
    return new EmdevException(Status.INVALID_HANDLE, "the " + whose + " is closed");
  }
}
