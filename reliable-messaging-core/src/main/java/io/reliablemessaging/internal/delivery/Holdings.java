package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.store.Bundles;
import io.reliablemessaging.internal.store.RowKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Every row that this node has claimed in one store and not yet let go of. */
public final class Holdings {

  private final Map<Long, Delivery> held = new ConcurrentHashMap<>();
  private final Map<Delivery, Long> deadlines = new ConcurrentHashMap<>();
  private final Semaphore suspect = new Semaphore(1);
  private final Runnable suspectFinished;

  Holdings(Runnable suspectFinished) {
    this.suspectFinished = suspectFinished;
  }

  /** Whether it holds the row's message, or any of a bundle's. */
  public boolean holds(RowKey row) {
    return Bundles.ids(row).anyMatch(held::containsKey);
  }

  /** Takes a message from its consumer, whose acknowledgement then fails. The row stays claimed. */
  public void revoke(long id) {
    Delivery delivery = held.get(id);
    if (delivery != null && delivery.beginSettling()) {
      finish(delivery);
    }
  }

  List<Delivery> all() {
    return List.copyOf(held.values());
  }

  void add(Delivery delivery) {
    held.put(delivery.id(), delivery);
  }

  /** The claim lasts, under a new delivery. */
  void replace(Delivery old, Delivery next) {
    deadlines.remove(old);
    add(next);
  }

  void handedOut(Delivery delivery) {
    Duration timeout = delivery.queue().policy().processingTimeout();
    if (timeout != null) {
      deadlines.put(delivery, System.nanoTime() + timeout.toNanos());
    }
  }

  /** Takes the messages that have outlasted their processing time-out from their consumers. */
  List<Delivery> takeOverdue() {
    long now = System.nanoTime();
    List<Delivery> overdue = new ArrayList<>();
    deadlines.forEach(
        (delivery, deadline) -> {
          if (now - deadline > 0 && delivery.beginSettling()) {
            overdue.add(delivery);
          }
        });
    return overdue;
  }

  /** A node holds one crash suspect at a time, so that a crash points at one message. */
  boolean tryHoldSuspect() {
    return suspect.tryAcquire();
  }

  boolean holdsSuspect() {
    return suspect.availablePermits() == 0;
  }

  void releaseSuspect() {
    suspect.release();
  }

  /** Lets go of a message. If the store still shows it claimed, recovery returns it. */
  void finish(Delivery delivery) {
    if (delivery.hasRow()) {
      held.remove(delivery.id(), delivery);
    }
    if (!deadlines.isEmpty()) {
      deadlines.remove(delivery);
    }
    if (Admission.isSuspect(delivery.row)) {
      releaseSuspect();
      suspectFinished.run();
    }
    if (delivery.holdsUpOthers()) {
      delivery.feed.unblocked(
          delivery.row.groupKey() == 0 ? List.of() : List.of(delivery.row.groupKey()));
    }
  }
}
