package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.template;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jms.InvalidDestinationException;
import org.springframework.jms.MessageFormatException;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

class BrokerHabitsTest {

  private static final long HOUR = 3_600_000;

  private final ApplicationContextRunner runner =
      Contexts.starter().withPropertyValues("rm.store.temporary=true");

  @Test
  void optionsWildcardsAndListsInNamesAreRefusedWithAdvice() {
    runner.run(
        context -> {
          JmsTemplate jms = template(context);
          assertThatExceptionOfType(InvalidDestinationException.class)
              .isThrownBy(() -> jms.receive("orders?consumer.prefetchSize=1"))
              .withMessageContaining("rm.queues");
          assertThatExceptionOfType(InvalidDestinationException.class)
              .isThrownBy(() -> jms.receive("orders.>"))
              .withMessageContaining("wildcard");
          assertThatExceptionOfType(InvalidDestinationException.class)
              .isThrownBy(() -> jms.convertAndSend("orders,audit", "x"))
              .withMessageContaining("topic");
        });
  }

  @Test
  void delayPropertiesDelayAndOtherSchedulingIsRefused() {
    runner.run(
        context -> {
          JmsTemplate jms = template(context);
          send(jms, "AMQ_SCHEDULED_DELAY", HOUR);
          send(jms, "_AMQ_SCHED_DELIVERY", System.currentTimeMillis() + HOUR);
          assertThatExceptionOfType(MessageFormatException.class)
              .isThrownBy(() -> send(jms, "AMQ_SCHEDULED_REPEAT", 3))
              .withMessageContaining("AMQ_SCHEDULED_REPEAT");
          send(jms, "undelayed", 1);
          assertThat(jms.receiveAndConvert("orders")).isEqualTo("undelayed");
        });
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void listenerOnActiveMqsDeadLetterQueueIsToldAboutOurs(CapturedOutput output) {
    runner
        .withBean(DeadLetters.class)
        .run(context -> assertThat(output).containsPattern("WARN.*ActiveMQ.DLQ.*They go to 'DLQ'"));
  }

  private static void send(JmsTemplate jms, String property, long value) {
    jms.convertAndSend(
        "orders",
        property,
        message -> {
          message.setLongProperty(property, value);
          return message;
        });
  }

  static class DeadLetters {

    @JmsListener(destination = "ActiveMQ.DLQ")
    void on(String text) {}
  }
}
