package org.emdev.bench;

import java.util.Arrays;
import org.emdev.Device;
import org.emdev.DeviceArray;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Copies between a Java array and device memory, beside a copy between two Java arrays. */
@State(Scope.Thread)
public class Transfers {
  @Param({"4096", "268435456"})
  public int bytes;

  private final Device device = new Device("generic");
  private float[] host;
  private float[] other;
  private DeviceArray array;

  @Setup
  public void allocate() {
    host = new float[bytes / Float.BYTES];
    Arrays.fill(host, 1);
    other = host.clone();
    array = device.array(host);
  }

  @Benchmark
  public void write() {
    array.write(host);
    device.stream().synchronize();
  }

  @Benchmark
  public void read() {
    array.read(host);
  }

  @Benchmark
  public void arraycopy() {
    System.arraycopy(host, 0, other, 0, host.length);
  }
}
