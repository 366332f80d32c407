package io.reliablemessaging.boot.internal.relay;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Return;
import com.rabbitmq.client.ShutdownSignalException;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.transfer.Broker;
import io.reliablemessaging.internal.transfer.Publication;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.rabbit.connection.Connection;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitTemplate;

/**
 * Publishes persistent, mandatory messages to an exchange. It has a channel of its own with
 * confirms and returns, whatever the application's channels have.
 *
 * <p>RabbitMQ may reject a message, as when its queue is full, and take the next. A group therefore
 * has one unconfirmed message at a time.
 */
final class AmqpBroker implements Broker {

  private static final int PERSISTENT = 2;

  /** RabbitMQ refuses a longer expiry. */
  private static final long LONGEST_LIFE_MILLIS = 315_360_000_000L;

  private final ConnectionFactory factory;
  private final Bodies bodies;
  private final String exchange;
  private @Nullable Connection connection;
  private @Nullable Confirming confirming;

  /** The longest body that the broker is known to take. */
  private int largest;

  private AmqpBroker(ConnectionFactory factory, Bodies bodies, String exchange) {
    this.factory = factory;
    this.bodies = bodies;
    this.exchange = exchange;
  }

  static Function<String, Broker> maker(Lookup lookup) {
    ConnectionFactory shared =
        lookup
            .template(
                RabbitTemplate.class,
                ConnectionFactory.class,
                RabbitTemplate::new,
                one -> one.getConnectionFactory() != null)
            .getConnectionFactory();
    // A broker that is short of room blocks a whole connection, so not the one of the consumers.
    ConnectionFactory factory =
        Objects.requireNonNullElse(shared.getPublisherConnectionFactory(), shared);
    var bodies = new Bodies(lookup.beans());
    return exchange -> new AmqpBroker(factory, bodies, exchange);
  }

  @Override
  public void connect() throws IOException {
    if (confirming == null || !confirming.channel.isOpen()) {
      disconnect();
      connection = factory.createConnection();
      Channel channel =
          connection
              .getDelegate()
              .openChannel()
              .orElseThrow(() -> new IOException("The connection has no free channel"));
      confirming = new Confirming(channel);
      channel.confirmSelect();
    }
  }

  @Override
  public void publish(List<Publication> batch) throws Exception {
    Confirming own = Objects.requireNonNull(confirming);
    try {
      for (List<Publication> wave : waves(batch)) {
        for (Publication one : wave) {
          publish(own, one);
        }
        own.await();
      }
    } catch (ShutdownSignalException e) {
      if (e.getReason() instanceof AMQP.Channel.Close close
          && close.getReplyCode() == AMQP.PRECONDITION_FAILED) {
        throw new Refused(close.getReplyText(), e);
      }
      throw e;
    }
  }

  /** The n-th wave has the n-th message of each group, and the first also those with no group. */
  private static List<List<Publication>> waves(List<Publication> batch) {
    List<List<Publication>> waves = new ArrayList<>();
    Map<String, Integer> seen = new HashMap<>();
    for (Publication one : batch) {
      String group = one.group();
      int wave = group == null ? 0 : seen.merge(group, 1, Integer::sum) - 1;
      if (wave == waves.size()) {
        waves.add(new ArrayList<>());
      }
      waves.get(wave).add(one);
    }
    return waves;
  }

  private void publish(Confirming own, Publication one) throws Exception {
    Bodies.Body body = bodies.of(one);
    if (body == null) {
      return;
    }
    byte[] bytes = Objects.requireNonNullElse(Bodies.bytes(body.content()), new byte[0]);
    // Too large a message closes the channel, and its unconfirmed neighbours would be repeated.
    boolean alone = bytes.length > largest;
    if (alone) {
      own.await();
    }
    long number = own.expect(one);
    try {
      String key = Objects.requireNonNullElse(one.routingKey(), "");
      own.channel.basicPublish(exchange, key, true, properties(one, body), bytes);
    } catch (IllegalArgumentException e) {
      // A key or a header is too long, and the client's count of messages is now wrong.
      own.awaitBefore(number);
      throw new Refused(e.toString(), e);
    }
    if (alone) {
      own.await();
      largest = bytes.length;
    }
  }

  private static AMQP.BasicProperties properties(Publication one, Bodies.Body body) {
    RmMessage message = one.message();
    long life = Math.min(one.lifeMillis(), LONGEST_LIFE_MILLIS);
    return new AMQP.BasicProperties.Builder()
        .deliveryMode(PERSISTENT)
        .messageId(one.id())
        .correlationId(message.getJMSCorrelationID())
        .type(message.getJMSType())
        .priority(message.getJMSPriority())
        .timestamp(new Date(message.getJMSTimestamp()))
        .expiration(life == 0 ? null : Long.toString(life))
        .contentType(body.type())
        .contentEncoding(body.content() instanceof String ? "UTF-8" : null)
        .headers(Bodies.headers(one))
        .build();
  }

  @Override
  public void disconnect() {
    Confirming oldChannel = confirming;
    confirming = null;
    try (Connection old = connection) {
      connection = null;
      if (oldChannel != null) {
        oldChannel.channel.abort();
      }
    } catch (IOException | RuntimeException e) {
      LogFactory.getLog(AmqpBroker.class).debug("A channel did not close in order", e);
    }
  }

  /** A channel and its unconfirmed messages, by their numbers. Its monitor guards them. */
  private static final class Confirming {

    final Channel channel;
    private final NavigableMap<Long, Publication> unconfirmed = new TreeMap<>();
    private final Map<String, String> returned = new HashMap<>();
    private long published;
    private boolean rejected;

    Confirming(Channel channel) {
      this.channel = channel;
      channel.addReturnListener(this::returned);
      channel.addConfirmListener(
          (number, upTo) -> answer(number, upTo, true),
          (number, upTo) -> answer(number, upTo, false));
      channel.addShutdownListener(cause -> signal());
    }

    synchronized long expect(Publication one) {
      unconfirmed.put(++published, one);
      return published;
    }

    /** A return comes before the confirmation of its message. */
    private synchronized void returned(Return back) {
      returned.put(
          back.getProperties().getMessageId(),
          "exchange '%s' routes it to no queue (%s)"
              .formatted(back.getExchange(), back.getReplyText()));
    }

    private synchronized void answer(long number, boolean upTo, boolean taken) {
      Map<Long, Publication> answered = unconfirmed.subMap(upTo ? 0 : number, number + 1);
      for (Publication one : answered.values()) {
        String refusal = returned.remove(one.id());
        if (!taken) {
          rejected = true;
        } else if (refusal != null) {
          one.refuse(refusal);
        } else {
          one.confirm();
        }
      }
      answered.clear();
      signal();
    }

    private synchronized void signal() {
      notifyAll();
    }

    void await() throws Exception {
      awaitBefore(Long.MAX_VALUE);
    }

    /** Waits for all answers even after a rejection, so that fewer messages are repeated. */
    synchronized void awaitBefore(long number) throws Exception {
      long end = System.nanoTime() + TIMEOUT.toNanos();
      while (unconfirmed.lowerKey(number) != null) {
        ShutdownSignalException closed = channel.getCloseReason();
        long left = end - System.nanoTime();
        if (closed != null) {
          throw closed;
        } else if (left <= 0) {
          throw new TimeoutException("RabbitMQ does not confirm. Does it have a resource alarm?");
        }
        TimeUnit.NANOSECONDS.timedWait(this, left);
      }
      if (rejected) {
        throw new IOException("RabbitMQ rejects messages. Is a queue at its length limit?");
      }
    }
  }
}
