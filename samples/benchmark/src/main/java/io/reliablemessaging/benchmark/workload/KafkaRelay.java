package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.benchmark.Unit;
import io.reliablemessaging.testing.KafkaServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;

/** A relay queue, and a Kafka broker in another JVM. The profiles do not slow the broker. */
final class KafkaRelay implements AutoCloseable {
  private static final String TOPIC = "relayed";
  private static final String BARE_TOPIC = "bare";
  private static final int GROUPS = 100;
  private static final int WARM_UP_BACKLOG = 10_000;
  private static final double TARGET_PERCENT = 50;
  private static final double TARGET_MICROS = 10_000;

  private final KafkaServer server =
      KafkaServer.start("-XX:TieredStopAtLevel=4", "-Xms1g", "-Xmx1g");
  private final Map<String, Object> settings = Map.of("bootstrap.servers", server.address());
  private final DefaultKafkaProducerFactory<String, String> producers =
      new DefaultKafkaProducerFactory<>(
          Map.of("bootstrap.servers", server.address(), "acks", "all"),
          new StringSerializer(),
          new StringSerializer());
  private final KafkaTemplate<String, String> template = new KafkaTemplate<>(producers);
  private final KafkaConsumer<String, String> consumer =
      new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
  private final App app;

  private KafkaRelay(Run run) {
    consumer.assign(
        template.partitionsFor(TOPIC).stream()
            .map(partition -> new TopicPartition(TOPIC, partition.partition()))
            .toList());
    consumer.seekToBeginning(List.of());
    app =
        run.app()
            .listeners()
            .bean(template)
            .withQueue("kind=relay", "target.type=kafka", "target.destination=" + TOPIC)
            .start();
  }

  /** Without groups the backlog is stored in bundles, and with them in a row for each message. */
  static void backlog(Run run) throws Exception {
    try (KafkaRelay relay = new KafkaRelay(run)) {
      relay.compare(run, "", number -> null);
      relay.compare(run, " in groups", number -> "g" + number % GROUPS);
    }
  }

  private void compare(Run run, String how, IntFunction<@Nullable String> group) throws Exception {
    int backlog = run.backlog(200_000);
    int sample = Math.min(backlog, WARM_UP_BACKLOG);
    run.warmUpWith(
        () -> {
          bareRate(sample, group);
          relayRate(sample, group);
        });
    double bare = bareRate(backlog, group);
    run.report("bare" + how, Unit.RATE, bare);
    run.reportShare("backlog" + how, relayRate(backlog, group), bare, TARGET_PERCENT);
  }

  private double bareRate(int messages, IntFunction<@Nullable String> group) {
    String body = app.ledger().parkedBody();
    AtomicInteger confirmed = new AtomicInteger();
    long start = System.nanoTime();
    for (int i = 0; i < messages; i++) {
      template.send(BARE_TOPIC, group.apply(i), body).thenRun(confirmed::incrementAndGet);
    }
    template.flush();
    long nanos = System.nanoTime() - start;
    if (confirmed.get() != messages) {
      throw new IllegalStateException("Kafka confirmed " + confirmed + " of " + messages);
    }
    return messages * 1e9 / nanos;
  }

  /** Times from the end of a pause until the broker has all. They are read back after that. */
  private double relayRate(int messages, IntFunction<@Nullable String> group) throws Exception {
    QueueAdmin admin = app.bean(QueueAdmin.class);
    admin.pause(app.queue(), QueueFlow.TRANSFER_OUT);
    int before = app.ledger().sent();
    AtomicInteger number = new AtomicInteger();
    Senders.Factory senders =
        (same, thread) ->
            Senders.batches(
                app,
                app.queue(),
                app.ledger()::nextBody,
                () -> {
                  String name = group.apply(number.getAndIncrement());
                  return name == null ? Map.of() : Map.of(Senders.GROUP_ID, name);
                });
    new Traffic(4, senders).store(app, messages);
    int sent = app.ledger().sent();

    long start = System.nanoTime();
    admin.resume(app.queue(), QueueFlow.TRANSFER_OUT);
    long progressAt = start;
    for (long stored = before; stored < sent; ) {
      Thread.sleep(10);
      long now = stored();
      progressAt = now > stored ? System.nanoTime() : progressAt;
      stored = now;
      if (System.nanoTime() - progressAt > App.PATIENCE.toNanos()) {
        throw new IllegalStateException("Kafka has only " + stored + " of " + sent + " messages");
      }
    }
    Thread reader = read(app.ledger()::deliver);
    app.ledger().await(sent, App.PATIENCE);
    stop(reader);
    return (sent - before) * 1e9 / (progressAt - start);
  }

  private long stored() {
    return consumer.endOffsets(consumer.assignment()).values().stream().mapToLong(n -> n).sum();
  }

  /** From the start of a send, so with its commit, to a consumer of the topic. */
  static void latency(Run run) throws Exception {
    Latency latency = new Latency(run);
    try (KafkaRelay relay = new KafkaRelay(run)) {
      Thread reader = relay.read(new Latency.Timed(relay.app.ledger(), latency)::on);
      try {
        latency.measure(run, relay.app, TARGET_MICROS);
      } finally {
        relay.stop(reader);
      }
    }
  }

  private Thread read(Consumer<String> listener) {
    Thread reader =
        new Thread(
            () -> {
              try {
                while (true) {
                  consumer.poll(Duration.ofSeconds(1)).forEach(one -> listener.accept(one.value()));
                }
              } catch (WakeupException stopped) {
                // That is how it ends.
              }
            },
            "kafka-reader");
    reader.setDaemon(true);
    reader.start();
    return reader;
  }

  private void stop(Thread reader) throws InterruptedException {
    consumer.wakeup();
    reader.join();
  }

  @Override
  public void close() {
    try (server;
        consumer;
        app) {
      producers.destroy();
    }
  }
}
