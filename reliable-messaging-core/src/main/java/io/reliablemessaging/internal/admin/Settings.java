package io.reliablemessaging.internal.admin;

import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.QueueDefinition;
import java.net.URI;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A queue's settings as one would write them. They are listed by hand so that no secret slips in.
 */
final class Settings {

  private final Map<String, Object> values = new LinkedHashMap<>();

  private Settings() {}

  static Map<String, Object> of(
      QueuePolicy policy, QueueDefinition.@Nullable Subscription subscription) {
    Settings settings =
        new Settings()
            .with("kind", policy.kind())
            .with("topic", subscription == null ? null : subscription.topic())
            .with("persistent", policy.persistent())
            .with("join-transaction", policy.joinTransaction())
            .with("require-exactly-once", policy.requireExactlyOnce())
            .with("deletion", policy.deletion())
            .with("retention", policy.retention())
            .with("retrieval", policy.retrieval())
            .with("concurrency", policy.concurrency())
            .with("prefetch", Objects.<Object>requireNonNullElse(policy.prefetch(), "auto"))
            .with("batch-size", policy.batchSize())
            .with("processing-timeout", policy.processingTimeout())
            .with("max-in-flight", policy.maxInFlight())
            .with("rate-limit", policy.rateLimit())
            .with("max-messages", policy.maxMessages())
            .with("max-bytes", policy.maxBytes())
            .with("when-full", policy.whenFull())
            .with("full-timeout", policy.fullTimeout())
            .with("time-to-live", policy.timeToLive())
            .with("on-expiry", policy.onExpiry())
            .with("max-deliveries", policy.maxDeliveries())
            .with("retry.delay", policy.retry().delay())
            .with("retry.multiplier", policy.retry().multiplier())
            .with("retry.max-delay", policy.retry().maxDelay())
            .with("dead-letter-queue", policy.deadLetterQueue())
            .with("deduplication-window", policy.deduplicationWindow())
            .with("accept-transfers", policy.acceptTransfers());
    QueuePolicy.Target target = policy.target();
    if (target != null) {
      URI url = target.url();
      settings
          .with("target.host", url == null ? null : url.getHost())
          .with("target.system", target.system())
          .with("target.queue", target.queue());
    }
    return settings.values;
  }

  private Settings with(String key, @Nullable Object value) {
    if (value instanceof Enum<?> constant) {
      values.put(key, Words.of(constant));
    } else if (value instanceof Duration time) {
      long millis = time.toMillis();
      values.put(key, millis % 1000 == 0 ? time.toSeconds() + "s" : millis + "ms");
    } else if (value != null) {
      values.put(key, value);
    }
    return this;
  }
}
