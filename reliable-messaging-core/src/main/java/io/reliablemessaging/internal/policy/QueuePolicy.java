package io.reliablemessaging.internal.policy;

import io.reliablemessaging.BrokerType;
import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.OnOutage;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.WhenFull;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The effective settings of one queue. A null limit or time means that there is none.
 *
 * @param concurrency null leaves it to the listener container
 * @param prefetch null means auto
 * @param rateLimit messages a second, over all nodes
 * @param target null unless the queue leads elsewhere and this node knows where: a transfer queue's
 *     address and token are not stored, so a node without them can send but not forward
 * @param relay null unless it is a relay queue whose broker this node knows
 */
public record QueuePolicy(
    QueueKind kind,
    boolean persistent,
    boolean joinTransaction,
    boolean requireExactlyOnce,
    Deletion deletion,
    Duration retention,
    Retrieval retrieval,
    @Nullable String concurrency,
    @Nullable Integer prefetch,
    @Nullable Duration processingTimeout,
    @Nullable Integer maxInFlight,
    @Nullable Double rateLimit,
    PerTenant perTenant,
    @Nullable Long maxMessages,
    @Nullable Long maxBytes,
    WhenFull whenFull,
    Duration fullTimeout,
    @Nullable Duration timeToLive,
    OnExpiry onExpiry,
    @Nullable Integer maxDeliveries,
    Retry retry,
    OnOutage onOutage,
    String deadLetterQueue,
    Duration deduplicationWindow,
    boolean acceptTransfers,
    int batchSize,
    @Nullable Target target,
    @Nullable Relay relay) {

  /** Whether its senders' messages wait in it until they are due, however long that takes. */
  public boolean keepsItsMessages() {
    return kind == QueueKind.LOCAL || kind == QueueKind.SHARED_RECEIVE || kind == QueueKind.RELAY;
  }

  /** Whether its messages are for another system. */
  public boolean leadsElsewhere() {
    return forwards() || kind == QueueKind.SHARED_SEND;
  }

  /** Whether a forwarder takes its messages, in the place of consumers. */
  public boolean forwards() {
    return kind == QueueKind.TRANSFER || kind == QueueKind.RELAY;
  }

  /** The limits of each tenant. */
  public record PerTenant(@Nullable Integer maxInFlight, @Nullable Double rateLimit) {

    public boolean limits() {
      return maxInFlight != null || rateLimit != null;
    }
  }

  /**
   * Exponential back-off.
   *
   * @param immediate how many redeliveries come at once
   * @param jitter the share by which a wait may be longer
   */
  public record Retry(
      int immediate,
      Duration delay,
      double multiplier,
      Duration maxDelay,
      double jitter,
      @Nullable Duration giveUpAfter) {

    /** Returns the wait that follows earlier ones which add up to this time. */
    public Duration delayAfter(Duration waited) {
      double millis = delay.toMillis() + Math.max(0, waited.toMillis()) * (multiplier - 1);
      return Duration.ofMillis((long) Math.min(millis, (double) maxDelay.toMillis()));
    }

    /** Returns the wait before the n-th delayed retry, counting from 1. */
    public Duration delay(int n) {
      double millis = delay.toMillis() * Math.pow(multiplier, n - 1.0);
      return Duration.ofMillis((long) Math.min(millis, (double) maxDelay.toMillis()));
    }
  }

  /** Where a relay queue leads. With no bean named, it takes the one that fits the type. */
  public record Relay(BrokerType type, String destination, @Nullable String bean) {}

  /** A transfer queue has a url and a token, a shared-send queue a system. */
  public record Target(
      @Nullable URI url, @Nullable String token, @Nullable String system, String queue) {

    @Override
    public String toString() {
      return queue + " at " + (url != null ? url : system);
    }
  }
}
