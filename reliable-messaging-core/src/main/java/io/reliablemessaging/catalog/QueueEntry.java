package io.reliablemessaging.catalog;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.policy.QueuePolicy;
import io.reliablemessaging.store.QueueRow;

/** One queue as this node knows it. The same object follows the queue through its changes. */
public final class QueueEntry {

  private final QueueCounters counters = new QueueCounters();
  private volatile QueueRow row;
  private volatile QueuePolicy policy;

  /** An entry that no catalog holds stays as it is made. */
  public QueueEntry(QueueRow row, QueuePolicy policy) {
    this.row = row;
    this.policy = policy;
  }

  void update(QueueRow newRow, QueuePolicy newPolicy) {
    policy = newPolicy;
    row = newRow;
  }

  public long id() {
    return row.id();
  }

  public String name() {
    return row.name();
  }

  public QueueRow row() {
    return row;
  }

  public QueuePolicy policy() {
    return policy;
  }

  public QueueCounters counters() {
    return counters;
  }

  public boolean isDeleted() {
    return row.deletedAt() != 0;
  }

  public boolean isPaused(QueueFlow flow) {
    return (row.paused() & bit(flow)) != 0;
  }

  /** The bits are stored. */
  static int bit(QueueFlow flow) {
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

  /** Whether what one node may claim depends on what the others have claimed. */
  public boolean limitsClaims() {
    return isSerial() || policy.maxInFlight() != null || policy.rateLimit() != null;
  }

  @Override
  public String toString() {
    return "'" + name() + "'";
  }
}
