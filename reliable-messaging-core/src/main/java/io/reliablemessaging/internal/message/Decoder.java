package io.reliablemessaging.internal.message;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads stored values. Every length is checked against the input before anything is allocated. */
final class Decoder {
  private final byte[] data;
  private int position;

  Decoder(byte[] data) {
    this.data = data;
  }

  /** Returns a decoder that reads on from here without moving this one. */
  Decoder fork() {
    Decoder fork = new Decoder(data);
    fork.position = position;
    return fork;
  }

  boolean hasMore() {
    return position < data.length;
  }

  byte readByte() {
    return data[take(Byte.BYTES)];
  }

  long readLong() {
    return readNumber(Long.BYTES);
  }

  @Nullable Object readValue() {
    byte tag = readByte();
    return switch (tag) {
      case Tag.NULL -> null;
      case Tag.FALSE -> Boolean.FALSE;
      case Tag.TRUE -> Boolean.TRUE;
      case Tag.BYTE -> Byte.valueOf(readByte());
      case Tag.SHORT -> Short.valueOf((short) readNumber(Short.BYTES));
      case Tag.CHAR -> Character.valueOf((char) readNumber(Character.BYTES));
      case Tag.INT -> Integer.valueOf((int) readNumber(Integer.BYTES));
      case Tag.LONG -> Long.valueOf(readLong());
      case Tag.FLOAT -> Float.valueOf(Float.intBitsToFloat((int) readNumber(Float.BYTES)));
      case Tag.DOUBLE -> Double.valueOf(Double.longBitsToDouble(readLong()));
      case Tag.BYTES -> {
        int start = takeContent();
        yield Arrays.copyOfRange(data, start, position);
      }
      default -> readString(tag);
    };
  }

  void skipValue() {
    if (hasMore() && (data[position] == Tag.BYTES || isString(data[position]))) {
      position++;
      takeContent();
    } else {
      readValue();
    }
  }

  @Nullable String readString() {
    byte tag = readByte();
    return tag == Tag.NULL ? null : readString(tag);
  }

  private String readString(byte tag) {
    expect(isString(tag), tag);
    int start = takeContent();
    int length = position - start;
    if (tag == Tag.CHARS) {
      return ByteBuffer.wrap(data, start, length).asCharBuffer().toString();
    }
    return new String(
        data,
        start,
        length,
        tag == Tag.LATIN_1 ? StandardCharsets.ISO_8859_1 : StandardCharsets.UTF_8);
  }

  String readName() {
    return readString(readByte());
  }

  void skipString() {
    byte tag = readByte();
    if (tag != Tag.NULL) {
      expect(isString(tag), tag);
      takeContent();
    }
  }

  /** Returns a view of the next byte array, which the caller must not write to. */
  @Nullable ByteBuffer sliceBytes() {
    byte tag = readByte();
    if (tag == Tag.NULL) {
      return null;
    }
    expect(tag == Tag.BYTES, tag);
    int start = takeContent();
    return ByteBuffer.wrap(data, start, position - start).slice();
  }

  private static boolean isString(byte tag) {
    return tag == Tag.LATIN_1 || tag == Tag.UTF_8 || tag == Tag.CHARS;
  }

  private void expect(boolean allowed, byte tag) {
    if (!allowed) {
      throw new UnreadableMessageException(
          "unexpected value type " + tag + " at byte " + (position - 1));
    }
  }

  private long readNumber(int size) {
    long value = 0;
    for (int i = take(size); i < position; i++) {
      value = (value << Byte.SIZE) | (data[i] & 0xFF);
    }
    return value;
  }

  /** Moves past a length and that many bytes, and returns where those start. */
  private int takeContent() {
    long length = 0;
    for (int shift = 0; shift < Integer.SIZE; shift += 7) {
      byte next = readByte();
      length |= (long) (next & 0x7F) << shift;
      if (next >= 0) {
        return take(length);
      }
    }
    throw new UnreadableMessageException("an endless length at byte " + position);
  }

  private int take(long count) {
    if (count > data.length - position) {
      throw new UnreadableMessageException(
          "it ends after " + data.length + " bytes, within a value");
    }
    int start = position;
    position += (int) count;
    return start;
  }
}
