package io.reliablemessaging.internal.message;

import jakarta.jms.MessageFormatException;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The conversion tables of sections 3.5.4 and 3.11.3. A null converts as the primitive's {@code
 * valueOf(String)} would convert it, exceptions included.
 */
final class Conversions {
  private Conversions() {}

  static boolean asBoolean(@Nullable Object value) throws MessageFormatException {
    return value instanceof Boolean b ? b : Boolean.parseBoolean(text(value, "boolean"));
  }

  static byte asByte(@Nullable Object value) throws MessageFormatException {
    return value instanceof Byte b ? b : Byte.parseByte(text(value, "byte"));
  }

  static short asShort(@Nullable Object value) throws MessageFormatException {
    return value instanceof Short || value instanceof Byte
        ? ((Number) value).shortValue()
        : Short.parseShort(text(value, "short"));
  }

  static int asInt(@Nullable Object value) throws MessageFormatException {
    return value instanceof Integer || value instanceof Short || value instanceof Byte
        ? ((Number) value).intValue()
        : Integer.parseInt(text(value, "int"));
  }

  static long asLong(@Nullable Object value) throws MessageFormatException {
    return value instanceof Long
            || value instanceof Integer
            || value instanceof Short
            || value instanceof Byte
        ? ((Number) value).longValue()
        : Long.parseLong(text(value, "long"));
  }

  static float asFloat(@Nullable Object value) throws MessageFormatException {
    return value instanceof Float f ? f : Float.parseFloat(text(present(value, "float"), "float"));
  }

  static double asDouble(@Nullable Object value) throws MessageFormatException {
    return value instanceof Double || value instanceof Float
        ? ((Number) value).doubleValue()
        : Double.parseDouble(text(present(value, "double"), "double"));
  }

  static char asChar(@Nullable Object value) throws MessageFormatException {
    if (value instanceof Character c) {
      return c;
    }
    throw mismatch(present(value, "char"), "char");
  }

  static @Nullable String asString(@Nullable Object value) throws MessageFormatException {
    if (value instanceof byte[]) {
      throw mismatch(value, "String");
    }
    return Objects.toString(value, null);
  }

  /** Returns the array itself, not a copy. */
  static byte @Nullable [] asBytes(@Nullable Object value) throws MessageFormatException {
    if (value == null || value instanceof byte[]) {
      return (byte[]) value;
    }
    throw mismatch(value, "byte[]");
  }

  /** Copies an array, so that the caller cannot change the message through it. */
  static @Nullable Object detached(@Nullable Object value) {
    return value instanceof byte[] bytes ? bytes.clone() : value;
  }

  static byte[] range(byte[] bytes, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    return length == bytes.length ? bytes : Arrays.copyOfRange(bytes, offset, offset + length);
  }

  static MessageFormatException notABodyValue(Object value) {
    return new MessageFormatException(
        "This body cannot hold a "
            + value.getClass().getTypeName()
            + "; use a primitive, a String or a byte[]");
  }

  static MessageFormatException malformed(String problem, Exception cause) {
    MessageFormatException failure = new MessageFormatException(problem);
    failure.setLinkedException(cause);
    failure.initCause(cause);
    return failure;
  }

  private static Object present(@Nullable Object value, String type) {
    if (value == null) {
      throw new NullPointerException("A missing or null value cannot be read as " + type);
    }
    return value;
  }

  private static @Nullable String text(@Nullable Object value, String type)
      throws MessageFormatException {
    if (value == null || value instanceof String) {
      return (String) value;
    }
    throw mismatch(value, type);
  }

  private static MessageFormatException mismatch(Object value, String type) {
    return new MessageFormatException(
        "A value of type " + value.getClass().getSimpleName() + " cannot be read as " + type);
  }
}
