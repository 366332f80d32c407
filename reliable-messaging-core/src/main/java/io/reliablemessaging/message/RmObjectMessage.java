package io.reliablemessaging.message;

import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.ObjectMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A message whose body is a serialised object. Only reading the body deserialises it. */
public final class RmObjectMessage extends RmMessage implements ObjectMessage {
  private final TrustedClasses trusted;
  private @Nullable ByteBuffer serialised;

  public RmObjectMessage(TrustedClasses trusted) {
    this.trusted = trusted;
  }

  @Override
  public void setObject(@Nullable Serializable object) throws JMSException {
    checkBodyWritable();
    serialised = object == null ? null : serialise(object);
  }

  @Override
  public @Nullable Serializable getObject() throws JMSException {
    return serialised == null ? null : GuardedObjectInput.read(serialised, trusted);
  }

  @Override
  public void clearBody() {
    super.clearBody();
    serialised = null;
  }

  @Override
  @Nullable Object body() throws JMSException {
    return getObject();
  }

  @Override
  void writeBody(Encoder out) {
    out.writeBytes(serialised);
  }

  @Override
  void adoptBody(Decoder in) {
    serialised = in.sliceBytes();
  }

  private static ByteBuffer serialise(Serializable object) throws MessageFormatException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(object);
    } catch (IOException e) {
      throw Conversions.malformed(
          "Cannot serialise a " + object.getClass().getTypeName() + ": " + e, e);
    }
    return ByteBuffer.wrap(bytes.toByteArray());
  }
}
