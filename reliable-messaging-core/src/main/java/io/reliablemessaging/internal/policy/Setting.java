package io.reliablemessaging.internal.policy;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.WhenFull;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * One queue setting. Those with a parser are stored with the queue; their keys and {@link #text}
 * are part of the stored format.
 */
record Setting<T>(String key, Getter<T> getter, @Nullable Function<String, T> parser) {

  interface Getter<T> {
    @Nullable T get(QueueSettings settings);
  }

  static final Setting<QueueKind> KIND =
      stored("kind", QueueSettings::getKind, constantOf(QueueKind.class));
  static final Setting<Deletion> DELETION =
      stored("deletion", QueueSettings::getDeletion, constantOf(Deletion.class));
  static final Setting<Duration> RETENTION =
      stored("retention", QueueSettings::getRetention, Duration::parse);
  static final Setting<Retrieval> RETRIEVAL =
      stored("retrieval", QueueSettings::getRetrieval, constantOf(Retrieval.class));
  static final Setting<Integer> MAX_IN_FLIGHT =
      stored("max-in-flight", QueueSettings::getMaxInFlight, Integer::valueOf);
  static final Setting<Double> RATE_LIMIT =
      stored("rate-limit", QueueSettings::getRateLimit, Double::valueOf);
  static final Setting<Long> MAX_MESSAGES =
      stored("max-messages", QueueSettings::getMaxMessages, Long::valueOf);
  static final Setting<DataSize> MAX_BYTES =
      stored("max-bytes", QueueSettings::getMaxBytes, DataSize::parse);
  static final Setting<Duration> TIME_TO_LIVE =
      stored("time-to-live", QueueSettings::getTimeToLive, Duration::parse);
  static final Setting<OnExpiry> ON_EXPIRY =
      stored("on-expiry", QueueSettings::getOnExpiry, constantOf(OnExpiry.class));
  static final Setting<String> DEAD_LETTER_QUEUE =
      stored("dead-letter-queue", QueueSettings::getDeadLetterQueue, text -> text);
  static final Setting<Duration> DEDUPLICATION_WINDOW =
      stored("deduplication-window", QueueSettings::getDeduplicationWindow, Duration::parse);
  static final Setting<Boolean> ACCEPT_TRANSFERS =
      stored("accept-transfers", QueueSettings::getAcceptTransfers, Boolean::valueOf);
  static final Setting<String> TARGET_SYSTEM =
      stored("target.system", settings -> settings.getTarget().getSystem(), text -> text);
  static final Setting<String> TARGET_QUEUE =
      stored("target.queue", settings -> settings.getTarget().getQueue(), text -> text);

  static final Setting<String> TARGET_URL =
      perNode("target.url", settings -> settings.getTarget().getUrl());
  static final Setting<String> TARGET_TOKEN =
      perNode("target.token", settings -> settings.getTarget().getToken());
  static final Setting<Boolean> PERSISTENT = perNode("persistent", QueueSettings::getPersistent);
  static final Setting<Boolean> JOIN_TRANSACTION =
      perNode("join-transaction", QueueSettings::getJoinTransaction);
  static final Setting<Boolean> REQUIRE_EXACTLY_ONCE =
      perNode("require-exactly-once", QueueSettings::getRequireExactlyOnce);
  static final Setting<String> CONCURRENCY = perNode("concurrency", QueueSettings::getConcurrency);
  static final Setting<String> PREFETCH = perNode("prefetch", QueueSettings::getPrefetch);
  static final Setting<Integer> BATCH_SIZE = perNode("batch-size", QueueSettings::getBatchSize);
  static final Setting<Duration> PROCESSING_TIMEOUT =
      perNode("processing-timeout", QueueSettings::getProcessingTimeout);
  static final Setting<WhenFull> WHEN_FULL = perNode("when-full", QueueSettings::getWhenFull);
  static final Setting<Duration> FULL_TIMEOUT =
      perNode("full-timeout", QueueSettings::getFullTimeout);
  static final Setting<Integer> MAX_DELIVERIES =
      perNode("max-deliveries", QueueSettings::getMaxDeliveries);
  static final Setting<Duration> RETRY_DELAY =
      perNode("retry.delay", settings -> settings.getRetry().getDelay());
  static final Setting<Double> RETRY_MULTIPLIER =
      perNode("retry.multiplier", settings -> settings.getRetry().getMultiplier());
  static final Setting<Duration> RETRY_MAX_DELAY =
      perNode("retry.max-delay", settings -> settings.getRetry().getMaxDelay());

  static final List<Setting<?>> ALL =
      List.of(
          KIND,
          DELETION,
          RETENTION,
          RETRIEVAL,
          MAX_IN_FLIGHT,
          RATE_LIMIT,
          MAX_MESSAGES,
          MAX_BYTES,
          TIME_TO_LIVE,
          ON_EXPIRY,
          DEAD_LETTER_QUEUE,
          DEDUPLICATION_WINDOW,
          ACCEPT_TRANSFERS,
          TARGET_SYSTEM,
          TARGET_QUEUE,
          TARGET_URL,
          TARGET_TOKEN,
          PERSISTENT,
          JOIN_TRANSACTION,
          REQUIRE_EXACTLY_ONCE,
          CONCURRENCY,
          PREFETCH,
          BATCH_SIZE,
          PROCESSING_TIMEOUT,
          WHEN_FULL,
          FULL_TIMEOUT,
          MAX_DELIVERIES,
          RETRY_DELAY,
          RETRY_MULTIPLIER,
          RETRY_MAX_DELAY);

  @Nullable T in(QueueSettings settings) {
    return getter.get(settings);
  }

  boolean isStored() {
    return parser != null;
  }

  /** The stored key of a value that came from rm.defaults, which never replaces a queue's own. */
  String defaultsKey() {
    return "defaults." + key;
  }

  @Nullable T parse(@Nullable String text) {
    return text == null || parser == null ? null : parser.apply(text);
  }

  static String text(Object value) {
    return value instanceof Enum<?> constant ? Words.of(constant) : value.toString();
  }

  private static <T> Setting<T> stored(String key, Getter<T> getter, Function<String, T> parser) {
    return new Setting<>(key, getter, parser);
  }

  private static <T> Setting<T> perNode(String key, Getter<T> getter) {
    return new Setting<>(key, getter, null);
  }

  private static <E extends Enum<E>> Function<String, E> constantOf(Class<E> type) {
    return text -> Enum.valueOf(type, text.toUpperCase(Locale.ROOT).replace('-', '_'));
  }
}
