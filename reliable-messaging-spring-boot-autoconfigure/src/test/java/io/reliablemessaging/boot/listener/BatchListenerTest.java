package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.transaction.annotation.Transactional;

@ParameterizedClass
@MethodSource("io.reliablemessaging.testing.TestStore#databases")
class BatchListenerTest {

  private static App app;

  @Parameter TestStore store;

  record Reading(int value) {}

  private static final List<Integer> SIZES = new CopyOnWriteArrayList<>();
  private static final List<Object> SEEN = new CopyOnWriteArrayList<>();

  static class Listeners {

    @JmsListener(destination = "readings", id = "readings")
    @Transactional
    void store(List<Reading> readings) {
      SIZES.add(readings.size());
      for (Reading reading : readings) {
        if (reading.value() < 0) {
          throw new IllegalArgumentException("negative");
        }
        app.write("reading " + reading.value());
      }
    }

    @JmsListener(destination = "raw")
    void raw(List<TextMessage> messages) throws JMSException {
      for (TextMessage message : messages) {
        SEEN.add(message.getText());
      }
    }

    @JmsListener(destination = "wrapped")
    void wrapped(List<org.springframework.messaging.Message<Integer>> messages) {
      messages.forEach(message -> SEEN.add(message.getPayload()));
    }
  }

  static class Replying {
    @JmsListener(destination = "readings")
    String on(List<String> texts) {
      return "which one?";
    }
  }

  @BeforeParameterizedClassInvocation
  static void start(TestStore store) {
    app =
        new App(Stack.jdbc(store))
            .with("rm.defaults.batch-size=100", "rm.defaults.max-deliveries=1")
            .start(Listeners.class);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (app != null) {
      app.close();
      app = null;
    }
  }

  @BeforeEach
  void reset() {
    SIZES.clear();
    SEEN.clear();
    app.inTransaction(() -> app.jdbc.update("delete from effect"));
  }

  private static void process(Object... backlog) {
    app.container("readings").stop();
    app.sendTogether("readings", backlog);
    app.container("readings").start();
    app.awaitAcknowledged("readings");
  }

  @Test
  void aBacklogArrivesInFullBatches() {
    process(IntStream.range(0, 250).mapToObj(Reading::new).toArray());

    assertThat(SIZES).containsExactly(100, 100, 50);
    assertThat(app.count("select count(distinct name) from effect")).isEqualTo(250);
  }

  @Test
  void aLoneMessageDoesNotWaitForCompany() {
    process(new Reading(1));

    assertThat(SIZES).containsExactly(1);
  }

  @Test
  void onlyTheBadMessageOfAFailedBatchUsesUpAttempts() {
    process(new Reading(1), new Reading(-1), new Reading(2));

    assertThat(SIZES).containsExactly(3, 1, 1, 1);
    assertThat(app.count("select count(*) from effect")).isEqualTo(2);
    assertThat(app.jms.receiveAndConvert("DLQ")).isEqualTo("{\"value\":-1}");
    assertThat(app.unacknowledged("DLQ")).isZero();
  }

  @Test
  void anUnreadableMessageDoesNotTakeItsNeighboursAlong() throws JMSException {
    process(new Reading(1), "not JSON", new Reading(2));

    assertThat(app.count("select count(*) from effect")).isEqualTo(2);
    assertThat(app.jms.receive("DLQ").getStringProperty("JMS_RM_DeadReason"))
        .isEqualTo("unreadable");
  }

  @Test
  void theListCanHoldMessagesOfEitherKind() {
    app.sendTogether("raw", "a", "b");
    app.awaitAcknowledged("raw");
    app.sendTogether("wrapped", "1", "2");
    app.awaitAcknowledged("wrapped");

    assertThat(SEEN).containsExactly("a", "b", 1, 2);
  }

  @Test
  void aBatchListenerThatRepliesIsRefused() {
    App other = App.embedded().with("rm.queues.readings.batch-size=10");

    assertThatThrownBy(() -> other.start(Replying.class))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining("no one reply");
  }
}
