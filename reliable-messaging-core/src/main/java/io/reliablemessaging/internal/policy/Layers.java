package io.reliablemessaging.internal.policy;

import static java.util.Objects.requireNonNullElse;

import io.reliablemessaging.BrokerType;
import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.OnOutage;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.WhenFull;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * The sources of one queue's settings. In order of precedence: what its kind fixes, its own
 * settings, then the defaults; within each of the last two, what is stored before this node's.
 */
record Layers(
    String name,
    QueueKind kind,
    KindRules rules,
    QueueSettings own,
    QueueSettings defaults,
    Map<String, String> stored) {

  private static final DataSize MEMORY_LIMIT = DataSize.ofMegabytes(64);
  private static final int DELIVERY_LIMIT = 20;

  /** Each setting from the first source that has it, or null if none does. */
  QueueSettings merged() {
    QueueSettings merged = new QueueSettings();
    for (Setting setting : Setting.OF_QUEUE) {
      String key = setting.key();
      Object value = rules.fixed().get(key);
      if (value == null && !rules.meaningless().test(key)) {
        value = storedOr(setting, key, own);
      }
      if (value == null && rules.inherits(key)) {
        value = storedOr(setting, Setting.DEFAULTS + key, defaults);
      }
      setting.set(merged, value);
    }
    return merged;
  }

  private @Nullable Object storedOr(Setting setting, String key, QueueSettings settings) {
    String text = setting.isStored() ? stored.get(key) : null;
    return text != null ? setting.parse(text) : setting.get(settings);
  }

  /** The stored settings that this node was given explicitly, in their stored form. */
  Map<String, String> shared() {
    Map<String, String> shared = new TreeMap<>();
    for (Setting setting : Setting.OF_QUEUE) {
      if (!setting.isStored()) {
        continue;
      }
      String key = setting.key();
      Object value = setting.get(own);
      Object inherited = setting.get(defaults);
      if (value != null) {
        shared.put(key, Setting.text(value));
      } else if (inherited != null && !key.equals("kind") && rules.inherits(key)) {
        shared.put(Setting.DEFAULTS + key, Setting.text(inherited));
      }
    }
    if (kind != QueueKind.LOCAL && kind != QueueKind.SUBSCRIPTION) {
      shared.put("kind", Setting.text(kind));
    }
    return shared;
  }

  /** Fills in the built-in defaults. */
  QueuePolicy policy() {
    QueueSettings given = merged();
    boolean persistent = requireNonNullElse(given.getPersistent(), true);
    Deletion deletion =
        requireNonNullElse(
            given.getDeletion(),
            kind == QueueKind.SHARED_SEND ? Deletion.IMMEDIATE : Deletion.DEFERRED);
    Duration retention = deletion == Deletion.DEFERRED ? given.getRetention() : null;
    String prefetch = requireNonNullElse(given.getPrefetch(), "auto");
    Duration timeToLive = given.getTimeToLive();
    Integer maxDeliveries = given.getMaxDeliveries();
    if (maxDeliveries == null && kind != QueueKind.DEAD_LETTER) {
      maxDeliveries = DELIVERY_LIMIT;
    }
    if (own.getMaxDeliveries() != null) {
      // The queue's own count goes before a time from rm.defaults.
      given.getRetry().setGiveUpAfter(null);
    }
    boolean serial = given.getRetrieval() == Retrieval.SERIAL;
    return new QueuePolicy(
        kind,
        persistent,
        requireNonNullElse(given.getJoinTransaction(), true),
        requireNonNullElse(given.getRequireExactlyOnce(), false),
        deletion,
        requireNonNullElse(retention, Duration.ZERO),
        requireNonNullElse(given.getRetrieval(), Retrieval.PARALLEL),
        given.getConcurrency(),
        prefetch.equalsIgnoreCase("auto") ? null : Integer.valueOf(prefetch),
        given.getProcessingTimeout(),
        limit(given.getMaxInFlight()),
        limit(given.getRateLimit()),
        serial
            ? new QueuePolicy.PerTenant(null, null)
            : new QueuePolicy.PerTenant(
                limit(given.getPerTenant().getMaxInFlight()),
                limit(given.getPerTenant().getRateLimit())),
        limit(given.getMaxMessages()),
        maxBytes(given.getMaxBytes(), persistent),
        requireNonNullElse(given.getWhenFull(), WhenFull.BLOCK),
        requireNonNullElse(given.getFullTimeout(), Duration.ofSeconds(30)),
        Duration.ZERO.equals(timeToLive) ? null : timeToLive,
        requireNonNullElse(given.getOnExpiry(), OnExpiry.DEAD_LETTER),
        maxDeliveries,
        retry(given.getRetry()),
        serial ? OnOutage.FAIL : requireNonNullElse(given.getOnOutage(), OnOutage.FAIL),
        requireNonNullElse(given.getDeadLetterQueue(), QueueNames.DLQ),
        requireNonNullElse(given.getDeduplicationWindow(), Duration.ofMinutes(10)),
        requireNonNullElse(given.getAcceptTransfers(), false),
        requireNonNullElse(given.getBatchSize(), 1),
        target(given.getTarget()),
        relay(given.getTarget()));
  }

  private static @Nullable Long maxBytes(@Nullable DataSize size, boolean persistent) {
    if (size != null && !size.isNegative()) {
      return size.toBytes();
    }
    return persistent ? null : MEMORY_LIMIT.toBytes();
  }

  /** An unset max-delay is never less than the delay. */
  private static QueuePolicy.Retry retry(QueueSettings.Retry given) {
    Duration delay = requireNonNullElse(given.getDelay(), Duration.ofSeconds(1));
    Duration usualMax = Duration.ofMinutes(5);
    Duration giveUpAfter = given.getGiveUpAfter();
    return new QueuePolicy.Retry(
        requireNonNullElse(given.getImmediate(), 2),
        delay,
        requireNonNullElse(given.getMultiplier(), 2.0),
        requireNonNullElse(given.getMaxDelay(), delay.compareTo(usualMax) > 0 ? delay : usualMax),
        requireNonNullElse(given.getJitter(), 0.1),
        Duration.ZERO.equals(giveUpAfter) ? null : giveUpAfter);
  }

  private QueuePolicy.@Nullable Target target(QueueSettings.Target given) {
    String url = given.getUrl();
    if ((kind == QueueKind.TRANSFER ? url : given.getSystem()) == null) {
      return null;
    }
    return new QueuePolicy.Target(
        url == null ? null : URI.create(url),
        given.getToken(),
        given.getSystem(),
        requireNonNullElse(given.getQueue(), name));
  }

  private QueuePolicy.@Nullable Relay relay(QueueSettings.Target given) {
    BrokerType type = given.getType();
    return type == null
        ? null
        : new QueuePolicy.Relay(
            type, requireNonNullElse(given.getDestination(), name), given.getBean());
  }

  private static <N extends Number> @Nullable N limit(@Nullable N value) {
    return value == null || value.doubleValue() < 0 ? null : value;
  }
}
