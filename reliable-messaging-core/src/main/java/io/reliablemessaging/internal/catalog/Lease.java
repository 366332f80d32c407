package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.internal.background.Clock;

/**
 * This node's right to hold messages, which each heartbeat extends. It runs on the node's clock.
 */
public final class Lease {

  private record Term(long owner, long endsNanos, boolean endless) {}

  private final Clock clock;
  private volatile Term term;
  private volatile boolean peers;

  public Lease(Clock clock) {
    this.clock = clock;
    this.term = new Term(0, clock.nanos(), false);
  }

  /** The id under which this node claims. It changes when the node has been judged dead. */
  public long owner() {
    return term.owner;
  }

  public boolean isValid() {
    return term.endless || isValidAt(clock.nanos());
  }

  /** For a caller that has just read the clock. */
  public boolean isValidAt(long nanos) {
    Term current = term;
    return current.endless || current.endsNanos - nanos > 0;
  }

  /** Whether other nodes used the store at the last heartbeat. */
  public boolean hasPeers() {
    return peers;
  }

  public void setPeers(boolean peers) {
    this.peers = peers;
  }

  public void grant(long owner, long endsNanos) {
    term = new Term(owner, endsNanos, false);
  }

  /** For a store that no other process can open. */
  public void grantForEver(long owner) {
    term = new Term(owner, 0, true);
  }
}
