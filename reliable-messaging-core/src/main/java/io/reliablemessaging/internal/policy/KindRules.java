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
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What one sort of queue permits.
 *
 * @param description the sort, as error messages name it
 * @param fixed settings that can have only this value
 * @param meaningless settings that the sort does not have
 * @param notInherited settings that it may be given, but does not take from rm.defaults
 */
record KindRules(
    String description,
    Map<Setting<?>, Object> fixed,
    Set<Setting<?>> meaningless,
    Set<Setting<?>> notInherited) {

  private static final Set<Setting<?>> TARGET =
      Set.of(TARGET_URL, TARGET_TOKEN, TARGET_SYSTEM, TARGET_QUEUE);

  private static final Map<Setting<?>, Object> ORDINARY =
      Map.of(PERSISTENT, true, ACCEPT_TRANSFERS, false);

  private static final Map<Setting<?>, Object> DELETED_AT_ONCE =
      Map.of(DELETION, Deletion.IMMEDIATE, RETENTION, Duration.ZERO);

  private static final Map<Setting<?>, Object> DISCARDING = Map.of(ON_EXPIRY, OnExpiry.DISCARD);

  private static final KindRules LOCAL = new KindRules("a local queue", Map.of(), TARGET, Set.of());

  /** The stored messages of a non-persistent queue. */
  static final KindRules STORED =
      new KindRules("a local queue", merged(List.of(ORDINARY, DELETED_AT_ONCE)), TARGET, Set.of());

  private static final KindRules NON_PERSISTENT =
      new KindRules(
          "a queue with persistent: false",
          merged(
              List.of(
                  DELETED_AT_ONCE,
                  DISCARDING,
                  Map.of(ACCEPT_TRANSFERS, false, REQUIRE_EXACTLY_ONCE, false))),
          TARGET,
          Set.of());

  private static final KindRules TRANSFER =
      new KindRules(
          "a transfer queue",
          merged(List.of(ORDINARY, Map.of(DELETION, Deletion.DEFERRED))),
          Set.of(
              CONCURRENCY,
              PREFETCH,
              BATCH_SIZE,
              PROCESSING_TIMEOUT,
              REQUIRE_EXACTLY_ONCE,
              MAX_IN_FLIGHT,
              RATE_LIMIT,
              RETRIEVAL,
              MAX_DELIVERIES,
              RETRY_DELAY,
              RETRY_MULTIPLIER,
              DEDUPLICATION_WINDOW),
          Set.of());

  private static final KindRules SHARED_RECEIVE =
      new KindRules(
          "a shared-receive queue", merged(List.of(ORDINARY, DELETED_AT_ONCE)), TARGET, Set.of());

  private static final KindRules SHARED_SEND =
      new KindRules(
          "a shared-send queue",
          ORDINARY,
          allBut(
              Set.of(
                  KIND,
                  PERSISTENT,
                  ACCEPT_TRANSFERS,
                  TARGET_SYSTEM,
                  TARGET_QUEUE,
                  JOIN_TRANSACTION,
                  WHEN_FULL,
                  FULL_TIMEOUT,
                  TIME_TO_LIVE)),
          Set.of());

  private static final KindRules DEAD_LETTER =
      new KindRules(
          "a dead-letter queue",
          ORDINARY,
          TARGET,
          Set.of(
              TIME_TO_LIVE, ON_EXPIRY, MAX_MESSAGES, MAX_BYTES, MAX_DELIVERIES, DEAD_LETTER_QUEUE));

  private static final KindRules SUBSCRIPTION =
      new KindRules("a topic", ORDINARY, TARGET, Set.of());

  /** Temporary queues and non-durable subscriptions, which end with their connection. */
  static final KindRules SHORT_LIVED =
      new KindRules(
          "a temporary destination",
          merged(List.of(ORDINARY, DELETED_AT_ONCE, DISCARDING)),
          TARGET,
          Set.of());

  static KindRules of(QueueKind kind, boolean persistent) {
    return switch (kind) {
      case LOCAL -> persistent ? LOCAL : NON_PERSISTENT;
      case TRANSFER -> TRANSFER;
      case SHARED_RECEIVE -> SHARED_RECEIVE;
      case SHARED_SEND -> SHARED_SEND;
      case DEAD_LETTER -> DEAD_LETTER;
      case SUBSCRIPTION -> SUBSCRIPTION;
      case TEMPORARY -> SHORT_LIVED;
    };
  }

  boolean inherits(Setting<?> setting) {
    return !fixed.containsKey(setting)
        && !meaningless.contains(setting)
        && !notInherited.contains(setting);
  }

  private static Map<Setting<?>, Object> merged(List<Map<Setting<?>, Object>> parts) {
    Map<Setting<?>, Object> all = new HashMap<>();
    parts.forEach(all::putAll);
    return all;
  }

  private static Set<Setting<?>> allBut(Set<Setting<?>> kept) {
    return Setting.ALL.stream()
        .filter(setting -> !kept.contains(setting))
        .collect(Collectors.toSet());
  }
}
