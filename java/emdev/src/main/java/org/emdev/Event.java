package org.emdev;

import java.time.Duration;

/** A place in a stream. An event that was never recorded counts as complete. */
public final class Event extends Resource {
  Event(Device device) {
    this(Core.emd_event_create(device), device);
  }

  Event(long handle, Device device) {
    super(handle, device, 0, CoreJNI::emd_event_destroy);
  }

  /** Moves the event to the end of the work that is now on a stream. */
  public void record(Target stream) {
    Core.emd_event_record(this, stream);
    stream.used(this);
  }

  /** {@return a ticket for {@link Device#openEvent} in another process} */
  public byte[] export() {
    byte[] ticket = new byte[Core.EMD_TICKET_BYTES];
    Core.emd_event_export(this, ticket, 0, ticket.length);
    return ticket;
  }

  /** {@return whether the latest record is complete} */
  public boolean query() {
    return Core.emd_event_synchronize(this, Core.EMD_POLL) != Core.NOT_READY;
  }

  /** Waits for the latest record. */
  public void synchronize() {
    await(Waits.FOREVER);
  }

  /** Waits for the latest record, and returns false if the time runs out first. */
  public boolean synchronize(Duration timeout) {
    return await(Waits.nanos(timeout));
  }

  /**
   * {@return the host time from another event's record to this one's} It says nothing of how long
   * hardware would take.
   *
   * @throws EmdevException with {@link Status#NOT_READY} unless both are complete
   */
  public Duration elapsedSince(Event start) {
    long nanos = Core.emd_event_elapsed(start, this);
    if (nanos == Core.NOT_READY) {
      throw new EmdevException(Status.NOT_READY, "one of the two events is not complete yet");
    }
    return Duration.ofNanos(nanos);
  }

  boolean await(long nanos) {
    return Waits.await(timeout -> Core.emd_event_synchronize(this, timeout), nanos);
  }
}
