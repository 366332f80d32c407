package io.reliablemessaging.internal.message;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MessageEOFException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A message whose body is bytes, laid out as by {@code DataOutput}. A read that fails consumes
 * nothing.
 */
public final class RmBytesMessage extends RmMessage implements BytesMessage {
  /** The body is the bytes before the position while writable, and before the limit after that. */
  private ByteBuffer buffer = ByteBuffer.allocate(0);

  @Override
  public long getBodyLength() throws JMSException {
    checkBodyReadable();
    return buffer.limit();
  }

  @Override
  public boolean readBoolean() throws JMSException {
    return readByte() != 0;
  }

  @Override
  public byte readByte() throws JMSException {
    return readable(Byte.BYTES).get();
  }

  @Override
  public int readUnsignedByte() throws JMSException {
    return Byte.toUnsignedInt(readByte());
  }

  @Override
  public int readUnsignedShort() throws JMSException {
    return Short.toUnsignedInt(readShort());
  }

  @Override
  public short readShort() throws JMSException {
    return readable(Short.BYTES).getShort();
  }

  @Override
  public int readInt() throws JMSException {
    return readable(Integer.BYTES).getInt();
  }

  @Override
  public long readLong() throws JMSException {
    return readable(Long.BYTES).getLong();
  }

  @Override
  public float readFloat() throws JMSException {
    return readable(Float.BYTES).getFloat();
  }

  @Override
  public double readDouble() throws JMSException {
    return readable(Double.BYTES).getDouble();
  }

  @Override
  public char readChar() throws JMSException {
    return readable(Character.BYTES).getChar();
  }

  @Override
  public String readUTF() throws JMSException {
    int start = readable(Short.BYTES).position();
    int length = Short.BYTES + Short.toUnsignedInt(buffer.getShort(start));
    byte[] encoded = new byte[length];
    readable(length).get(start, encoded);
    try {
      String text = new DataInputStream(new ByteArrayInputStream(encoded)).readUTF();
      buffer.position(start + length);
      return text;
    } catch (IOException e) {
      throw Conversions.malformed("The next bytes were not written by writeUTF", e);
    }
  }

  @Override
  public int readBytes(byte[] target) throws JMSException {
    return readBytes(target, target.length);
  }

  @Override
  public int readBytes(byte[] target, int length) throws JMSException {
    checkBodyReadable();
    Objects.checkFromIndexSize(0, length, target.length);
    if (!buffer.hasRemaining()) {
      return -1;
    }
    int count = Math.min(length, buffer.remaining());
    buffer.get(target, 0, count);
    return count;
  }

  @Override
  public void writeBoolean(boolean value) throws JMSException {
    writeByte((byte) (value ? 1 : 0));
  }

  @Override
  public void writeByte(byte value) throws JMSException {
    writable(Byte.BYTES).put(value);
  }

  @Override
  public void writeShort(short value) throws JMSException {
    writable(Short.BYTES).putShort(value);
  }

  @Override
  public void writeInt(int value) throws JMSException {
    writable(Integer.BYTES).putInt(value);
  }

  @Override
  public void writeLong(long value) throws JMSException {
    writable(Long.BYTES).putLong(value);
  }

  @Override
  public void writeFloat(float value) throws JMSException {
    writable(Float.BYTES).putFloat(value);
  }

  @Override
  public void writeDouble(double value) throws JMSException {
    writable(Double.BYTES).putDouble(value);
  }

  @Override
  public void writeChar(char value) throws JMSException {
    writable(Character.BYTES).putChar(value);
  }

  @Override
  public void writeUTF(String value) throws JMSException {
    checkBodyWritable();
    ByteArrayOutputStream encoded = new ByteArrayOutputStream();
    try {
      new DataOutputStream(encoded).writeUTF(value);
    } catch (IOException e) {
      throw Conversions.malformed(
          "writeUTF takes at most 65,535 bytes; use writeBytes for longer text", e);
    }
    writeBytes(encoded.toByteArray());
  }

  @Override
  public void writeBytes(byte[] value) throws JMSException {
    writeBytes(value, 0, value.length);
  }

  @Override
  public void writeBytes(byte[] value, int offset, int length) throws JMSException {
    Objects.checkFromIndexSize(offset, length, value.length);
    if (fits(length)) {
      withRoom(length).put(value, offset, length);
    }
  }

  @Override
  public void writeObject(Object value) throws JMSException {
    Objects.requireNonNull(value, "A BytesMessage cannot hold null");
    if (value instanceof Boolean v) {
      writeBoolean(v);
    } else if (value instanceof Byte v) {
      writeByte(v);
    } else if (value instanceof Short v) {
      writeShort(v);
    } else if (value instanceof Character v) {
      writeChar(v);
    } else if (value instanceof Integer v) {
      writeInt(v);
    } else if (value instanceof Long v) {
      writeLong(v);
    } else if (value instanceof Float v) {
      writeFloat(v);
    } else if (value instanceof Double v) {
      writeDouble(v);
    } else if (value instanceof String v) {
      writeUTF(v);
    } else if (value instanceof byte[] v) {
      writeBytes(v);
    } else {
      throw Conversions.notABodyValue(value);
    }
  }

  @Override
  public void reset() {
    buffer = contents();
    markBodyReadOnly();
  }

  @Override
  public void clearBody() {
    super.clearBody();
    buffer = ByteBuffer.allocate(0);
  }

  @Override
  @SuppressWarnings("rawtypes")
  public boolean isBodyAssignableTo(Class type) {
    return !contents().hasRemaining() || mayBeReadAs(type, buffer);
  }

  @Override
  boolean mayBeReadAs(Class<?> type, Object body) {
    return type == byte[].class || type == Object.class;
  }

  /** {@code Message.getBody} is specified to reset a BytesMessage. */
  @Override
  @Nullable Object body() {
    reset();
    byte[] copy = new byte[buffer.limit()];
    buffer.get(0, copy);
    return copy.length == 0 ? null : copy;
  }

  @Override
  void writeBody(Encoder out) {
    out.writeBytes(contents());
  }

  @Override
  void adoptBody(Decoder in) {
    ByteBuffer bytes = in.sliceBytes();
    if (bytes != null) {
      buffer = bytes;
    }
  }

  private ByteBuffer contents() {
    return buffer.slice(0, isBodyReadOnly() ? buffer.limit() : buffer.position());
  }

  private ByteBuffer readable(int count) throws JMSException {
    checkBodyReadable();
    if (buffer.remaining() < count) {
      throw new MessageEOFException(
          "The read needs " + count + " bytes, but " + buffer.remaining() + " are left");
    }
    return buffer;
  }

  /** False once the body is over the size limit. From then on it is only counted. */
  private boolean fits(int count) throws JMSException {
    checkBodyWritable();
    long size = Math.max(droppedBytes(), buffer.position()) + count;
    if (size > sizeLimit()) {
      dropBody(size);
    }
    return size <= sizeLimit();
  }

  /** Where to put a number: in the body, or in a buffer that is thrown away. */
  private ByteBuffer writable(int count) throws JMSException {
    return fits(count) ? withRoom(count) : ByteBuffer.allocate(count);
  }

  private ByteBuffer withRoom(int count) {
    if (buffer.remaining() < count) {
      int capacity = Math.max(Math.addExact(buffer.position(), count), 2 * buffer.capacity());
      buffer = ByteBuffer.allocate(capacity).put(buffer.flip());
    }
    return buffer;
  }
}
