package io.reliablemessaging.internal.policy;

import static io.reliablemessaging.internal.policy.Setting.ACCEPT_TRANSFERS;
import static io.reliablemessaging.internal.policy.Setting.BATCH_SIZE;
import static io.reliablemessaging.internal.policy.Setting.CONCURRENCY;
import static io.reliablemessaging.internal.policy.Setting.DEAD_LETTER_QUEUE;
import static io.reliablemessaging.internal.policy.Setting.DEDUPLICATION_WINDOW;
import static io.reliablemessaging.internal.policy.Setting.DELETION;
import static io.reliablemessaging.internal.policy.Setting.FULL_TIMEOUT;
import static io.reliablemessaging.internal.policy.Setting.JOIN_TRANSACTION;
import static io.reliablemessaging.internal.policy.Setting.KIND;
import static io.reliablemessaging.internal.policy.Setting.MAX_BYTES;
import static io.reliablemessaging.internal.policy.Setting.MAX_DELIVERIES;
import static io.reliablemessaging.internal.policy.Setting.MAX_IN_FLIGHT;
import static io.reliablemessaging.internal.policy.Setting.MAX_MESSAGES;
import static io.reliablemessaging.internal.policy.Setting.ON_EXPIRY;
import static io.reliablemessaging.internal.policy.Setting.PERSISTENT;
import static io.reliablemessaging.internal.policy.Setting.PREFETCH;
import static io.reliablemessaging.internal.policy.Setting.PROCESSING_TIMEOUT;
import static io.reliablemessaging.internal.policy.Setting.RATE_LIMIT;
import static io.reliablemessaging.internal.policy.Setting.REQUIRE_EXACTLY_ONCE;
import static io.reliablemessaging.internal.policy.Setting.RETENTION;
import static io.reliablemessaging.internal.policy.Setting.RETRIEVAL;
import static io.reliablemessaging.internal.policy.Setting.RETRY_DELAY;
import static io.reliablemessaging.internal.policy.Setting.RETRY_MAX_DELAY;
import static io.reliablemessaging.internal.policy.Setting.RETRY_MULTIPLIER;
import static io.reliablemessaging.internal.policy.Setting.TARGET_QUEUE;
import static io.reliablemessaging.internal.policy.Setting.TARGET_SYSTEM;
import static io.reliablemessaging.internal.policy.Setting.TARGET_TOKEN;
import static io.reliablemessaging.internal.policy.Setting.TARGET_URL;
import static io.reliablemessaging.internal.policy.Setting.TIME_TO_LIVE;
import static io.reliablemessaging.internal.policy.Setting.WHEN_FULL;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.WhenFull;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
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

  @SuppressWarnings("unchecked")
  <T> @Nullable T get(Setting<T> setting) {
    if (rules.meaningless().contains(setting)) {
      return null;
    }
    T value = (T) rules.fixed().get(setting);
    if (value == null) {
      value = storedOr(setting, setting.key(), own);
    }
    return value == null && rules.inherits(setting)
        ? storedOr(setting, setting.defaultsKey(), defaults)
        : value;
  }

  private <T> T get(Setting<T> setting, T fallback) {
    return Objects.requireNonNullElse(get(setting), fallback);
  }

  private <T> @Nullable T storedOr(Setting<T> setting, String key, QueueSettings settings) {
    T value = setting.parse(stored.get(key));
    return value != null ? value : setting.in(settings);
  }

  /** The stored settings that this node was given explicitly, in their stored form. */
  Map<String, String> shared() {
    Map<String, String> shared = new TreeMap<>();
    for (Setting<?> setting : Setting.ALL) {
      if (!setting.isStored()) {
        continue;
      }
      Object value = setting.in(own);
      Object inherited = setting.in(defaults);
      if (value != null) {
        shared.put(setting.key(), Setting.text(value));
      } else if (inherited != null && !setting.equals(KIND) && rules.inherits(setting)) {
        shared.put(setting.defaultsKey(), Setting.text(inherited));
      }
    }
    if (kind != QueueKind.LOCAL && kind != QueueKind.SUBSCRIPTION) {
      shared.put(KIND.key(), Setting.text(kind));
    }
    return shared;
  }

  QueuePolicy policy() {
    boolean persistent = get(PERSISTENT, true);
    Deletion deletion =
        get(DELETION, kind == QueueKind.SHARED_SEND ? Deletion.IMMEDIATE : Deletion.DEFERRED);
    String prefetch = get(PREFETCH, "auto");
    Duration timeToLive = get(TIME_TO_LIVE, Duration.ZERO);
    return new QueuePolicy(
        kind,
        persistent,
        get(JOIN_TRANSACTION, true),
        get(REQUIRE_EXACTLY_ONCE, false),
        deletion,
        deletion == Deletion.DEFERRED ? get(RETENTION, Duration.ZERO) : Duration.ZERO,
        get(RETRIEVAL, Retrieval.PARALLEL),
        get(CONCURRENCY),
        prefetch.equalsIgnoreCase("auto") ? null : Integer.valueOf(prefetch),
        get(PROCESSING_TIMEOUT),
        limit(get(MAX_IN_FLIGHT)),
        limit(get(RATE_LIMIT)),
        limit(get(MAX_MESSAGES)),
        maxBytes(persistent),
        get(WHEN_FULL, WhenFull.BLOCK),
        get(FULL_TIMEOUT, Duration.ofSeconds(30)),
        timeToLive.isZero() ? null : timeToLive,
        get(ON_EXPIRY, OnExpiry.DEAD_LETTER),
        kind == QueueKind.DEAD_LETTER ? get(MAX_DELIVERIES) : get(MAX_DELIVERIES, DELIVERY_LIMIT),
        retry(),
        get(DEAD_LETTER_QUEUE, QueueNames.DLQ),
        get(DEDUPLICATION_WINDOW, Duration.ofMinutes(10)),
        get(ACCEPT_TRANSFERS, false),
        get(BATCH_SIZE, 1),
        target());
  }

  private @Nullable Long maxBytes(boolean persistent) {
    DataSize size = get(MAX_BYTES);
    if (size != null && !size.isNegative()) {
      return size.toBytes();
    }
    return persistent ? null : MEMORY_LIMIT.toBytes();
  }

  /** A bound that nobody set gives way to the one that was. */
  private QueuePolicy.Retry retry() {
    Duration delay = get(RETRY_DELAY, Duration.ofSeconds(1));
    Duration usualMax = Duration.ofMinutes(5);
    return new QueuePolicy.Retry(
        delay,
        get(RETRY_MULTIPLIER, 2.0),
        get(RETRY_MAX_DELAY, delay.compareTo(usualMax) > 0 ? delay : usualMax));
  }

  private QueuePolicy.@Nullable Target target() {
    String url = get(TARGET_URL);
    String system = get(TARGET_SYSTEM);
    if ((kind == QueueKind.TRANSFER ? url : system) == null) {
      return null;
    }
    return new QueuePolicy.Target(
        url == null ? null : URI.create(url), get(TARGET_TOKEN), system, get(TARGET_QUEUE, name));
  }

  private static <N extends Number> @Nullable N limit(@Nullable N value) {
    return value == null || value.doubleValue() < 0 ? null : value;
  }
}
