package io.reliablemessaging.boot.internal.relay;

import static org.apache.kafka.clients.producer.ProducerConfig.ACKS_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.BATCH_SIZE_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.BUFFER_MEMORY_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.CLIENT_ID_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.LINGER_MS_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION;
import static org.apache.kafka.clients.producer.ProducerConfig.PARTITIONER_CLASS_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.PARTITIONER_IGNORE_KEYS_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.TRANSACTIONAL_ID_CONFIG;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.transfer.Broker;
import io.reliablemessaging.internal.transfer.Publication;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RoundRobinPartitioner;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.support.JmsHeaderMapper;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.core.ProducerPostProcessor;
import org.springframework.messaging.MessageHeaders;

/**
 * Publishes to a topic, with a producer of its own that has the application's settings.
 *
 * <p>A producer that gives up on a record still sends those behind it, even an idempotent one. This
 * one has a single request in flight and is closed from the failed record's callback, which Kafka
 * runs before it sends more. The application's shared producer could not be treated so.
 */
final class KafkaBroker implements Broker {

  /** With one request in flight, this many bytes for each partition go in a round trip. */
  private static final int BATCH_BYTES = 128 << 10;

  private static final AtomicInteger CLIENTS = new AtomicInteger();

  private final ProducerFactory<String, Object> factory;
  private final Bodies bodies;
  private final String topic;
  private final int number = CLIENTS.incrementAndGet();
  private @Nullable Producer<String, Object> producer;

  private KafkaBroker(ProducerFactory<String, Object> factory, Bodies bodies, String topic) {
    this.factory = factory;
    this.bodies = bodies;
    this.topic = topic;
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  static Function<String, Broker> maker(Lookup lookup) {
    KafkaTemplate template =
        lookup.template(
            KafkaTemplate.class,
            ProducerFactory.class,
            KafkaTemplate::new,
            one -> factoryOf(one) != null);
    ProducerFactory<String, Object> factory = factoryOf(template);
    if (factory == null) {
      throw new Lookup.NoBean(
          lookup.key() + ".target.bean does not show its producer's settings.",
          "Name a DefaultKafkaProducerFactory, or a KafkaTemplate that has one.");
    }
    check(lookup.key(), factory.getConfigurationProperties());
    var bodies = new Bodies(lookup.beans());
    return topic -> new KafkaBroker(factory, bodies, topic);
  }

  /** Null for a routing template or a mock. */
  private static <K, V> @Nullable ProducerFactory<K, V> factoryOf(KafkaTemplate<K, V> template) {
    try {
      ProducerFactory<K, V> factory = template.getProducerFactory();
      return factory == null || factory.getConfigurationProperties().isEmpty() ? null : factory;
    } catch (UnsupportedOperationException e) {
      return null;
    }
  }

  private static void check(String key, Map<String, Object> settings) {
    String other = ", or name a template with other settings in " + key + ".target.bean.";
    String acks = String.valueOf(settings.getOrDefault(ACKS_CONFIG, "all")).strip();
    if (!acks.equalsIgnoreCase("all") && !acks.equals("-1")) {
      throw new ConfigurationException(
          "%s relays through a Kafka producer with acks=%s, which can lose a message that it has confirmed."
              .formatted(key, acks),
          "Set spring.kafka.producer.acks to all" + other);
    }
    boolean ignoresKeys =
        Boolean.parseBoolean(String.valueOf(settings.get(PARTITIONER_IGNORE_KEYS_CONFIG)).strip());
    if (ignoresKeys
        || String.valueOf(settings.get(PARTITIONER_CLASS_CONFIG))
            .contains(RoundRobinPartitioner.class.getName())) {
      throw new ConfigurationException(
          key + " relays through a Kafka producer that would spread a group over partitions.",
          "Remove "
              + (ignoresKeys ? PARTITIONER_IGNORE_KEYS_CONFIG : PARTITIONER_CLASS_CONFIG)
              + other);
    }
  }

  @Override
  public void connect() {
    if (producer == null) {
      producer =
          new KafkaProducer<>(settings(), new StringSerializer(), (to, body) -> Bodies.bytes(body));
      for (ProducerPostProcessor<String, Object> step : factory.getPostProcessors()) {
        producer = step.apply(producer);
      }
      producer.partitionsFor(topic);
    }
  }

  private Map<String, Object> settings() {
    Map<String, Object> settings = new HashMap<>(factory.getConfigurationProperties());
    settings.remove(TRANSACTIONAL_ID_CONFIG);
    settings.put(ACKS_CONFIG, "all");
    settings.put(MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);
    settings.put(LINGER_MS_CONFIG, 0);
    if (!settings.containsKey(BUFFER_MEMORY_CONFIG)) {
      settings.putIfAbsent(BATCH_SIZE_CONFIG, BATCH_BYTES);
    }
    Object client = settings.getOrDefault(CLIENT_ID_CONFIG, "rm");
    settings.put(CLIENT_ID_CONFIG, client + "-relay-" + number);
    return settings;
  }

  @Override
  public void publish(List<Publication> batch) throws Exception {
    var round = new Round(Objects.requireNonNull(producer), batch.size());
    for (Publication one : batch) {
      Bodies.Body body = bodies.of(one);
      if (body == null) {
        round.countDown();
      } else if (!round.send(one, record(one, body))) {
        break;
      }
    }
    try {
      round.await();
    } catch (TimeoutException e) {
      throw new TimeoutException("Kafka does not confirm records of topic '" + topic + "' in time");
    }
  }

  private ProducerRecord<String, Object> record(Publication one, Bodies.Body body) {
    var record = new ProducerRecord<String, Object>(topic, one.routingKey(), body.content());
    Map<String, Object> headers = Bodies.headers(one);
    headers.remove(JmsHeaderMapper.CONTENT_TYPE_PROPERTY);
    headers.put(MessageHeaders.CONTENT_TYPE, body.type());
    headers.compute("rm-correlation-id", (name, old) -> one.message().getJMSCorrelationID());
    headers.compute("rm-type", (name, old) -> one.message().getJMSType());
    headers.forEach((name, value) -> record.headers().add(name, Bodies.bytes(value.toString())));
    return record;
  }

  @Override
  public void disconnect() {
    Producer<String, Object> old = producer;
    producer = null;
    if (old != null) {
      close(old);
    }
  }

  private static void close(Producer<?, ?> producer) {
    try {
      producer.close(Duration.ZERO);
    } catch (RuntimeException e) {
      LogFactory.getLog(KafkaBroker.class).debug("A producer did not close in order", e);
    }
  }

  /** The sends of one batch, which the first failure ends. */
  static final class Round {

    private final CompletableFuture<Boolean> done = new CompletableFuture<>();
    private final Producer<String, Object> producer;
    private final int count;
    private final AtomicInteger open;

    Round(Producer<String, Object> producer, int count) {
      this.producer = producer;
      this.count = count;
      this.open = new AtomicInteger(count);
    }

    /** A record that fails before it is queued has its callback on this thread. */
    boolean send(Publication one, ProducerRecord<String, Object> record) {
      try {
        producer.send(record, (stored, failure) -> answer(one, failure));
      } catch (RuntimeException e) {
        done.completeExceptionally(e);
      }
      return !done.isCompletedExceptionally();
    }

    private void answer(Publication one, @Nullable Exception failure) {
      if (failure == null) {
        one.confirm();
        countDown();
      } else if (failure instanceof RecordTooLargeException) {
        // Kafka splits a batch that is too large, so this record is too large alone.
        one.refuse(failure.toString());
        countDown();
      } else if (done.completeExceptionally(
          isRefusal(failure) ? new Refused(failure.toString(), failure) : failure)) {
        close(producer);
      }
    }

    /**
     * Where the broker names no record, all of a batch fail as invalid. Where it names some, the
     * others fail with a plain KafkaException, and may be the first to.
     */
    private boolean isRefusal(Exception failure) {
      return failure instanceof InvalidRecordException
          || (count > 1 && failure.getClass() == KafkaException.class);
    }

    void await() throws Exception {
      try {
        done.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
      } catch (ExecutionException e) {
        throw e.getCause() instanceof Refused refused ? refused : e;
      }
    }

    void countDown() {
      if (open.decrementAndGet() == 0) {
        done.complete(true);
      }
    }
  }
}
