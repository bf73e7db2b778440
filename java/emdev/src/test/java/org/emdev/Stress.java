package org.emdev;

import java.nio.IntBuffer;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;

/** Threads that use, close and drop shared objects under forced collections. Prints nothing. */
final class Stress {
  private static final int THREADS = 8;
  private static final int ROUNDS = 400;

  private final AtomicReferenceArray<Device> devices = new AtomicReferenceArray<>(3);

  public static void main(String[] args) throws Exception {
    var stress = new Stress();
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    try {
      List<Callable<Object>> jobs =
          IntStream.range(0, THREADS)
              .mapToObj(seed -> Executors.callable(() -> stress.work(new Random(seed))))
              .toList();
      for (Future<Object> job : pool.invokeAll(jobs)) {
        job.get();
      }
    } finally {
      pool.shutdown();
    }
    Emdev.set("isa", Emdev.get("isa"));
    // The JVM must be able to end with a host function still running.
    new Device("generic").stream().call(new Semaphore(0)::acquireUninterruptibly);
  }

  private void work(Random random) {
    for (int round = 0; round < ROUNDS; round++) {
      int slot = random.nextInt(devices.length());
      Device device = devices.get(slot);
      if (device == null || random.nextInt(30) == 0) {
        devices.set(slot, Device.createAll("2xgeneric").get(0));
        if (device != null && random.nextBoolean()) {
          device.close();
        }
        continue;
      }
      try {
        use(device, random);
      } catch (EmdevException e) {
        if (device.isOpen()) {
          throw e;
        }
      }
    }
  }

  private static void use(Device device, Random random) {
    Stream stream = random.nextBoolean() ? device.stream() : device.createStream();
    int[] values =
        random.ints(1 + random.nextInt(random.nextInt(8) == 0 ? 100_000 : 100)).toArray();
    DeviceArray src = device.empty(Type.INT, values.length);
    DeviceArray dst = device.pinned(Type.INT, values.length + 1).slice(1, values.length);
    stream.write(src, IntBuffer.wrap(values));
    stream.call(random.nextInt(40) == 0 ? System::gc : () -> new byte[100_000].clone());
    Kernels.copy(stream, dst, src);
    device.createEvent().record(stream);
    if (random.nextBoolean()) {
      src.close();
    }
    IntBuffer view = dst.asByteBuffer().asIntBuffer();
    IntBuffer read = IntBuffer.allocate(values.length);
    stream.read(dst, read);
    boolean same = read.equals(IntBuffer.wrap(values)) && view.equals(read);
    if (!same && device.isOpen()) {
      throw new AssertionError("the values changed on the way");
    }
  }
}
