package io.reliablemessaging.internal.message;

import jakarta.jms.MessageFormatException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes stored values. A first pass only measures, so that the second fills one exact array. */
final class Encoder {
  private byte @Nullable [] target;
  private long position;

  /** The last Latin-1 string of the first pass, so that a text body is scanned only once. */
  private @Nullable String lastLatin1;

  private Encoder() {}

  /** Runs {@code content} twice; it must write the same both times. */
  static byte[] encode(RmMessage message, Consumer<Encoder> content) throws MessageFormatException {
    message.checkBodyKept();
    Encoder out = new Encoder();
    content.accept(out);
    if (out.position > Math.min(message.sizeLimit(), Integer.MAX_VALUE)) {
      throw message.tooLarge(out.position);
    }
    byte[] bytes = new byte[(int) out.position];
    out.target = bytes;
    out.position = 0;
    content.accept(out);
    return bytes;
  }

  void writeByte(int value) {
    writeNumber(value, Byte.BYTES);
  }

  void writeLong(long value) {
    writeNumber(value, Long.BYTES);
  }

  void writeValue(@Nullable Object value) {
    if (value == null) {
      writeByte(Tag.NULL);
    } else if (value instanceof String v) {
      writeString(v);
    } else if (value instanceof Integer v) {
      writeTagged(Tag.INT, v, Integer.BYTES);
    } else if (value instanceof Long v) {
      writeTagged(Tag.LONG, v, Long.BYTES);
    } else if (value instanceof Boolean v) {
      writeByte(v ? Tag.TRUE : Tag.FALSE);
    } else if (value instanceof Double v) {
      writeTagged(Tag.DOUBLE, Double.doubleToRawLongBits(v), Double.BYTES);
    } else if (value instanceof Float v) {
      writeTagged(Tag.FLOAT, Float.floatToRawIntBits(v), Float.BYTES);
    } else if (value instanceof Short v) {
      writeTagged(Tag.SHORT, v, Short.BYTES);
    } else if (value instanceof Byte v) {
      writeTagged(Tag.BYTE, v, Byte.BYTES);
    } else if (value instanceof Character v) {
      writeTagged(Tag.CHAR, v, Character.BYTES);
    } else {
      writeBytes(ByteBuffer.wrap((byte[]) value));
    }
  }

  /** Writes the bytes before the buffer's limit, and leaves its position alone. */
  void writeBytes(@Nullable ByteBuffer bytes) {
    if (bytes == null) {
      writeByte(Tag.NULL);
      return;
    }
    int start = reserve(Tag.BYTES, bytes.limit());
    if (target != null) {
      bytes.get(0, target, start, bytes.limit());
    }
  }

  // Only the deprecated getBytes copies Latin-1 without a temporary array.
  @SuppressWarnings({"deprecation", "ReferenceEquality"})
  private void writeString(String text) {
    if (text == lastLatin1 || isLatin1(text)) {
      int start = reserve(Tag.LATIN_1, text.length());
      if (target == null) {
        lastLatin1 = text;
      } else {
        text.getBytes(0, text.length(), target, start);
      }
      return;
    }
    long utf8Length = utf8Length(text);
    if (utf8Length >= 0) {
      int start = reserve(Tag.UTF_8, utf8Length);
      if (target != null) {
        System.arraycopy(text.getBytes(StandardCharsets.UTF_8), 0, target, start, (int) utf8Length);
      }
      return;
    }
    long length = (long) text.length() * Character.BYTES;
    int start = reserve(Tag.CHARS, length);
    if (target != null) {
      ByteBuffer.wrap(target, start, (int) length).asCharBuffer().put(text);
    }
  }

  private static boolean isLatin1(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) > 0xFF) {
        return false;
      }
    }
    return true;
  }

  /** Returns -1 if the text has a lone surrogate. */
  private static long utf8Length(String text) {
    long length = 0;
    for (int i = 0; i < text.length(); ) {
      int c = text.codePointAt(i);
      if (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE) {
        return -1;
      }
      length += c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
      i += Character.charCount(c);
    }
    return length;
  }

  /** Writes a tag and a length, seven bits to a byte, and returns where the content goes. */
  private int reserve(byte tag, long length) {
    writeByte(tag);
    long rest = length;
    for (; rest >= 0x80; rest >>>= 7) {
      writeByte((int) rest | 0x80);
    }
    writeByte((int) rest);
    int start = (int) position;
    position += length;
    return start;
  }

  private void writeTagged(byte tag, long value, int size) {
    writeByte(tag);
    writeNumber(value, size);
  }

  private void writeNumber(long value, int size) {
    if (target != null) {
      for (int i = 0; i < size; i++) {
        target[(int) position + i] = (byte) (value >>> (Byte.SIZE * (size - 1 - i)));
      }
    }
    position += size;
  }
}
