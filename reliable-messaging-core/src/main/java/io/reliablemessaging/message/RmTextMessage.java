package io.reliablemessaging.message;

import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import org.jspecify.annotations.Nullable;

/** A message whose body is a string. */
public final class RmTextMessage extends RmMessage implements TextMessage {
  private @Nullable String text;
  private @Nullable Decoder stored;

  @Override
  public void setText(@Nullable String text) throws JMSException {
    checkBodyWritable();
    this.text = text;
  }

  @Override
  public @Nullable String getText() {
    Decoder in = stored;
    if (in != null) {
      text = in.fork().readString();
      stored = null;
    }
    return text;
  }

  @Override
  public void clearBody() {
    super.clearBody();
    text = null;
    stored = null;
  }

  @Override
  @Nullable Object body() {
    return getText();
  }

  @Override
  void writeBody(Encoder out) {
    out.writeValue(getText());
  }

  @Override
  void adoptBody(Decoder in) {
    stored = in.fork();
    in.skipString();
  }
}
