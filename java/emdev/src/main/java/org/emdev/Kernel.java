package org.emdev;

import static java.util.Objects.requireNonNull;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * A C or C++ function in a shared object, which is called once per thread of a grid, on any device.
 * It is trusted code, like any native library: only its pointer arguments and its {@code asc_ld*}
 * and {@code asc_st*} accesses are checked.
 */
public final class Kernel extends Resource {
  private final String name;
  private final int argumentBytes;
  private final Parameter[] parameters;

  private Kernel(long handle) {
    super(handle, null, 0, CoreJNI::emd_kernel_destroy);
    try (var info = new emd_kernel_info()) {
      Core.emd_kernel_get_info(this, info);
      name = info.getName();
      argumentBytes = info.getArgument_bytes();
      parameters = new Parameter[info.getParameter_count()];
    }
    for (int i = 0; i < parameters.length; i++) {
      parameters[i] = Parameter.of(this, i);
    }
  }

  /** Loads a kernel whose signature {@code EMD_KERNEL} exported. */
  public static Kernel load(Path library, String name) {
    return open(library, name, null);
  }

  /**
   * Loads any function.
   *
   * @param signature its C parameter list, such as "float *dst, const float *src, size_t n"
   */
  public static Kernel load(Path library, String name, String signature) {
    return open(library, name, requireNonNull(signature, "signature"));
  }

  private static Kernel open(Path library, String name, String signature) {
    // Given a bare name, the system's loader would search everywhere but the working folder.
    String path = library.toAbsolutePath().toString();
    return new Kernel(Core.emd_kernel_load(path, requireNonNull(name, "name"), signature));
  }

  /** {@return the name that profiles and messages use} */
  public String name() {
    return name;
  }

  /** {@return the number of arguments that a launch takes} */
  public int parameterCount() {
    return parameters.length;
  }

  /**
   * Queues a launch. Each argument must be in its parameter's range:
   *
   * <ul>
   *   <li>a pointer takes a {@link DeviceArray}, a {@code Long} address or null
   *   <li>an integer takes a boxed integer, character or boolean, or a {@code BigInteger}
   *   <li>a floating-point type takes any {@code Number}, which is rounded to nearest
   *   <li>a vector takes a Java array of its lanes
   *   <li>a struct takes its bytes, as a {@code byte[]} or what remains in a {@code ByteBuffer}
   * </ul>
   */
  public void launch(Target stream, Dim3 grid, Dim3 block, Object... arguments) {
    try {
      stream.launch(this, grid, block, pack(arguments), arguments);
    } finally {
      Reference.reachabilityFence(arguments);
    }
  }

  /** Queues a launch in one dimension. */
  public void launch(Target stream, int blocks, int threads, Object... arguments) {
    launch(stream, Dim3.of(blocks), Dim3.of(threads), arguments);
  }

  private byte[] pack(Object[] arguments) {
    if (arguments.length != parameters.length) {
      throw new IllegalArgumentException(
          name + " takes " + parameters.length + " arguments, not " + arguments.length);
    }
    ByteBuffer packed = Values.allocate(argumentBytes);
    for (int i = 0; i < parameters.length; i++) {
      try {
        parameters[i].put(packed, arguments[i]);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "argument " + (i + 1) + " of " + name + ": " + e.getMessage());
      }
    }
    return packed.array();
  }

  private record Parameter(int kind, Type type, int offset, int bytes) {
    static Parameter of(Kernel kernel, int index) {
      try (var info = new emd_parameter_info()) {
        Core.emd_kernel_get_parameter(kernel, index, info);
        Type type = info.getKind() == Core.EMD_PARAMETER_VALUE ? Type.of(info.getType()) : null;
        return new Parameter(info.getKind(), type, info.getOffset(), info.getBytes());
      }
    }

    void put(ByteBuffer packed, Object argument) {
      switch (kind) {
        case Core.EMD_PARAMETER_POINTER -> packed.putLong(offset, address(argument));
        case Core.EMD_PARAMETER_VALUE -> Values.put(packed, offset, type, argument);
        case Core.EMD_PARAMETER_DOUBLE -> packed.putDouble(offset, Values.real(argument, "double"));
        default ->
            putStruct(packed, argument instanceof byte[] array ? ByteBuffer.wrap(array) : argument);
      }
    }

    private static long address(Object argument) {
      if (argument instanceof DeviceArray array) {
        return array.address();
      } else if (argument instanceof Long address) {
        return address;
      } else if (argument == null) {
        return 0;
      }
      throw Values.mismatch(argument, "a pointer", "a DeviceArray, a Long or null");
    }

    private void putStruct(ByteBuffer packed, Object argument) {
      if (!(argument instanceof ByteBuffer struct)) {
        throw Values.mismatch(argument, "a struct", "a byte[] or a ByteBuffer");
      }
      if (struct.remaining() != bytes) {
        throw new IllegalArgumentException(
            "the struct has " + bytes + " bytes, not " + struct.remaining());
      }
      packed.put(offset, struct, struct.position(), bytes);
    }
  }
}
