package org.emdev;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeviceTest extends Fixture {
  @Test
  void specChoosesAndAdjustsAProfile() {
    try (var h100 = new Device("h100,memory=8GiB,l2=4MiB")) {
      DeviceInfo info = h100.info();
      assertEquals("h100", info.profile());
      assertEquals(8 * GIB, info.totalBytes());
      assertEquals(4 * MIB, info.l2Bytes());
      assertEquals(32, info.l2SectorBytes());
    }
  }

  @Test
  void oneSpecMakesSeveralDevices() {
    List<Device> devices = Device.createAll("2xh100+atlas-350");
    assertEquals(
        List.of("h100", "h100", "atlas-350"),
        devices.stream().map(each -> each.info().profile()).toList());
    DeviceArray there = devices.get(2).empty(Type.INT, 2);
    stream.copy(there, device.array(new int[] {4, 5}));
    stream.synchronize();
    assertArrayEquals(new int[] {4, 5}, there.toIntArray());
    devices.forEach(Device::close);
  }

  @Test
  void textCrossesAsUtf8() {
    assertSays("é𝄞", assertFails(Status.INVALID_VALUE, () -> new Device("é𝄞")));
    assertSays("NUL", assertIllegal(() -> new Device("generic\0,memory=1GiB")));
    assertSays("surrogate", assertIllegal(() -> new Device("\ud834")));
  }

  @Test
  void settingsAreReadBack() {
    Emdev.set("isa", "portable");
    assertFails(Status.INVALID_VALUE, () -> Emdev.set("isa", "z80"));
    assertEquals("portable", Emdev.get("isa"));
  }

  @Test
  void jarHasTheVersionOfTheCore() {
    assertEquals(System.getProperty("emdev.version"), Emdev.version());
  }

  @Test
  void enumsFollowTheHeader() throws ReflectiveOperationException {
    int statuses = 2;
    for (Field constant : CoreConstants.class.getFields()) {
      String[] name = constant.getName().split("_", 3);
      int value = (int) constant.getLong(null);
      switch (name[1]) {
        case "ERROR" -> {
          assertEquals(name[2], Status.of(value).name());
          statuses++;
        }
        case "TYPE" ->
            assertEquals(name[2], value == Type.values().length ? "COUNT" : Type.of(value).name());
        case "MEMORY" -> assertEquals(name[2], PointerInfo.Kind.values()[value - 1].name());
        default -> {}
      }
    }
    assertEquals(Status.UNKNOWN.ordinal(), statuses);
  }

  @Test
  void typesDescribeThemselves() {
    assertEquals(32, Type.ULONG4.bytes());
    assertEquals(4, Type.ULONG4.lanes());
    assertEquals(Type.HALF, Type.HALF2.laneType());
    assertEquals("unsigned int", Type.UINT.kernelName());
  }

  @Test
  void generatedClassesAreHidden() {
    for (Class<?> generated :
        List.of(Core.class, CoreJNI.class, CoreConstants.class, emd_box.class)) {
      assertFalse(Modifier.isPublic(generated.getModifiers()), generated.getName());
    }
  }
}
