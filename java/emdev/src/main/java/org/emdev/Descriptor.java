package org.emdev;

import java.io.IOException;
import java.nio.file.Path;

/**
 * A file descriptor of a block or a pool. Java cannot send one over a socket, so another process of
 * the same user opens its {@link #path} instead.
 */
public final class Descriptor extends Resource {
  Descriptor(long number) {
    super(number, null, 0, descriptor -> Core.descriptor_close((int) descriptor));
  }

  /** {@return a descriptor of this process's own, for the {@link #path} of another's} */
  public static Descriptor open(Path path) throws IOException {
    int number = Core.descriptor_open(path.toString());
    if (number < 0) {
      throw new IOException("cannot open " + path + ": errno " + -number);
    }
    return new Descriptor(number);
  }

  /** {@return the number, which does not keep the descriptor from being collected} */
  public int number() {
    return (int) handle();
  }

  /** {@return a name that lasts until the descriptor is closed} */
  public Path path() {
    return Path.of("/proc/" + ProcessHandle.current().pid() + "/fd/" + number());
  }
}
