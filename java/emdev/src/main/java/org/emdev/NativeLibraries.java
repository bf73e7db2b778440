package org.emdev;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/**
 * Loads the libraries that travel in the jar.
 *
 * <p>Only the JNI library is loaded by name. The system's loader then finds the core: the one that
 * the process already has, or else the one unpacked beside it.
 */
final class NativeLibraries {
  private static final String CORE = "libemdev.so." + CoreConstants.EMD_VERSION_MAJOR;
  private static final String JNI = "libemdev_jni.so";

  private NativeLibraries() {}

  static void load() {
    try {
      loadThrough(Files.createTempDirectory("emdev"));
    } catch (IOException e) {
      throw (Error)
          new UnsatisfiedLinkError("cannot unpack emdev's libraries into java.io.tmpdir: " + e)
              .initCause(e);
    }
    checkVersion(CoreJNI.emd_version());
  }

  static String describeVersion(int version) {
    return version / 10000 + "." + version / 100 % 100 + "." + version % 100;
  }

  private static void loadThrough(Path folder) throws IOException {
    try {
      unpack(CORE, folder);
      unpack(JNI, folder);
      System.load(folder.resolve(JNI).toAbsolutePath().toString());
    } finally {
      Files.deleteIfExists(folder.resolve(CORE));
      Files.deleteIfExists(folder.resolve(JNI));
      Files.delete(folder);
    }
  }

  private static void unpack(String name, Path folder) throws IOException {
    String platform =
        System.getProperty("os.name").toLowerCase(Locale.ROOT)
            + "-"
            + System.getProperty("os.arch");
    try (InputStream library = NativeLibraries.class.getResourceAsStream(platform + "/" + name)) {
      if (library == null) {
        throw new UnsatisfiedLinkError("this emdev.jar has no " + name + " for " + platform);
      }
      Files.copy(library, folder.resolve(name));
    }
  }

  /** Within a major version the core only gains calls, so a newer one will do. */
  private static void checkVersion(int loaded) {
    if (loaded / 10000 != CoreConstants.EMD_VERSION_MAJOR || loaded < CoreConstants.EMD_VERSION) {
      throw new UnsatisfiedLinkError(
          "this process has libemdev %s, but emdev.jar needs %s"
              .formatted(describeVersion(loaded), describeVersion(CoreConstants.EMD_VERSION)));
    }
  }
}
