package org.emdev;

import static java.util.Objects.requireNonNull;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** An emulated accelerator. Closing it also ends everything that was made from it. */
public final class Device extends Resource {
  final HostFunctions hostFunctions = new HostFunctions();
  private final Stream stream;

  /** Makes the device that the variable {@code EMDEV_DEVICES} describes, or else a generic one. */
  public Device() {
    this(Claim.acquire(() -> Core.emd_device_create(null)));
  }

  /**
   * Makes one device.
   *
   * @param spec such as "atlas-350" or "h100,memory=8GiB,l2=4MiB"
   */
  public Device(String spec) {
    this(Claim.acquire(() -> Core.emd_device_create(requireNonNull(spec, "spec"))));
  }

  private Device(long handle) {
    super(handle, null, 0, CoreJNI::emd_device_destroy);
    try (var info = new emd_device_info()) {
      Core.emd_device_get_info(this, info);
      stream = new Stream(info.getStream(), this);
    }
  }

  /** Makes the devices that the variable {@code EMDEV_DEVICES} describes, or else a generic one. */
  public static List<Device> createAll() {
    return create(null);
  }

  /**
   * Makes several devices.
   *
   * @param spec such as "4xh100" or "h100+atlas-350,memory=1GiB"
   */
  public static List<Device> createAll(String spec) {
    return create(requireNonNull(spec, "spec"));
  }

  private static List<Device> create(String spec) {
    long[] handles = new long[Core.EMD_MAX_DEVICES];
    long count = Claim.acquire(() -> Core.emd_devices_create(spec, handles.length, handles, 0));
    return Arrays.stream(handles, 0, (int) count).mapToObj(Device::new).toList();
  }

  /** {@return the figures as they are now} */
  public DeviceInfo info() {
    return DeviceInfo.of(this);
  }

  /** {@return the default stream, which closing does not end} */
  public Stream stream() {
    return stream;
  }

  /** {@return a new stream} */
  public Stream createStream() {
    return new Stream(this);
  }

  /** {@return a new event} */
  public Event createEvent() {
    return new Event(this);
  }

  /** Starts a profile. A device has one running profile at most. */
  public Profile profile() {
    return new Profile(this);
  }

  /**
   * Waits as {@link Stream#synchronize()} does for every stream, closed ones included. Work that
   * other threads queue meanwhile can prolong the wait.
   */
  public void synchronize() {
    await(Waits.FOREVER);
  }

  /** Waits as {@link #synchronize()} does, and returns false if the time runs out first. */
  public boolean synchronize(Duration timeout) {
    return await(Waits.nanos(timeout));
  }

  /** {@return device memory for {@code length} elements, with undefined contents} */
  public DeviceArray empty(Type type, long length) {
    return DeviceArray.allocate(this, type, length, false);
  }

  /**
   * {@return pinned host memory for {@code length} elements, with undefined contents} Every device
   * can reach it, and Java can through {@link DeviceArray#asByteBuffer}.
   */
  public DeviceArray pinned(Type type, long length) {
    return DeviceArray.allocate(this, type, length, true);
  }

  /**
   * {@return a view of memory that native code in this process allocated} Each use is checked, so a
   * wrong address is an exception.
   */
  public DeviceArray wrap(long address, Type type, long length) {
    return DeviceArray.foreign(this, address, type, length);
  }

  /** {@return a copy of a buffer's remaining values, as {@link Stream#write} takes them} */
  public DeviceArray array(Type type, Buffer values) {
    DeviceArray array =
        empty(type, (long) values.remaining() * HostMemory.elementBytes(values) / type.bytes());
    try {
      array.write(values);
      return array;
    } catch (RuntimeException e) {
      array.close();
      throw e;
    }
  }

  /** {@return a copy of the values as {@link Type#CHAR}} */
  public DeviceArray array(byte[] values) {
    return array(Type.CHAR, ByteBuffer.wrap(values));
  }

  /** {@return a copy of the values as {@link Type#SHORT}} */
  public DeviceArray array(short[] values) {
    return array(Type.SHORT, ShortBuffer.wrap(values));
  }

  /** {@return a copy of the values as {@link Type#USHORT}} */
  public DeviceArray array(char[] values) {
    return array(Type.USHORT, CharBuffer.wrap(values));
  }

  /** {@return a copy of the values as {@link Type#INT}} */
  public DeviceArray array(int[] values) {
    return array(Type.INT, IntBuffer.wrap(values));
  }

  /** {@return a copy of the values as {@link Type#LONG}} */
  public DeviceArray array(long[] values) {
    return array(Type.LONG, LongBuffer.wrap(values));
  }

  /** {@return a copy of the values as {@link Type#FLOAT}} */
  public DeviceArray array(float[] values) {
    return array(Type.FLOAT, FloatBuffer.wrap(values));
  }

  /** {@return new physical memory, whose size is a multiple of the granularity} */
  public Block createBlock(long bytes) {
    return new Block(this, Sizes.checked(bytes, "bytes"));
  }

  /** Reserves a multiple of the granularity, anywhere. */
  public Reservation reserve(long bytes) {
    return reserve(bytes, 0, 0);
  }

  /**
   * Reserves a multiple of the granularity.
   *
   * @param alignment 0 or a power of two
   * @param at the first address, below 256 TiB, or 0 for any
   */
  public Reservation reserve(long bytes, long alignment, long at) {
    return new Reservation(
        this, Sizes.checked(bytes, "bytes"), Sizes.checked(alignment, "alignment"), at);
  }

  private boolean await(long nanos) {
    boolean ready = Waits.await(timeout -> Core.emd_device_synchronize(this, timeout), nanos);
    hostFunctions.rethrowAny();
    return ready;
  }
}
