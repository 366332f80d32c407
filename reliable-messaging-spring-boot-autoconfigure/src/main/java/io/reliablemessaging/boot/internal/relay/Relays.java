package io.reliablemessaging.boot.internal.relay;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.Shards;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.policy.Setting;
import io.reliablemessaging.internal.transfer.Broker;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.SmartLifecycle;

/** Runs the relay queues for as long as the brokers' connection factories run. */
public final class Relays implements SmartLifecycle {

  private final ReliableMessagingConnectionFactory factory;
  private final ReliableMessagingSettings settings;
  private final ListableBeanFactory beans;
  private volatile boolean running;
  private volatile boolean following;
  private volatile Function<QueuePolicy.Relay, @Nullable Broker> brokers = relay -> null;

  public Relays(
      ReliableMessagingConnectionFactory factory,
      ReliableMessagingSettings settings,
      ListableBeanFactory beans) {
    this.factory = factory;
    this.settings = settings;
    this.beans = beans;
  }

  /** Finds and checks each bean now, and connects to nothing. */
  @Override
  public void start() {
    Map<QueuePolicy.Relay, Function<String, Broker>> makers = new HashMap<>();
    var policies = new QueuePolicies(settings);
    // No queue has the empty name, so it stands for every queue that is not declared.
    add(makers, "rm.defaults", policies.resolve("", Map.of()));
    for (String name : settings.getQueues().keySet()) {
      add(makers, Setting.keyOf("rm.queues", name), policies.resolve(name, Map.of()));
    }
    if (!makers.isEmpty()) {
      running = true;
      relayThrough(
          relay ->
              Optional.ofNullable(makers.get(beanOf(relay)))
                  .map(maker -> maker.apply(relay.destination()))
                  .orElse(null));
    }
  }

  private void add(
      Map<QueuePolicy.Relay, Function<String, Broker>> makers, String key, QueuePolicy policy) {
    QueuePolicy.Relay relay = policy.relay();
    if (relay == null) {
      return;
    }
    var lookup = new Lookup(beans, key, relay.bean());
    try {
      makers.put(
          beanOf(relay),
          switch (relay.type()) {
            case KAFKA -> {
              lookup.require(
                  "org.springframework.kafka.core.KafkaTemplate", "spring-boot-starter-kafka");
              yield KafkaBroker.maker(lookup);
            }
            case AMQP -> {
              lookup.require(
                  "org.springframework.amqp.rabbit.core.RabbitTemplate",
                  "spring-boot-starter-rabbitmq, or before Spring Boot 4.2 spring-boot-starter-amqp");
              yield AmqpBroker.maker(lookup);
            }
            case JMS -> JmsBroker.maker(lookup);
          });
    } catch (Lookup.NoBean e) {
      if (!settings.getStore().isTemporary()) {
        throw new ConfigurationException(e.problem, e.cure);
      }
      // A slice test has no broker's beans, and QueueTester shows it what was sent.
      LogFactory.getLog(Relays.class).info(e.problem + " Its messages wait.");
    }
  }

  /** Queues that differ only in their destination share a bean. */
  private static QueuePolicy.Relay beanOf(QueuePolicy.Relay relay) {
    return new QueuePolicy.Relay(relay.type(), "", relay.bean());
  }

  private void relayThrough(Function<QueuePolicy.Relay, @Nullable Broker> brokers) {
    Shards shards = Engines.shardsOf(factory);
    this.brokers = brokers;
    if (following) {
      // Each may wait for its broker's last confirmations.
      shards.engines().stream()
          .map(
              engine ->
                  CompletableFuture.runAsync(
                      () -> relayIn(engine), task -> Scheduler.start("relays", task)))
          .toList()
          .forEach(CompletableFuture::join);
    } else {
      following = true;
      shards.follow(this::relayIn);
    }
  }

  private void relayIn(Engine engine) {
    engine.forwarders().relayThrough(relay -> brokers.apply(relay));
  }

  @Override
  public void stop() {
    running = false;
    relayThrough(relay -> null);
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  /**
   * Stops just before the brokers' connection factories, so that what is sent during a shutdown
   * still goes out.
   */
  @Override
  public int getPhase() {
    return Integer.MIN_VALUE + 1000;
  }
}
