package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.SenderContext;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.listener.DeadLetterException;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.messaging.support.MessageBuilder;
import org.springframework.transaction.annotation.Transactional;

/** The client as a bean, in transactional methods and in listeners. */
@ParameterizedClass
@MethodSource("stacks")
@Timeout(60)
class QueueClientTest {

  private static final Duration DAY = Duration.ofDays(1);

  private static App app;
  private static QueueClient queues;

  @Parameter Stack stack;

  private final String key = UUID.randomUUID().toString();
  private final String out = "out-" + key;

  record Album(String title) {}

  static class Beans {

    static final List<String> albums = new CopyOnWriteArrayList<>();

    @Autowired Scripts scripts;

    @Transactional
    void transactional(Runnable work) {
      work.run();
    }

    @JmsListener(destination = "plain")
    void plain(TextMessage message) throws Exception {
      scripts.run(message);
    }

    @JmsListener(destination = "required", concurrency = "2-2")
    @Transactional
    void required(TextMessage message) throws Exception {
      scripts.run(message);
    }

    @JmsListener(destination = "asking")
    @SendTo("replies")
    @Transactional
    Object reply(String text) {
      return text.equals("rename")
          ? MessageBuilder.withPayload(text).setHeader("JMS_RM_Key", "its own").build()
          : text;
    }

    @JmsListener(destination = "albums")
    void album(
        Album album, @Header("JMS_RM_Parts") int parts, @Header("JMS_RM_FailedParts") int failed) {
      albums.add("%s: %d of %d failed".formatted(album.title(), failed, parts));
    }
  }

  /** Each database, with both managers. */
  static Stream<Stack> stacks() {
    return Stream.of(
        Stack.jdbc(TestStore.POSTGRESQL),
        new Stack(TestStore.POSTGRESQL, true, true, true, true),
        new Stack(TestStore.MARIADB, true, false, false, false),
        Stack.jdbc(TestStore.H2));
  }

  @BeforeParameterizedClassInvocation
  static void start(Stack stack) {
    app = new App(stack).start(Beans.class);
    queues = app.bean(QueueClient.class);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (app != null) {
      app.close();
      app = null;
    }
  }

  private void writeAndChange() {
    app.write(key);
    assertThat(queues.cancel(out, "cancelled")).isOne();
    assertThat(queues.reschedule(out, "moved", Instant.now().plus(DAY))).isOne();
    queues.to(out).key("replaced").replace().send("new");
  }

  private void sendThree() {
    Stream.of("cancelled", "moved", "replaced").forEach(one -> queues.to(out).key(one).send(one));
  }

  @Test
  void changesCommitWithTheMethodsWrites() {
    sendThree();
    Runnable failing =
        () -> {
          writeAndChange();
          throw new IllegalStateException("rolls back");
        };
    assertThatIllegalStateException()
        .isThrownBy(() -> app.bean(Beans.class).transactional(failing));
    app.bean(Beans.class).transactional(this::writeAndChange);

    assertThat(app.written(key)).isOne();
    assertThat(app.drain(out)).containsExactly("new");
  }

  @Test
  void changesCommitWithAListenersAcknowledgement() {
    sendThree();
    app.scripts.on(
        key,
        delivery -> {
          assertThat(queues.cancel("required", key)).as("its own message").isZero();
          writeAndChange();
          if (delivery == 1) {
            throw new IllegalStateException("rolls back");
          }
        });
    queues.to("required").key(key).send(key);

    app.awaitAcknowledged("required");
    assertThat(app.scripts.deliveriesOf(key)).containsExactly(1, 2);
    assertThat(app.written(key)).isOne();
    assertThat(app.drain(out)).containsExactly("new");
  }

  @Test
  void aListenerWithNoTransactionSendsWithItsSessionAndCancelsWhatThatHolds() {
    app.send(
        "plain",
        key,
        delivery -> {
          queues.to(out).key("a").send("cancelled");
          queues.to(out).sendAll(List.of("attempt " + delivery));
          assertThat(queues.cancel(out, "a")).isOne();
          if (delivery == 1) {
            throw new IllegalStateException("rolls back");
          }
        });

    app.awaitAcknowledged("plain");
    assertThat(app.drain(out)).containsExactly("attempt 2");
  }

  @Test
  void aReplyKeepsTheKeyUnlessItHasItsOwn() {
    queues.to("asking").key(key).replace().send("keep");
    app.awaitAcknowledged("asking");
    queues.to("asking").key(key).replace().send("keep");
    queues.to("asking").key(key).send("rename");
    app.awaitAcknowledged("asking");

    assertThat(queues.cancel("replies", key)).isEqualTo(2);
    assertThat(queues.cancel("replies", "its own")).isOne();
  }

  @Test
  void aFanOutFollowsItsPartsTransactions() {
    app.scripts.on(key, delivery -> app.write(key));
    app.scripts.on(
        "bad",
        delivery -> {
          throw new DeadLetterException("bad");
        });
    app.inTransaction(
        () ->
            queues
                .to("albums")
                .afterAll(parts -> parts.to("required").sendAll(List.of(key, key, "bad", key)))
                .send(new Album(key)));

    App.until(() -> Beans.albums.contains(key + ": 1 of 4 failed"));
    assertThat(app.written(key)).isEqualTo(3);
  }

  @Test
  void everyWayToSendCarriesTheTraceAsTheTemplateDoes() throws JMSException {
    assumeTrue(stack.observed(), "needs a registry");
    ObservationRegistry registry = app.bean(ObservationRegistry.class);
    registry.observationConfig().observationHandler(new Tracing());

    Observation.createNotStarted(key, registry)
        .observe(
            () -> {
              app.jms.convertAndSend(out, "template");
              queues.to(out).send("send");
              queues.to(out).sendAll(List.of("first", "second"));
              queues.to(out).afterAll(parts -> parts.to(out).send("part")).send("all");
            });

    for (int i = 0; i < 6; i++) {
      Message message = app.jms.receive(out);
      assertThat(message.getStringProperty("trace"))
          .as(message.getBody(String.class))
          .isEqualTo(key);
    }
  }

  /** Puts the name of the surrounding observation in each message. */
  private static final class Tracing implements ObservationHandler<SenderContext<Object>> {

    @Override
    public boolean supportsContext(Observation.Context context) {
      return context instanceof SenderContext && context.getParentObservation() != null;
    }

    @Override
    public void onStart(SenderContext<Object> context) {
      String parent = context.getParentObservation().getContextView().getName();
      context.getSetter().set(context.getCarrier(), "trace", parent);
    }
  }
}
