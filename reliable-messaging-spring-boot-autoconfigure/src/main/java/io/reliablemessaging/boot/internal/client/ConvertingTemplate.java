package io.reliablemessaging.boot.internal.client;

import io.reliablemessaging.internal.message.ConvertingReceive;
import jakarta.jms.Destination;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.core.JmsTemplate;

/** A template that converts a message before acknowledging it. Not final, so it can be proxied. */
class ConvertingTemplate extends JmsTemplate {

  @Override
  public @Nullable Object receiveAndConvert() {
    return ConvertingReceive.run(() -> receive(), this::doConvertFromMessage);
  }

  @Override
  public @Nullable Object receiveAndConvert(Destination destination) {
    return ConvertingReceive.run(() -> receive(destination), this::doConvertFromMessage);
  }

  @Override
  public @Nullable Object receiveAndConvert(String destination) {
    return ConvertingReceive.run(() -> receive(destination), this::doConvertFromMessage);
  }

  @Override
  public @Nullable Object receiveSelectedAndConvert(@Nullable String selector) {
    return ConvertingReceive.run(() -> receiveSelected(selector), this::doConvertFromMessage);
  }

  @Override
  public @Nullable Object receiveSelectedAndConvert(
      Destination destination, @Nullable String selector) {
    return ConvertingReceive.run(
        () -> receiveSelected(destination, selector), this::doConvertFromMessage);
  }

  @Override
  public @Nullable Object receiveSelectedAndConvert(String destination, @Nullable String selector) {
    return ConvertingReceive.run(
        () -> receiveSelected(destination, selector), this::doConvertFromMessage);
  }
}
