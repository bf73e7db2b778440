package org.emdev;

/** A failure of the emulator: a status for the program, and a message that names the cause. */
public final class EmdevException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Why the call failed. */
  private final Status status;

  EmdevException(Status status, String sentence) {
    super(sentence);
    this.status = status;
  }

  /** Called from java_runtime.c. */
  EmdevException(int status, byte[] sentence) {
    this(Status.of(status), Text.decode(sentence));
  }

  /** {@return why the call failed} */
  public Status status() {
    return status;
  }

  @Override
  public String toString() {
    return getClass().getName() + ": " + status + ": " + getMessage();
  }
}
