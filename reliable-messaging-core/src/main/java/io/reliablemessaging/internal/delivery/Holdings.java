package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.store.Claim;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Every message that this node has claimed in one store and not yet let go of. */
public final class Holdings {

  private final Map<Long, Delivery> held = new ConcurrentHashMap<>();
  private final Runnable suspectFinished;

  /** A node holds one crash suspect at a time, so that a crash points at one message. */
  final Semaphore suspectPermit = new Semaphore(1);

  Holdings(Runnable suspectFinished) {
    this.suspectFinished = suspectFinished;
  }

  public boolean isEmpty() {
    return held.isEmpty();
  }

  public boolean holds(long id) {
    return held.containsKey(id);
  }

  /** Takes a message from its consumer, whose acknowledgement then fails. It stays claimed. */
  public void revoke(long id) {
    Delivery delivery = held.get(id);
    if (delivery != null && delivery.beginSettling()) {
      finish(delivery, false);
    }
  }

  Collection<Delivery> all() {
    return held.values();
  }

  /** A claim of a message that is held already replaces its delivery. */
  List<Delivery> add(Feed feed, List<Claim> claims) {
    long now = feed.consumers.clock().nanos();
    List<Delivery> deliveries = new ArrayList<>(claims.size());
    claims.forEach(claim -> deliveries.add(new Delivery(feed, claim, now)));
    deliveries.forEach(delivery -> held.put(delivery.id(), delivery));
    return deliveries;
  }

  /** Lets go of a message. If the store still shows it claimed, recovery returns it. */
  void finish(Delivery delivery, boolean acknowledged) {
    held.remove(delivery.id(), delivery);
    delivery.feed.consumers.followUps().partEnded(delivery.claim.message().labels().fanOut());
    if (delivery.history().isSuspect()) {
      suspectPermit.release();
      suspectFinished.run();
    }
    if (delivery.holdsUpOthers()) {
      delivery.feed.refill.finished(delivery, acknowledged);
    }
  }
}
