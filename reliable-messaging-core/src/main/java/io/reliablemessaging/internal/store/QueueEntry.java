package io.reliablemessaging.internal.store;

import io.reliablemessaging.OnOutage;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.policy.QueuePolicy;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** One queue as this node knows it. The same object follows the queue through its changes. */
public final class QueueEntry {

  private final QueueCounters counters;
  private final AtomicInteger consumers = new AtomicInteger();
  private volatile QueueDefinition definition;
  private volatile QueuePolicy policy;
  private volatile QueueEntry stored = this;
  private final AtomicLong sightings = new AtomicLong();
  private volatile long storedSighting;

  /** An entry that no catalog holds stays as it is made. */
  public QueueEntry(QueueDefinition definition, QueuePolicy policy) {
    this(definition, policy, new QueueCounters());
  }

  private QueueEntry(QueueDefinition definition, QueuePolicy policy, QueueCounters counters) {
    this.counters = counters;
    this.definition = definition;
    this.policy = policy;
  }

  public void update(QueueDefinition changed, QueuePolicy newPolicy) {
    policy = newPolicy;
    definition = changed;
  }

  public void updateStored(QueuePolicy storedPolicy) {
    if (stored.policy.persistent()) {
      stored.update(definition, storedPolicy);
    } else {
      stored = new QueueEntry(definition, storedPolicy, counters);
    }
  }

  /** The queue as it is for its messages in the durable store, which any queue may have. */
  public QueueEntry stored() {
    return policy.persistent() ? this : stored;
  }

  /** One entry for each store that may hold its messages, in the order of delivery. */
  public List<QueueEntry> inEachStore() {
    QueueEntry first = stored();
    return first.equals(this) ? List.of(this) : List.of(first, this);
  }

  /** Notes whether the durable store has just been seen to hold messages of this queue. */
  public void noteStored(boolean seen) {
    storedSighting = seen ? sightings.incrementAndGet() : 0;
  }

  /** Differs for each time that stored messages were seen, and is 0 if the last look saw none. */
  public long storedSighting() {
    return storedSighting;
  }

  public long id() {
    return definition.id();
  }

  public String name() {
    return definition.name();
  }

  public QueueDefinition definition() {
    return definition;
  }

  public QueuePolicy policy() {
    return policy;
  }

  public QueueCounters counters() {
    return counters;
  }

  /** Those on this node. {@link #stored()} has its own, so that none is counted twice. */
  public AtomicInteger consumers() {
    return consumers;
  }

  public boolean isDeleted() {
    return definition.isDeleted();
  }

  public boolean isPaused(QueueFlow flow) {
    return (definition.paused() & bit(flow)) != 0;
  }

  /** The bits are stored. */
  public static int bit(QueueFlow flow) {
    return switch (flow) {
      case SEND -> 1;
      case RECEIVE -> 2;
      case TRANSFER_OUT -> 4;
      case TRANSFER_IN -> 8;
    };
  }

  public boolean isSerial() {
    return policy.retrieval() == Retrieval.SERIAL;
  }

  /**
   * The others keep the one order of all their messages. A transfer's target reads the property.
   */
  public boolean hasTenants() {
    return !isSerial() && !policy.forwards();
  }

  /** Whether what one node may claim depends on what the others have claimed. */
  public boolean limitsClaims() {
    return isSerial()
        || policy.maxInFlight() != null
        || policy.rateLimit() != null
        || policy.perTenant().limits()
        || outageSince() != 0;
  }

  /** When the outage began that the queue is waiting out, or 0. */
  public long outageSince() {
    return policy.onOutage() == OnOutage.WAIT ? definition.time(QueueDefinition.OUTAGE) : 0;
  }

  @Override
  public String toString() {
    return "'" + name() + "'";
  }
}
