package io.reliablemessaging;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * The settings of one queue, of a topic's subscriptions, or the defaults of both. A null property
 * is unset. A stored setting, such as a limit, ends when the application that gave it starts
 * without it; {@link #NO_LIMIT} overrides a limit that another application or the defaults give.
 */
public final class QueueSettings {

  /** The value of max-in-flight, rate-limit, max-messages or max-bytes that lifts the limit. */
  public static final int NO_LIMIT = -1;

  private @Nullable QueueKind kind;
  private @Nullable Boolean persistent;
  private @Nullable Boolean joinTransaction;
  private @Nullable Boolean requireExactlyOnce;
  private @Nullable Deletion deletion;
  private @Nullable Duration retention;
  private @Nullable Retrieval retrieval;
  private @Nullable String concurrency;
  private @Nullable String prefetch;
  private @Nullable Integer batchSize;
  private @Nullable Duration processingTimeout;
  private @Nullable Integer maxInFlight;
  private @Nullable Double rateLimit;
  private @Nullable Long maxMessages;
  private @Nullable DataSize maxBytes;
  private @Nullable WhenFull whenFull;
  private @Nullable Duration fullTimeout;
  private @Nullable Duration timeToLive;
  private @Nullable OnExpiry onExpiry;
  private @Nullable Integer maxDeliveries;
  private @Nullable String deadLetterQueue;
  private @Nullable Duration deduplicationWindow;
  private @Nullable Boolean acceptTransfers;
  private @Nullable OnOutage onOutage;
  private final PerTenant perTenant = new PerTenant();
  private final Retry retry = new Retry();
  private final Target target = new Target();

  public @Nullable QueueKind getKind() {
    return kind;
  }

  public void setKind(@Nullable QueueKind kind) {
    this.kind = kind;
  }

  public @Nullable Boolean getPersistent() {
    return persistent;
  }

  public void setPersistent(@Nullable Boolean persistent) {
    this.persistent = persistent;
  }

  public @Nullable Boolean getJoinTransaction() {
    return joinTransaction;
  }

  public void setJoinTransaction(@Nullable Boolean joinTransaction) {
    this.joinTransaction = joinTransaction;
  }

  public @Nullable Boolean getRequireExactlyOnce() {
    return requireExactlyOnce;
  }

  public void setRequireExactlyOnce(@Nullable Boolean requireExactlyOnce) {
    this.requireExactlyOnce = requireExactlyOnce;
  }

  public @Nullable Deletion getDeletion() {
    return deletion;
  }

  public void setDeletion(@Nullable Deletion deletion) {
    this.deletion = deletion;
  }

  public @Nullable Duration getRetention() {
    return retention;
  }

  public void setRetention(@Nullable Duration retention) {
    this.retention = retention;
  }

  public @Nullable Retrieval getRetrieval() {
    return retrieval;
  }

  public void setRetrieval(@Nullable Retrieval retrieval) {
    this.retrieval = retrieval;
  }

  public @Nullable String getConcurrency() {
    return concurrency;
  }

  public void setConcurrency(@Nullable String concurrency) {
    this.concurrency = concurrency;
  }

  public @Nullable String getPrefetch() {
    return prefetch;
  }

  public void setPrefetch(@Nullable String prefetch) {
    this.prefetch = prefetch;
  }

  public @Nullable Integer getBatchSize() {
    return batchSize;
  }

  public void setBatchSize(@Nullable Integer batchSize) {
    this.batchSize = batchSize;
  }

  public @Nullable Duration getProcessingTimeout() {
    return processingTimeout;
  }

  public void setProcessingTimeout(@Nullable Duration processingTimeout) {
    this.processingTimeout = processingTimeout;
  }

  public @Nullable Integer getMaxInFlight() {
    return maxInFlight;
  }

  public void setMaxInFlight(@Nullable Integer maxInFlight) {
    this.maxInFlight = maxInFlight;
  }

  public @Nullable Double getRateLimit() {
    return rateLimit;
  }

  public void setRateLimit(@Nullable Double rateLimit) {
    this.rateLimit = rateLimit;
  }

  public @Nullable Long getMaxMessages() {
    return maxMessages;
  }

  public void setMaxMessages(@Nullable Long maxMessages) {
    this.maxMessages = maxMessages;
  }

  public @Nullable DataSize getMaxBytes() {
    return maxBytes;
  }

  public void setMaxBytes(@Nullable DataSize maxBytes) {
    this.maxBytes = maxBytes;
  }

  public @Nullable WhenFull getWhenFull() {
    return whenFull;
  }

  public void setWhenFull(@Nullable WhenFull whenFull) {
    this.whenFull = whenFull;
  }

  public @Nullable Duration getFullTimeout() {
    return fullTimeout;
  }

  public void setFullTimeout(@Nullable Duration fullTimeout) {
    this.fullTimeout = fullTimeout;
  }

  public @Nullable Duration getTimeToLive() {
    return timeToLive;
  }

  public void setTimeToLive(@Nullable Duration timeToLive) {
    this.timeToLive = timeToLive;
  }

  public @Nullable OnExpiry getOnExpiry() {
    return onExpiry;
  }

  public void setOnExpiry(@Nullable OnExpiry onExpiry) {
    this.onExpiry = onExpiry;
  }

  public @Nullable Integer getMaxDeliveries() {
    return maxDeliveries;
  }

  public void setMaxDeliveries(@Nullable Integer maxDeliveries) {
    this.maxDeliveries = maxDeliveries;
  }

  public @Nullable String getDeadLetterQueue() {
    return deadLetterQueue;
  }

  public void setDeadLetterQueue(@Nullable String deadLetterQueue) {
    this.deadLetterQueue = deadLetterQueue;
  }

  public @Nullable Duration getDeduplicationWindow() {
    return deduplicationWindow;
  }

  public void setDeduplicationWindow(@Nullable Duration deduplicationWindow) {
    this.deduplicationWindow = deduplicationWindow;
  }

  public @Nullable Boolean getAcceptTransfers() {
    return acceptTransfers;
  }

  public void setAcceptTransfers(@Nullable Boolean acceptTransfers) {
    this.acceptTransfers = acceptTransfers;
  }

  public @Nullable OnOutage getOnOutage() {
    return onOutage;
  }

  public void setOnOutage(@Nullable OnOutage onOutage) {
    this.onOutage = onOutage;
  }

  public PerTenant getPerTenant() {
    return perTenant;
  }

  public Retry getRetry() {
    return retry;
  }

  public Target getTarget() {
    return target;
  }

  /** The limits that hold for each tenant of the queue, over all nodes. */
  public static final class PerTenant {

    private @Nullable Integer maxInFlight;
    private @Nullable Double rateLimit;

    private PerTenant() {}

    public @Nullable Integer getMaxInFlight() {
      return maxInFlight;
    }

    public void setMaxInFlight(@Nullable Integer maxInFlight) {
      this.maxInFlight = maxInFlight;
    }

    public @Nullable Double getRateLimit() {
      return rateLimit;
    }

    public void setRateLimit(@Nullable Double rateLimit) {
      this.rateLimit = rateLimit;
    }
  }

  /** The back-off between deliveries of a message that keeps failing. */
  public static final class Retry {

    private @Nullable Duration delay;
    private @Nullable Double multiplier;
    private @Nullable Duration maxDelay;
    private @Nullable Integer immediate;
    private @Nullable Double jitter;
    private @Nullable Duration giveUpAfter;

    private Retry() {}

    public @Nullable Integer getImmediate() {
      return immediate;
    }

    public void setImmediate(@Nullable Integer immediate) {
      this.immediate = immediate;
    }

    public @Nullable Double getJitter() {
      return jitter;
    }

    public void setJitter(@Nullable Double jitter) {
      this.jitter = jitter;
    }

    public @Nullable Duration getGiveUpAfter() {
      return giveUpAfter;
    }

    public void setGiveUpAfter(@Nullable Duration giveUpAfter) {
      this.giveUpAfter = giveUpAfter;
    }

    public @Nullable Duration getDelay() {
      return delay;
    }

    public void setDelay(@Nullable Duration delay) {
      this.delay = delay;
    }

    public @Nullable Double getMultiplier() {
      return multiplier;
    }

    public void setMultiplier(@Nullable Double multiplier) {
      this.multiplier = multiplier;
    }

    public @Nullable Duration getMaxDelay() {
      return maxDelay;
    }

    public void setMaxDelay(@Nullable Duration maxDelay) {
      this.maxDelay = maxDelay;
    }
  }

  /** Where a transfer, relay or shared-send queue leads. */
  public static final class Target {

    private @Nullable String url;
    private @Nullable String token;
    private @Nullable String system;
    private @Nullable String queue;
    private @Nullable BrokerType type;
    private @Nullable String destination;
    private @Nullable String bean;

    private Target() {}

    public @Nullable String getUrl() {
      return url;
    }

    public void setUrl(@Nullable String url) {
      this.url = url;
    }

    public @Nullable String getToken() {
      return token;
    }

    public void setToken(@Nullable String token) {
      this.token = token;
    }

    public @Nullable String getSystem() {
      return system;
    }

    public void setSystem(@Nullable String system) {
      this.system = system;
    }

    public @Nullable String getQueue() {
      return queue;
    }

    public void setQueue(@Nullable String queue) {
      this.queue = queue;
    }

    public @Nullable BrokerType getType() {
      return type;
    }

    public void setType(@Nullable BrokerType type) {
      this.type = type;
    }

    public @Nullable String getDestination() {
      return destination;
    }

    public void setDestination(@Nullable String destination) {
      this.destination = destination;
    }

    public @Nullable String getBean() {
      return bean;
    }

    public void setBean(@Nullable String bean) {
      this.bean = bean;
    }
  }
}
