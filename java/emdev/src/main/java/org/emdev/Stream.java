package org.emdev;

import static java.util.Objects.requireNonNull;

import java.lang.ref.Reference;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.time.Duration;

/**
 * A queue of work that runs in order. Only events and host waits order two streams.
 *
 * <p>A fault in a kernel is thrown once, by the first wait, query or read that is ordered after the
 * kernel.
 */
public final class Stream extends Resource {
  /**
   * Held to queue work that may wait for Java code, and to read into the heap. Such a read can stop
   * the collector, so it must never find itself behind that work.
   */
  private final Object gate = new Object();

  Stream(Device device) {
    super(Core.emd_stream_create(device), device, 0, CoreJNI::emd_stream_destroy);
  }

  Stream(long defaultStream, Device device) {
    super(defaultStream, device);
  }

  /** {@return the device that runs the work} */
  public Device device() {
    return owner;
  }

  /** {@return whether all the work is done} */
  public boolean query() {
    return isDoneWithin(Core.EMD_POLL);
  }

  /** Waits for the work queued so far. */
  public void synchronize() {
    await(Waits.FOREVER);
  }

  /** Waits for the work queued so far, and returns false if the time runs out first. */
  public boolean synchronize(Duration timeout) {
    return await(Waits.nanos(timeout));
  }

  /** Makes later work wait for the event's latest record, which may be on another device. */
  public void waitFor(Event event) {
    synchronized (gate) {
      Core.emd_stream_wait_event(this, event);
    }
  }

  /**
   * {@return whether the next work is certain to run after the event's latest record} The answer
   * follows from stream order, events and host waits, not from how far the work has got.
   */
  public boolean follows(Event event) {
    return Core.emd_stream_follows(this, event) != 0;
  }

  /**
   * Queues a host function, which runs on a daemon thread of emdev's. It may block, and it may call
   * emdev.
   *
   * <p>What it throws goes at once to the thread's uncaught exception handler. It is also the cause
   * of a {@link java.util.concurrent.CompletionException} from the next wait, query or read on this
   * stream, or wait on its device. Later work still runs.
   */
  public void call(Runnable function) {
    Runnable guarded = owner.hostFunctions.guard(handle(), requireNonNull(function, "function"));
    synchronized (gate) {
      Core.emd_stream_call(this, guarded);
    }
  }

  /** Copies bytes between arrays of one size, on any devices. They may overlap. */
  public void copy(DeviceArray dst, DeviceArray src) {
    checkSameSize(dst, src.bytes());
    Core.emd_copy(this, dst, src, src.bytes());
  }

  /** Copies a box. Where the two sides overlap, the bytes that arrive are undefined. */
  public void copy(DeviceArray dst, DeviceArray src, Box box) {
    box.checkFitsDst(dst);
    box.checkFitsSrc(src);
    try (emd_box struct = box.toStruct()) {
      Core.emd_copy_box(this, dst, src, struct);
    }
  }

  /** Sets every lane of every element to a value, which must be in the lane's range. */
  public void fill(DeviceArray dst, Number value) {
    Type lane = dst.type().laneType();
    ByteBuffer pattern = Values.allocate(lane.bytes());
    Values.put(pattern, 0, lane, requireNonNull(value, "value"));
    fill(dst, pattern.array());
  }

  /** Repeats a pattern whose size is a power of two, and divides the address and the size. */
  public void fill(DeviceArray dst, byte[] pattern) {
    Core.emd_fill(this, dst, dst.bytes(), pattern, 0, pattern.length);
  }

  /** Repeats a pattern over a box, whose width and pitches its size must also divide. */
  public void fill(DeviceArray dst, byte[] pattern, Box box) {
    box.checkFitsDst(dst);
    try (emd_box struct = box.toStruct()) {
      Core.emd_fill_box(this, dst, struct, pattern, 0, pattern.length);
    }
  }

  /**
   * Copies from the remaining values of a buffer, which must have the array's size in bytes. The
   * position does not move. The buffer may be reused at once, unless it views pinned memory: that
   * is read when the stream gets there.
   *
   * <p>A {@code ByteBuffer} is raw bytes for an array of any type, whatever its order. Other
   * buffers carry values, in either order, that must match the lanes: {@code float} for float,
   * {@code int} for 32-bit integers, {@code short} or {@code char} for 16-bit integers and the bits
   * of half and bfloat16, and {@code long} or the bits of {@code double} for 64-bit integers.
   */
  public void write(DeviceArray dst, Buffer values) {
    writeFrom(dst, values, null);
  }

  /** Copies a box, which must fit in the buffer's remaining values. */
  public void write(DeviceArray dst, Buffer values, Box box) {
    box.checkFitsDst(dst);
    writeFrom(dst, values, box);
  }

  /**
   * Waits for the work queued so far, and copies into the remaining values of a buffer, by the
   * rules of {@link #write(DeviceArray, Buffer)}. To read without waiting, {@link #copy} to pinned
   * memory.
   */
  public void read(DeviceArray src, Buffer values) {
    readInto(src, values, null);
  }

  /** Waits and copies a box, which must fit in the buffer's remaining values. */
  public void read(DeviceArray src, Buffer values, Box box) {
    box.checkFitsSrc(src);
    readInto(src, values, box);
  }

  void launch(Kernel kernel, Dim3 grid, Dim3 block, byte[] arguments) {
    synchronized (gate) {
      Core.emd_launch(this, kernel, grid, block, arguments, 0, arguments.length);
    }
  }

  private boolean isDoneWithin(long nanos) {
    boolean done = Core.emd_stream_synchronize(this, nanos) != Core.NOT_READY;
    owner.hostFunctions.rethrow(this);
    return done;
  }

  private boolean await(long nanos) {
    if (isDoneWithin(Math.min(nanos, Waits.SLICE_NANOS))) {
      return true;
    }
    if (nanos <= Waits.SLICE_NANOS) {
      return false;
    }
    Waits.checkNotInterrupted();
    // Further waits on the stream itself would take in what other threads keep adding to it.
    try (var end = new Event(owner)) {
      end.record(this);
      boolean done = end.await(nanos - Waits.SLICE_NANOS);
      owner.hostFunctions.rethrow(this);
      return done;
    }
  }

  private void writeFrom(DeviceArray dst, Buffer values, Box box) {
    HostMemory.checkHolds(values, dst.type());
    HostMemory host =
        HostMemory.of(HostMemory.isAddressable(values) ? values : HostMemory.copyOf(values));
    try (emd_box struct = box == null ? null : box.toStruct()) {
      if (struct == null) {
        checkSameSize(dst, host.bytes());
        Core.emd_write(this, dst, host.array(), host.offset(), host.bytes());
      } else {
        Core.emd_write_box(this, dst, struct, host.array(), host.offset(), host.bytes());
      }
    } finally {
      Reference.reachabilityFence(values);
    }
  }

  private void readInto(DeviceArray src, Buffer values, Box box) {
    HostMemory.checkHolds(values, src.type());
    if (values.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    Buffer target = HostMemory.isAddressable(values) ? values : HostMemory.copyOf(values);
    HostMemory host = HostMemory.of(target);
    if (box == null) {
      checkSameSize(src, host.bytes());
    }
    try {
      if (!readIfIdle(src, host, box)) {
        synchronize();
        if (!readIfIdle(src, host, box)) {
          readStaged(src, host, box == null ? Box.of(src.bytes(), 1) : box);
        }
      }
    } finally {
      Reference.reachabilityFence(target);
    }
    if (target != values) {
      HostMemory.copyBack(target, values);
    }
  }

  private boolean readIfIdle(DeviceArray src, HostMemory host, Box box) {
    synchronized (gate) {
      if (!query()) {
        return false;
      }
      try (emd_box struct = box == null ? null : box.toStruct()) {
        if (struct == null) {
          Core.emd_read(this, src, host.array(), host.offset(), host.bytes());
        } else {
          Core.emd_read_box(this, src, struct, host.array(), host.offset(), host.bytes());
        }
      }
      if (host.array() == null) {
        // The core only queues a read into pinned memory.
        Core.emd_stream_synchronize(this, Core.EMD_FOREVER);
      }
      return true;
    }
  }

  /** For a stream that other threads keep busy: through pinned memory, and a stream nobody has. */
  private void readStaged(DeviceArray src, HostMemory host, Box box) {
    try (DeviceArray staging = owner.pinned(Type.UCHAR, box.packedBytes());
        Stream quiet = owner.createStream()) {
      copy(staging, src, box.withDstPitch(0, 0));
      synchronize();
      quiet.readIfIdle(staging, host, box.withSrcPitch(0, 0));
    }
  }

  private static void checkSameSize(DeviceArray array, long bytes) {
    if (array.bytes() != bytes) {
      throw new IllegalArgumentException(
          "%s has %d bytes, but the other side has %d; use slice() to copy a part"
              .formatted(array, array.bytes(), bytes));
    }
  }
}
