package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class SharingTest extends Fixture {
  private static final HexFormat HEX = HexFormat.of();

  /** Writes through everything that it is given. */
  static final class Importer {
    public static void main(String[] args) throws IOException {
      byte[] ticket = HexFormat.of().parseHex(args[0]);
      try (Device device = new Device("generic");
          Descriptor ofBlock = Descriptor.open(Path.of(args[2]));
          Descriptor ofPool = Descriptor.open(Path.of(args[3]))) {
        try {
          device.openArray(ticket, Type.INT, 2);
        } catch (IndexOutOfBoundsException tooLong) {
          device.openArray(ticket, Type.INT, 1).fill(1);
        }
        Block block = device.importBlock(ofBlock.number());
        DeviceArray mapping = device.reserve(block.bytes()).map(0, block);
        mapping.setAccess(device, Access.READ_WRITE);
        mapping.as(Type.INT).fill(2);
        device
            .importPool(ofPool.number())
            .openArray(HexFormat.of().parseHex(args[4]), Type.INT, 1)
            .fill(3);
        device.openEvent(HexFormat.of().parseHex(args[1])).record(device.stream());
        device.synchronize();
      }
    }
  }

  @Test
  void anotherProcessUsesTicketsAndDescriptors() throws Exception {
    DeviceArray plain = device.array(new int[] {0});
    Event event = device.createEvent();
    Block block = device.createShareableBlock(device.info().granularity());
    Pool pool = device.createPool(0, Pool.Option.SHAREABLE);
    DeviceArray pooled = pool.empty(stream, Type.INT, 1);
    try (Descriptor ofBlock = block.export();
        Descriptor ofPool = pool.export()) {
      Path tests = Path.of(getClass().getProtectionDomain().getCodeSource().getLocation().toURI());
      Process importer =
          new ProcessBuilder(
                  System.getProperty("java.home") + "/bin/java",
                  "--enable-native-access=ALL-UNNAMED",
                  "-cp",
                  OUT.resolve("emdev.jar") + ":" + tests,
                  Importer.class.getName(),
                  HEX.formatHex(plain.export()),
                  HEX.formatHex(event.export()),
                  ofBlock.path().toString(),
                  ofPool.path().toString(),
                  HEX.formatHex(pooled.export()))
              .redirectErrorStream(true)
              .start();
      assertEquals("", new String(importer.getInputStream().readAllBytes()));
      assertEquals(0, importer.waitFor());
    }
    DeviceArray mapping = device.reserve(block.bytes()).map(0, block);
    mapping.setAccess(device, Access.READ);
    assertArrayEquals(new int[] {1}, plain.toIntArray());
    assertArrayEquals(new int[] {2}, mapping.slice(0, 4).as(Type.INT).toIntArray());
    assertArrayEquals(new int[] {3}, pooled.toIntArray());
    assertSays(
        "another process", assertFails(Status.INVALID_VALUE, () -> event.elapsedSince(event)));
  }

  @Test
  void badTicketsAndDescriptorsAreRefused() {
    DeviceArray array = device.empty(Type.INT, 1);
    assertFails(Status.WRONG_STATE, () -> device.openArray(array.export(), Type.INT, 1));
    assertFails(Status.INVALID_VALUE, () -> device.openEvent(new byte[3]));
    assertFails(Status.INVALID_VALUE, () -> device.importBlock(-1));
    assertThrows(IOException.class, () -> Descriptor.open(OUT.resolve("no such file")));
  }

  @Test
  void driverSeesTheMemoryOfAProcessDevice() {
    Device shared = Device.ofProcess().get(0);
    shared.close();
    assertSame(shared, Device.ofProcess().get(0));
    try (DeviceArray array = shared.array(new long[] {7, 0});
        Kernel throughDriver =
            Kernel.load(OUT.resolve("lib/libjava_test_driver.so"), "through_driver")) {
      throughDriver.launch(stream, 1, 1, array.address());
      stream.synchronize();
      long theirs = array.toLongArray()[1];
      assertTrue(theirs != 0);
      assertEquals(7L, Kernels.sum(shared.wrap(theirs, Type.LONG, 1)));
    }
  }
}
