package org.emdev.bench;

import java.util.Arrays;
import java.util.SplittableRandom;
import org.emdev.Device;
import org.emdev.DeviceArray;
import org.emdev.Kernels;
import org.emdev.Stream;
import org.emdev.Type;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Each built-in kernel over {@code bytes} of floats, beside the same work in plain Java. */
@State(Scope.Thread)
public class Builtins {
  static final int STRIDE = 8;
  static final int ROW = 64;

  @Param({"65536", "268435456"})
  public int bytes;

  private final Device device = new Device("generic");
  private final Stream stream = device.stream();
  private float[] hostSrc;
  private float[] hostDst;
  private short[] hostNarrow;
  private int[] hostIndex;
  private DeviceArray src;
  private DeviceArray dst;
  private DeviceArray stridedDst;
  private DeviceArray narrow;
  private DeviceArray index;

  @Setup
  public void allocate() {
    int length = bytes / Float.BYTES;
    hostSrc = new float[length];
    Arrays.fill(hostSrc, 1.1f);
    hostDst = new float[length];
    hostNarrow = new short[length];
    hostIndex = new SplittableRandom(1).ints(length / ROW, 0, length / ROW).toArray();
    src = device.array(hostSrc);
    dst = device.empty(Type.FLOAT, length);
    stridedDst = dst.slice(0, length / STRIDE);
    narrow = device.empty(Type.BFLOAT16, length);
    index = device.array(hostIndex);
  }

  @Benchmark
  public void copy() {
    Kernels.copy(dst, src);
    stream.synchronize();
  }

  @Benchmark
  public void copyInJava() {
    System.arraycopy(hostSrc, 0, hostDst, 0, hostSrc.length);
  }

  @Benchmark
  public void strided() {
    Kernels.strided(stridedDst, src, STRIDE);
    stream.synchronize();
  }

  @Benchmark
  public void stridedInJava() {
    for (int i = 0; i < hostSrc.length / STRIDE; i++) {
      hostDst[i] = hostSrc[i * STRIDE];
    }
  }

  @Benchmark
  public void gather() {
    Kernels.gather(dst, src, index, ROW);
    stream.synchronize();
  }

  @Benchmark
  public void gatherInJava() {
    for (int i = 0; i < hostIndex.length; i++) {
      System.arraycopy(hostSrc, hostIndex[i] * ROW, hostDst, i * ROW, ROW);
    }
  }

  @Benchmark
  public void convert() {
    Kernels.convert(narrow, src);
    stream.synchronize();
  }

  /** Rounds to nearest even, but takes no care over NaN. */
  @Benchmark
  public void convertInJava() {
    for (int i = 0; i < hostSrc.length; i++) {
      int bits = Float.floatToRawIntBits(hostSrc[i]);
      hostNarrow[i] = (short) ((bits + 0x7fff + (bits >>> 16 & 1)) >>> 16);
    }
  }

  @Benchmark
  public Number sum() {
    return Kernels.sum(src);
  }

  @Benchmark
  public double sumInJava() {
    double sum = 0;
    for (float value : hostSrc) {
      sum += value;
    }
    return sum;
  }
}
