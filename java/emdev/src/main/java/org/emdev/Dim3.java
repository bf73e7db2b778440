package org.emdev;

/**
 * The size of a grid in blocks, or of a block in threads.
 *
 * @param x the extent that varies fastest
 * @param y the next
 * @param z the slowest
 */
public record Dim3(int x, int y, int z) {
  /** Refuses a negative extent. */
  public Dim3 {
    Sizes.checked(x, "x");
    Sizes.checked(y, "y");
    Sizes.checked(z, "z");
  }

  /** {@return one dimension} */
  public static Dim3 of(int x) {
    return new Dim3(x, 1, 1);
  }

  /** {@return two dimensions} */
  public static Dim3 of(int x, int y) {
    return new Dim3(x, y, 1);
  }
}
