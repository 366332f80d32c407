package io.reliablemessaging.benchmark.workload;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.TextMessage;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsTemplate;

/** The ways to send. */
final class Senders {
  static final int BATCH_SIZE = 100;
  static final int GROUPS_PER_THREAD = 4;
  static final String GROUP_ID = "JMSXGroupID";
  static final String DELAY = "AMQ_SCHEDULED_DELAY";

  private static final int RESEND_ONE_IN = 10;

  /** What one thread does again and again. */
  interface Sender extends AutoCloseable {
    void send();

    @Override
    default void close() {}
  }

  interface Factory {
    Sender create(App app, int thread);
  }

  /** Sends one message of a batch. */
  interface Sending {
    void send(MessageProducer producer, TextMessage message) throws JMSException;
  }

  private Senders() {}

  static Sender text(App app, int thread) {
    JmsTemplate jms = app.jms();
    return () -> jms.convertAndSend(app.queue(), app.ledger().nextBody());
  }

  static Sender batch(App app, int thread) {
    return batches(app, app.ledger()::nextBody, Map.of());
  }

  /** Neighbours differ in priority, which keeps each message out of a bundle. */
  static Sender batchOfRows(App app, int thread) {
    AtomicInteger sent = new AtomicInteger();
    return commits(
        app,
        app.queue(),
        app.ledger()::nextBody,
        (producer, message) -> {
          int priority = Message.DEFAULT_PRIORITY - sent.getAndIncrement() % 2;
          producer.send(message, DeliveryMode.PERSISTENT, priority, Message.DEFAULT_TIME_TO_LIVE);
        });
  }

  static Sender batches(App app, Supplier<String> bodies, Map<String, Object> properties) {
    return batches(app, app.queue(), bodies, () -> properties);
  }

  static Sender batches(
      App app, String queue, Supplier<String> bodies, Supplier<Map<String, Object>> properties) {
    return commits(
        app,
        queue,
        bodies,
        (producer, message) -> producer.send(withProperties(message, properties.get())));
  }

  static Message withProperties(Message message, Map<String, Object> properties)
      throws JMSException {
    for (Map.Entry<String, Object> property : properties.entrySet()) {
      message.setObjectProperty(property.getKey(), property.getValue());
    }
    return message;
  }

  static Sender commits(App app, String queue, Supplier<String> bodies, Sending sending) {
    JmsTemplate jms = app.transactedJms();
    return () ->
        jms.execute(
            queue,
            (session, producer) -> {
              for (int i = 0; i < BATCH_SIZE; i++) {
                sending.send(producer, session.createTextMessage(bodies.get()));
              }
              session.commit();
              return session;
            });
  }

  static Sender client(App app, int thread) {
    JmsClient client = app.bean(JmsClient.class);
    return () -> client.destination(app.queue()).send(app.ledger().nextBody());
  }

  static Sender context(App app, int thread) {
    JMSContext context = app.connectionFactory().createContext();
    JMSProducer producer = context.createProducer();
    Queue queue = context.createQueue(app.queue());
    return new Sender() {
      @Override
      public void send() {
        producer.send(queue, app.ledger().nextBody());
      }

      @Override
      public void close() {
        context.close();
      }
    };
  }

  static Sender json(App app, int thread) {
    JmsTemplate jms = app.jms();
    return () ->
        jms.convertAndSend(app.queue(), new Listeners.Order(thread, app.ledger().nextBody()));
  }

  static Sender requests(App app, int thread) {
    JmsTemplate jms = app.jms();
    return () -> {
      Message reply =
          jms.sendAndReceive(
              app.queue(), session -> session.createTextMessage(app.ledger().nextBody()));
      try {
        app.ledger().deliver(Objects.requireNonNull(reply, "No reply came").getBody(String.class));
      } catch (JMSException e) {
        throw new IllegalStateException("The reply is not text", e);
      }
    };
  }

  /** Sets a property that follows from the message's number. */
  static Sender withProperty(App app, String name, IntFunction<String> value) {
    JmsTemplate jms = app.jms();
    return () -> {
      String body = app.ledger().nextBody();
      send(jms, app.queue(), body, name, value.apply(Ledger.number(body)));
    };
  }

  static Sender regions(App app, int thread) {
    return withProperty(app, "region", Listeners::region);
  }

  /** No two threads share a group, so each group's numbers rise. */
  static Sender groups(App app, int thread) {
    return withProperty(
        app,
        GROUP_ID,
        number -> Integer.toString(thread * GROUPS_PER_THREAD + number % GROUPS_PER_THREAD));
  }

  /** Half of the threads send in groups, a quarter with a delay, and the rest plainly. */
  static Sender mixed(App app, int thread) {
    return switch (thread % 4) {
      case 0 -> text(app, thread);
      case 1 -> withProperty(app, DELAY, number -> "1");
      default -> groups(app, thread);
    };
  }

  /** Gives each message an id, and sends some twice. */
  static Factory duplicates(String idProperty) {
    return (app, thread) -> {
      JmsTemplate jms = app.jms();
      return () -> {
        String body = app.ledger().nextBody();
        int number = Ledger.number(body);
        for (int copy = number % RESEND_ONE_IN == 0 ? 2 : 1; copy > 0; copy--) {
          send(jms, app.queue(), body, idProperty, Integer.toString(number));
        }
      };
    };
  }

  static void send(JmsTemplate jms, String queue, String body, String property, String value) {
    jms.send(
        queue,
        session -> {
          TextMessage message = session.createTextMessage(body);
          message.setStringProperty(property, value);
          return message;
        });
  }
}
