package io.reliablemessaging.internal.policy;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.util.unit.DataSize;

/** Combines a node's validated settings with those stored with each queue. Thread-safe. */
public final class QueuePolicies {

  private static final QueueSettings UNSET = new QueueSettings();

  /** Starts a stored key that stands for a declared schedule, so that it has an owner too. */
  private static final String SCHEDULE = "schedule.";

  /**
   * The node's limits that {@code rm_send} obeys, by their stored keys. Its scripts know the
   * defaults, so only other values are stored.
   */
  private static final Map<String, Function<ReliableMessagingSettings, DataSize>> SEND_LIMITS =
      Map.of(
          "producer.max-message-size", node -> node.getProducer().getMaxMessageSize(),
          "store.max-bytes", node -> node.getStore().getMaxBytes());

  private final ReliableMessagingSettings settings;
  private final Map<String, String> sendLimits = new HashMap<>();
  private final Set<String> deadLetterQueues = new LinkedHashSet<>();
  private final Set<String> declared = new LinkedHashSet<>();
  private final Supplier<QueuePolicy> temporary = SingletonSupplier.of(this::resolveTemporary);

  public QueuePolicies(ReliableMessagingSettings settings) {
    this.settings = settings;
    var unset = new ReliableMessagingSettings();
    SEND_LIMITS.forEach(
        (key, limit) -> {
          if (!limit.apply(settings).equals(limit.apply(unset))) {
            sendLimits.put(key, Setting.text(limit.apply(settings)));
          }
        });
    deadLetterQueues.add(QueueNames.DLQ);
    Stream.concat(
            Stream.of(settings.getDefaults()),
            Stream.concat(
                settings.getQueues().values().stream(), settings.getTopics().values().stream()))
        .map(QueueSettings::getDeadLetterQueue)
        .filter(Objects::nonNull)
        .forEach(deadLetterQueues::add);
    declared.addAll(deadLetterQueues);
    declared.addAll(settings.getQueues().keySet());
  }

  /** The queues that exist from start-up, dead-letter queues first. */
  public Set<String> declared() {
    return Collections.unmodifiableSet(declared);
  }

  /** The settings that this node stores with the queue, by way of {@link Ownership}. */
  public Map<String, String> shared(String queue) {
    Map<String, String> shared = queueLayers(queue, Map.of()).shared();
    shared.putAll(sendLimits);
    settings
        .getSchedules()
        .forEach(
            (name, schedule) -> {
              if (queue.equals(schedule.getQueue())) {
                shared.put(SCHEDULE + URLEncoder.encode(name, StandardCharsets.UTF_8), "declared");
              }
            });
    return shared;
  }

  /** The keys of the schedules that applications have declared among a queue's stored settings. */
  public static Set<String> declaredSchedules(Map<String, String> stored) {
    return stored.keySet().stream()
        .filter(key -> key.startsWith(SCHEDULE))
        .map(key -> URLDecoder.decode(key.substring(SCHEDULE.length()), StandardCharsets.UTF_8))
        .collect(Collectors.toSet());
  }

  /** Whether a queue that the store does not have may be made by its first use. */
  public boolean allowsNewQueue(String queue) {
    return settings.isAutoCreateQueues() || declared.contains(queue);
  }

  public QueuePolicy resolve(String queue, Map<String, String> stored) {
    return queueLayers(queue, stored).policy();
  }

  /** For the messages that a non-persistent queue has in the durable store. */
  public QueuePolicy resolveStored(String queue, Map<String, String> stored) {
    Layers usual = queueLayers(queue, stored);
    return new Layers(queue, usual.kind(), KindRules.STORED, usual.own(), usual.defaults(), stored)
        .policy();
  }

  /** Whether a topic may be used before it has a subscription. */
  public boolean allowsNewTopic(String topic) {
    return settings.isAutoCreateQueues() || settings.getTopics().containsKey(topic);
  }

  /** As {@link #shared}, for each subscription of the topic. */
  public Map<String, String> sharedForTopic(String topic) {
    return topicLayers(topic, true, Map.of()).shared();
  }

  public QueuePolicy resolveSubscription(
      String topic, boolean durable, Map<String, String> stored) {
    return topicLayers(topic, durable, stored).policy();
  }

  public QueuePolicy temporary() {
    return temporary.get();
  }

  private QueuePolicy resolveTemporary() {
    return new Layers(
            "", QueueKind.TEMPORARY, KindRules.SHORT_LIVED, UNSET, settings.getDefaults(), Map.of())
        .policy();
  }

  boolean isNamedForDeadLetters(String queue) {
    return deadLetterQueues.contains(queue);
  }

  Layers queueLayers(String queue, Map<String, String> stored) {
    QueueSettings own = settings.getQueues().getOrDefault(queue, UNSET);
    QueueSettings defaults = settings.getDefaults();
    String storedKind = stored.get("kind");
    QueueKind kind =
        Stream.of(
                storedKind == null ? null : Words.parse(QueueKind.class, "kind", storedKind),
                isNamedForDeadLetters(queue) ? QueueKind.DEAD_LETTER : null,
                own.getKind(),
                defaults.getKind())
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(QueueKind.LOCAL);
    Boolean persistent =
        own.getPersistent() != null ? own.getPersistent() : defaults.getPersistent();
    return new Layers(
        queue, kind, KindRules.of(kind, !Boolean.FALSE.equals(persistent)), own, defaults, stored);
  }

  Layers topicLayers(String topic, boolean durable, Map<String, String> stored) {
    KindRules rules = durable ? KindRules.of(QueueKind.SUBSCRIPTION, true) : KindRules.SHORT_LIVED;
    return new Layers(
        topic,
        QueueKind.SUBSCRIPTION,
        rules,
        settings.getTopics().getOrDefault(topic, UNSET),
        settings.getDefaults(),
        stored);
  }
}
