package org.emdev;

import static java.nio.charset.StandardCharsets.UTF_8;

/** C strings, in UTF-8. */
final class Text {
  private Text() {}

  /** The terminated bytes, or null for null. */
  static byte[] encode(String text) {
    if (text == null) {
      return null;
    }
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("the text has a NUL at index " + text.indexOf('\0'));
    }
    if (!UTF_8.newEncoder().canEncode(text)) {
      throw new IllegalArgumentException("the text has half of a surrogate pair");
    }
    return (text + '\0').getBytes(UTF_8);
  }

  /** The text up to the terminator, if there is one. */
  static String decode(byte[] bytes) {
    int length = 0;
    while (length < bytes.length && bytes[length] != 0) {
      length++;
    }
    return new String(bytes, 0, length, UTF_8);
  }
}
