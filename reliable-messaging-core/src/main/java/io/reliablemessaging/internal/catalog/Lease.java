package io.reliablemessaging.internal.catalog;

/** This node's right to hold messages, by its own monotonic clock. */
public final class Lease {

  private record Term(long owner, long endsNanos, boolean endless) {}

  private volatile Term term = new Term(0, System.nanoTime(), false);
  private volatile boolean peers;

  /** The id under which this node claims. It changes when the node has been judged dead. */
  public long owner() {
    return term.owner;
  }

  public boolean isValid() {
    return term.endless || isValidAt(System.nanoTime());
  }

  /** Saves reading the clock where a stale answer only costs a hint. */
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
