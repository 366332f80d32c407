package io.reliablemessaging.internal.jms;

import io.micrometer.jakarta9.instrument.jms.JmsInstrumentation;
import io.micrometer.observation.ObservationRegistry;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.Marks;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.sending.NewMessages;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Times;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.connection.JmsResourceHolder;
import org.springframework.jms.support.JmsUtils;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.Assert;
import org.springframework.util.ClassUtils;

/** The {@link QueueClient} of one node. It works through sessions, as a template does. */
public final class RmQueueClient implements QueueClient {

  private static final boolean CAN_OBSERVE =
      ClassUtils.isPresent(
          "io.micrometer.jakarta9.instrument.jms.JmsInstrumentation",
          RmQueueClient.class.getClassLoader());

  private final ConnectionFactory factory;
  private final Connections connections;
  private volatile MessageConverter converter;
  private volatile @Nullable ObservationRegistry registry;

  public RmQueueClient(
      ConnectionFactory factory, Connections connections, MessageConverter converter) {
    this.factory = factory;
    this.connections = connections;
    this.converter = converter;
  }

  /** Gives it what the application's template has. */
  public void configure(MessageConverter newConverter, @Nullable ObservationRegistry newRegistry) {
    converter = newConverter;
    registry = newRegistry;
  }

  public MessageConverter converter() {
    return converter;
  }

  @Override
  public Sending to(String queue) {
    return new ClientSending(this, queue(queue), null);
  }

  static RmDestination queue(@Nullable String name) {
    try {
      return RmDestination.named(name, false);
    } catch (InvalidDestinationException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  @Override
  public long cancel(String queue, String key) {
    return change(queue(queue), key, KeyChange.Kind.CANCEL, 0);
  }

  @Override
  public long reschedule(String queue, String key, Instant dueAt) {
    return change(queue(queue), key, KeyChange.Kind.RESCHEDULE, millisUntil(dueAt));
  }

  private long change(RmDestination name, String key, KeyChange.Kind kind, long delay) {
    Marks.check(ClientSending.text("key", key), false, false);

    return inSession(
        session -> {
          Engine engine = session.engine();
          QueueEntry queue = engine.sendTarget(name);
          NewMessages.requireOwnMessages(queue, Words.of(kind));
          long now = engine.sender().storeOf(queue).now();
          long dueAt = delay == 0 ? now : Times.after(now, delay);
          return session.work.sends(engine).change(KeyChange.of(queue, key, kind, dueAt));
        });
  }

  long now() {
    return connections.shards.clock().millis();
  }

  long millisUntil(Instant time) {
    Assert.notNull(time, "The time is null. Give an Instant.");
    return millis("The time " + time, Duration.between(Instant.ofEpochMilli(now()), time));
  }

  /** Rounds up, so that nothing comes early, and takes a negative time for none. */
  static long millis(String what, Duration time) {
    if (time.compareTo(Duration.ofMillis(Outgoing.MAX_MILLIS)) > 0) {
      throw new IllegalArgumentException(what + " is too far ahead. Stay within 10,000 years.");
    }
    return time.isNegative() ? 0 : time.plusNanos(999_999).toMillis();
  }

  /** Work on a session. */
  interface SessionCall<T> {
    T run(RmSession session) throws JMSException;
  }

  /**
   * Uses the session of the listener or the transaction that runs on this thread, if there is one.
   */
  <T> T inSession(SessionCall<T> call) {
    try {
      if (TransactionSynchronizationManager.getResource(factory) instanceof JmsResourceHolder holder
          && holder.getSession() instanceof RmSession bound) {
        return call.run(bound);
      }
      try (RmConnection connection = connections.openOwn()) {
        return call.run((RmSession) connection.createSession());
      }
    } catch (JMSException e) {
      throw JmsUtils.convertJmsAccessException(e);
    }
  }

  RmMessage convert(Object payload, RmSession session) throws JMSException {
    Assert.notNull(
        payload, "The payload is null. Send an empty string for a message that needs none.");
    RmMessage message =
        RmMessage.from(
            converter.toMessage(payload, session), session.shards().trusted(), session.sizeLimit());
    message.markPropertiesWritable();
    return message;
  }

  /** A producer whose sends are observed, and so carry the trace. */
  MessageProducer producer(RmSession session) throws JMSException {
    ObservationRegistry observations = registry;
    return (CAN_OBSERVE && observations != null
            ? Observing.session(session, observations)
            : session)
        .createProducer(null);
  }

  /** Is loaded only if Micrometer's instrumentation is there. */
  private static final class Observing {

    static Session session(Session session, ObservationRegistry registry) {
      return JmsInstrumentation.instrumentSession(session, registry);
    }
  }
}
