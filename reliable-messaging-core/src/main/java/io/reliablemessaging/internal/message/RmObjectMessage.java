package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.ObjectMessage;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A message whose body is a serialized object. Only reading the body deserializes it. */
public final class RmObjectMessage extends RmMessage implements ObjectMessage {
  private final TrustedClasses trusted;
  private @Nullable ByteBuffer serialized;

  public RmObjectMessage(TrustedClasses trusted) {
    this.trusted = trusted;
  }

  @Override
  public void setObject(@Nullable Serializable object) throws JMSException {
    checkBodyWritable();
    dropBody(0);
    serialized = object == null ? null : serialize(object);
  }

  @Override
  public @Nullable Serializable getObject() throws JMSException {
    checkBodyKept();
    return serialized == null ? null : GuardedObjectInput.read(serialized, trusted);
  }

  @Override
  public void clearBody() {
    super.clearBody();
    serialized = null;
  }

  @Override
  @Nullable Object body() throws JMSException {
    return getObject();
  }

  @Override
  void writeBody(Encoder out) {
    out.writeBytes(serialized);
  }

  @Override
  void adoptBody(Decoder in) {
    serialized = in.sliceBytes();
  }

  private ByteBuffer serialize(Serializable object) throws MessageFormatException {
    LimitedBytes bytes = new LimitedBytes(this);
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(object);
    } catch (IOException e) {
      throw Conversions.malformed(
          "Cannot serialize a " + object.getClass().getTypeName() + ": " + e, e);
    }
    return ByteBuffer.wrap(bytes.toByteArray());
  }
}
