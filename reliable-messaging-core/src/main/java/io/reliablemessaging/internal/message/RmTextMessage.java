package io.reliablemessaging.internal.message;

import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A message whose body is a string. */
public final class RmTextMessage extends RmMessage implements TextMessage {
  private @Nullable String text;
  private @Nullable Decoder stored;

  @Override
  public void setText(@Nullable String text) throws JMSException {
    checkBodyWritable();
    dropBody(0);
    this.text = text;
  }

  /** Sets the text to what {@code content} writes as UTF-8, of which no more than fits is kept. */
  public void writeText(Consumer<OutputStream> content) throws JMSException {
    setText(null);
    LimitedBytes bytes = new LimitedBytes(this);
    content.accept(bytes);
    text = bytes.toString(StandardCharsets.UTF_8);
  }

  @Override
  public @Nullable String getText() throws JMSException {
    checkBodyKept();
    return text();
  }

  private @Nullable String text() {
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
  @Nullable Object body() throws JMSException {
    return getText();
  }

  @Override
  void writeBody(Encoder out) {
    out.writeValue(text());
  }

  @Override
  void adoptBody(Decoder in) {
    stored = in.fork();
    in.skipString();
  }
}
