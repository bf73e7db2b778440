package org.emdev.bench;

import java.nio.file.Path;
import org.emdev.Device;
import org.emdev.Kernel;
import org.emdev.Stream;
import org.emdev.Type;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** What the smallest calls cost through the public package. */
@State(Scope.Thread)
public class Calls {
  private final Device device = new Device("generic");
  private final Stream stream = device.createStream();
  private final Kernel empty = Kernel.load(Path.of(System.getProperty("kernels")), "empty");

  @Benchmark
  public boolean query() {
    return stream.query();
  }

  @Benchmark
  public void allocate() {
    device.empty(Type.UCHAR, 4096).close();
  }

  @Benchmark
  public void launch() {
    empty.launch(stream, 1, 1);
    stream.synchronize();
  }
}
