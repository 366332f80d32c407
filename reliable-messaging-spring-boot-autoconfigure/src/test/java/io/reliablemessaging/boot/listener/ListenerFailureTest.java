package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.engine.SessionWork;
import io.reliablemessaging.listener.DeadLetterException;
import io.reliablemessaging.listener.RetryAfterException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jms.annotation.JmsListener;

/** What each kind of failure costs a message. */
class ListenerFailureTest {

  @AutoClose
  private static final App APP =
      App.embedded()
          .with(
              "rm.defaults.max-deliveries=2",
              "rm.queues.impatient.processing-timeout=300ms",
              "rm.queues.full.max-messages=1",
              "rm.queues.full.when-full=fail")
          .start(Listeners.class);

  private final String text = UUID.randomUUID().toString();

  static class Listeners {

    @Autowired Scripts scripts;

    @JmsListener(destination = "work")
    @JmsListener(destination = "impatient", id = "impatient", concurrency = "2-2")
    void on(TextMessage message) throws Exception {
      scripts.run(message);
    }

    @JmsListener(destination = "numbers")
    void on(int number) {}
  }

  private static Message deadLetter(String reason) throws JMSException {
    Message dead = APP.jms.receive("DLQ");
    assertThat(dead.getStringProperty("JMS_RM_DeadReason")).isEqualTo(reason);
    return dead;
  }

  @Test
  void anOrdinaryExceptionUsesUpAttempts() throws JMSException {
    APP.send(
        "work",
        text,
        delivery -> {
          throw new IllegalStateException("out of stock");
        });

    assertThat(deadLetter("max-deliveries").getStringProperty("JMS_RM_LastError"))
        .contains("IllegalStateException", "out of stock");
    assertThat(APP.scripts.deliveriesOf(text)).containsExactly(1, 2);
  }

  @Test
  void aListenerCanDeadLetterAMessageAtOnce() throws JMSException {
    APP.send(
        "work",
        text,
        delivery -> {
          throw new DeadLetterException("No such customer");
        });

    assertThat(deadLetter("rejected").getStringProperty("JMS_RM_LastError"))
        .contains("No such customer");
    assertThat(APP.scripts.deliveriesOf(text)).containsExactly(1);
  }

  @Test
  void aListenerCanAskForARetryAfterATimeOfItsChoice() {
    List<Long> times = new CopyOnWriteArrayList<>();
    APP.send(
        "work",
        text,
        delivery -> {
          times.add(System.nanoTime());
          if (delivery == 1) {
            throw new RetryAfterException(Duration.ofMillis(400), "The carrier is busy");
          }
        });

    App.until(() -> times.size() == 2);
    assertThat(Duration.ofNanos(times.get(1) - times.get(0))).isGreaterThan(Duration.ofMillis(390));
  }

  @ParameterizedTest
  @ValueSource(strings = {"40001", "40P01"})
  void aSerializationFailureOrDeadlockCostsNoAttempt(String sqlState) {
    APP.send(
        "work",
        text,
        delivery -> {
          if (delivery < 5) {
            throw new IllegalStateException(new SQLException("conflict", sqlState));
          }
        });

    App.until(() -> APP.scripts.deliveriesOf(text).size() == 5);
    assertThat(APP.scripts.deliveriesOf(text)).containsExactly(1, 2, 3, 4, 5);
  }

  @Test
  void aFullQueueDownstreamCostsNoAttempt() {
    APP.jms.convertAndSend("full", "in the way");
    APP.send("work", text, delivery -> APP.jms.convertAndSend("full", "result"));
    App.until(() -> APP.scripts.deliveriesOf(text).size() > 3);

    assertThat(APP.jms.receiveAndConvert("full")).isEqualTo("in the way");
    assertThat(APP.jms.receiveAndConvert("full")).isEqualTo("result");
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aLostClaimDropsTheListenersSendsAndLeavesItsContainerAlone(CapturedOutput log) {
    List<Exception> connectionFailures = new CopyOnWriteArrayList<>();
    APP.container("impatient").setExceptionListener(connectionFailures::add);
    APP.send(
        "impatient",
        text,
        delivery -> {
          APP.jms.convertAndSend("results", "from delivery " + delivery);
          App.until(() -> APP.scripts.deliveriesOf(text).size() == 2);
        });

    assertThat(APP.jms.receiveAndConvert("results")).isEqualTo("from delivery 2");
    App.until(() -> log.getAll().contains(SessionWork.class.getName()));
    assertThat(APP.drain("results")).isEmpty();
    assertThat(connectionFailures).isEmpty();
  }

  @Test
  void aMessageThatDoesNotFitTheParameterIsUnreadable() throws JMSException {
    APP.jms.convertAndSend("numbers", "twelve");
    assertThat(deadLetter("unreadable").getBody(String.class)).isEqualTo("twelve");

    APP.jms.send("numbers", Session::createTextMessage);
    assertThat(deadLetter("unreadable").getStringProperty("JMS_RM_LastError")).contains("no body");
  }

  @Test
  void aConversionThatFailsInsideTheListenerIsAnOrdinaryFailure() throws JMSException {
    record Unwritable(int value) {
      @Override
      public int value() {
        throw new UnsupportedOperationException();
      }
    }
    APP.send("work", text, delivery -> APP.jms.convertAndSend("out", new Unwritable(1)));

    assertThat(deadLetter("max-deliveries").getBody(String.class)).isEqualTo(text);
  }
}
