package io.reliablemessaging.catalog;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** This node's right to hold messages, by its own monotonic clock. */
public final class Lease {

  private record Term(long owner, long endsNanos, boolean endless) {}

  private final List<Runnable> whenLost = new CopyOnWriteArrayList<>();
  private volatile Term term = new Term(0, System.nanoTime(), false);
  private volatile boolean peers;

  /** The id under which this node claims. It changes when the node has been judged dead. */
  public long owner() {
    return term.owner;
  }

  public boolean isValid() {
    Term current = term;
    return current.endless || current.endsNanos - System.nanoTime() > 0;
  }

  /** Whether other nodes used the store at the last heartbeat. */
  public boolean hasPeers() {
    return peers;
  }

  public void setPeers(boolean peers) {
    this.peers = peers;
  }

  /** The action runs on the heartbeat's thread once the node has a new id, and must not block. */
  public void whenLost(Runnable action) {
    whenLost.add(action);
  }

  public void grant(long owner, long endsNanos) {
    long before = term.owner;
    term = new Term(owner, endsNanos, false);
    if (before != 0 && before != owner) {
      whenLost.forEach(Runnable::run);
    }
  }

  /** For a store that no other process can open. */
  public void grantForEver(long owner) {
    term = new Term(owner, 0, true);
  }
}
