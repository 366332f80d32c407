package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;
import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.StreamMessage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message whose body is a sequence of typed values. A read that fails consumes nothing. */
public final class RmStreamMessage extends RmMessage implements StreamMessage {
  private static final int BETWEEN_VALUES = -1;

  private final List<@Nullable Object> values = new ArrayList<>();
  private @Nullable Decoder stored;
  private int next;

  /** How much of the next value, a byte array, {@code readBytes} has handed out. */
  private int bytesRead = BETWEEN_VALUES;

  @Override
  public boolean readBoolean() throws JMSException {
    return advance(Conversions.asBoolean(peekWhole()));
  }

  @Override
  public byte readByte() throws JMSException {
    return advance(Conversions.asByte(peekWhole()));
  }

  @Override
  public short readShort() throws JMSException {
    return advance(Conversions.asShort(peekWhole()));
  }

  @Override
  public int readInt() throws JMSException {
    return advance(Conversions.asInt(peekWhole()));
  }

  @Override
  public long readLong() throws JMSException {
    return advance(Conversions.asLong(peekWhole()));
  }

  @Override
  public float readFloat() throws JMSException {
    return advance(Conversions.asFloat(peekWhole()));
  }

  @Override
  public double readDouble() throws JMSException {
    return advance(Conversions.asDouble(peekWhole()));
  }

  @Override
  public char readChar() throws JMSException {
    return advance(Conversions.asChar(peekWhole()));
  }

  @Override
  public @Nullable String readString() throws JMSException {
    String value = Conversions.asString(peekWhole());
    advance();
    return value;
  }

  @Override
  public @Nullable Object readObject() throws JMSException {
    Object value = Conversions.detached(peekWhole());
    advance();
    return value;
  }

  @Override
  public int readBytes(byte[] buffer) throws JMSException {
    byte[] field = Conversions.asBytes(peek());
    if (field == null || bytesRead == field.length) {
      return advance(-1);
    }
    int offset = Math.max(bytesRead, 0);
    int count = Math.min(buffer.length, field.length - offset);
    System.arraycopy(field, offset, buffer, 0, count);
    bytesRead = offset + count;
    return count < buffer.length ? advance(count) : count;
  }

  @Override
  public void writeBoolean(boolean value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeByte(byte value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeShort(short value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeInt(int value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeLong(long value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeFloat(float value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeDouble(double value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeChar(char value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeString(@Nullable String value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeBytes(byte @Nullable [] value) throws JMSException {
    writeObject(value);
  }

  @Override
  public void writeBytes(byte[] value, int offset, int length) throws JMSException {
    writeObject(Conversions.range(value, offset, length));
  }

  @Override
  public void writeObject(@Nullable Object value) throws JMSException {
    checkBodyWritable();
    values.add(bodyValue(value));
  }

  @Override
  public void reset() {
    markBodyReadOnly();
    next = 0;
    bytesRead = BETWEEN_VALUES;
  }

  @Override
  public void clearBody() {
    super.clearBody();
    values.clear();
    stored = null;
  }

  @Override
  Object body() throws JMSException {
    throw new MessageFormatException(
        "A StreamMessage has no single body; read its values one by one");
  }

  @Override
  void writeBody(Encoder out) {
    values().forEach(out::writeValue);
  }

  @Override
  void adoptBody(Decoder in) {
    stored = in.fork();
    while (in.hasMore()) {
      in.skipValue();
    }
  }

  private List<@Nullable Object> values() {
    if (stored != null) {
      while (stored.hasMore()) {
        values.add(stored.readValue());
      }
      stored = null;
    }
    return values;
  }

  private @Nullable Object peek() throws JMSException {
    checkBodyReadable();
    if (next == values().size()) {
      throw new MessageEOFException("The stream has no more values");
    }
    return values.get(next);
  }

  private @Nullable Object peekWhole() throws JMSException {
    Object value = peek();
    if (bytesRead == BETWEEN_VALUES) {
      return value;
    }
    // A caller whose buffer had the array's exact size has read it all, and may go on.
    if (value instanceof byte[] field && bytesRead == field.length) {
      advance();
      return peek();
    }
    throw new MessageFormatException(
        "A byte[] is partly read; call readBytes until it is finished");
  }

  private <T> T advance(T result) {
    advance();
    return result;
  }

  private void advance() {
    next++;
    bytesRead = BETWEEN_VALUES;
  }
}
