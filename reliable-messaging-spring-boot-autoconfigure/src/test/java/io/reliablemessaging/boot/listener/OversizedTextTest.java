package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.MessageFormatException;
import jakarta.jms.TextMessage;
import org.junit.jupiter.api.Test;
import org.springframework.jms.core.MessagePostProcessor;

class OversizedTextTest {

  record Document(String content) {}

  @Test
  void aPostProcessorCannotTakeAnOversizedPayloadForAnEmptyOne() {
    MessagePostProcessor wrapping =
        message -> {
          TextMessage text = (TextMessage) message;
          text.setText("[" + text.getText() + "]");
          return text;
        };
    try (App app = App.embedded().with("rm.producer.max-message-size=1KB").start()) {
      assertThatThrownBy(
              () -> app.jms.convertAndSend("big", new Document("x".repeat(2000)), wrapping))
          .hasRootCauseInstanceOf(MessageFormatException.class)
          .hasMessageContaining("rm.producer.max-message-size");
    }
  }
}
