package io.reliablemessaging.internal.policy;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.QueueKind;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Which settings a kind of queue permits, by their keys.
 *
 * @param description the kind, as error messages name it
 * @param fixed settings that can have only this value
 * @param meaningless settings that the kind does not have
 * @param notInherited settings that it may be given, but does not take from rm.defaults
 */
record KindRules(
    String description,
    Map<String, Object> fixed,
    Predicate<String> meaningless,
    Set<String> notInherited) {

  private static final Predicate<String> TARGET = key -> key.startsWith("target.");

  private static final Map<String, Object> ORDINARY =
      Map.of("persistent", true, "accept-transfers", false);

  private static final Map<String, Object> DELETED_AT_ONCE =
      Map.of("deletion", Deletion.IMMEDIATE, "retention", Duration.ZERO);

  private static final Map<String, Object> DISCARDING = Map.of("on-expiry", OnExpiry.DISCARD);

  private static final KindRules LOCAL = local("a local queue", Map.of());

  /** For the messages that a non-persistent queue has in the durable store. */
  static final KindRules STORED = local("a local queue", ORDINARY).fixing(DELETED_AT_ONCE);

  private static final KindRules NON_PERSISTENT =
      local("a queue with persistent: false", DELETED_AT_ONCE)
          .fixing(DISCARDING)
          .fixing(Map.of("accept-transfers", false, "require-exactly-once", false));

  private static final Set<String> OF_CONSUMERS =
      Set.of(
          "concurrency",
          "prefetch",
          "batch-size",
          "processing-timeout",
          "require-exactly-once",
          "max-in-flight",
          "rate-limit",
          "per-tenant.max-in-flight",
          "per-tenant.rate-limit",
          "on-outage",
          "retry.immediate",
          "retry.jitter",
          "retry.give-up-after",
          "retrieval",
          "max-deliveries",
          "retry.delay",
          "retry.multiplier");

  private static final Set<String> OF_BROKER =
      Set.of("target.type", "target.destination", "target.bean");

  private static final KindRules TRANSFER =
      forwarding(
          "a transfer queue", key -> OF_BROKER.contains(key) || key.equals("deduplication-window"));

  private static final KindRules RELAY =
      forwarding("a relay queue", key -> TARGET.test(key) && !OF_BROKER.contains(key));

  private static final KindRules SHARED_RECEIVE =
      local("a shared-receive queue", ORDINARY).fixing(DELETED_AT_ONCE);

  private static final Set<String> OF_SHARED_SEND =
      Set.of(
          "kind",
          "persistent",
          "accept-transfers",
          "target.system",
          "target.queue",
          "join-transaction",
          "when-full",
          "full-timeout",
          "time-to-live");

  private static final KindRules SHARED_SEND =
      new KindRules(
          "a shared-send queue", ORDINARY, key -> !OF_SHARED_SEND.contains(key), Set.of());

  private static final KindRules DEAD_LETTER =
      new KindRules(
          "a dead-letter queue",
          ORDINARY,
          TARGET,
          Set.of(
              "time-to-live",
              "on-expiry",
              "max-messages",
              "max-bytes",
              "max-deliveries",
              "retry.give-up-after",
              "per-tenant.max-in-flight",
              "per-tenant.rate-limit",
              "dead-letter-queue"));

  private static final KindRules SUBSCRIPTION = local("a topic", ORDINARY);

  /** Temporary queues and non-durable subscriptions, which end with their connection. */
  static final KindRules SHORT_LIVED =
      local("a temporary destination", ORDINARY).fixing(DELETED_AT_ONCE).fixing(DISCARDING);

  static KindRules of(QueueKind kind, boolean persistent) {
    return switch (kind) {
      case LOCAL -> persistent ? LOCAL : NON_PERSISTENT;
      case TRANSFER -> TRANSFER;
      case RELAY -> RELAY;
      case SHARED_RECEIVE -> SHARED_RECEIVE;
      case SHARED_SEND -> SHARED_SEND;
      case DEAD_LETTER -> DEAD_LETTER;
      case SUBSCRIPTION -> SUBSCRIPTION;
      case TEMPORARY -> SHORT_LIVED;
    };
  }

  boolean inherits(String key) {
    return !fixed.containsKey(key) && !meaningless.test(key) && !notInherited.contains(key);
  }

  /** A kind whose messages stay in this system, so that it has no target. */
  private static KindRules local(String description, Map<String, Object> fixed) {
    return new KindRules(description, fixed, TARGET, Set.of());
  }

  /** A kind that a forwarder empties, so that it has no consumers. */
  private static KindRules forwarding(String description, Predicate<String> meaningless) {
    return new KindRules(description, ORDINARY, meaningless.or(OF_CONSUMERS::contains), Set.of())
        .fixing(Map.of("deletion", Deletion.DEFERRED));
  }

  private KindRules fixing(Map<String, Object> more) {
    Map<String, Object> all = new HashMap<>(fixed);
    all.putAll(more);
    return new KindRules(description, all, meaningless, notInherited);
  }
}
