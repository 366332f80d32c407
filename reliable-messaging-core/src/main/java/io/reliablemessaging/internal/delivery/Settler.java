package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.Settlement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Ends deliveries. Whoever settles one first takes the right to, with {@link #begin}; the store
 * then gets a {@link Settlement}, in whichever commit it is to share.
 */
public final class Settler {

  private static final Log log = LogFactory.getLog(Settler.class);

  private Settler() {}

  /** Takes the right to settle all of the messages, or none. */
  public static void begin(List<Delivery> deliveries) {
    for (int i = 0; i < deliveries.size(); i++) {
      if (!deliveries.get(i).beginSettling()) {
        deliveries.subList(0, i).forEach(Delivery::cancelSettling);
        throw new ClaimLostException(deliveries.get(i).queue());
      }
    }
  }

  /** The claims to settle for an acknowledgement that its consumer waits for. */
  public static List<Claim> claims(List<Delivery> deliveries) {
    if (!deliveries.isEmpty()) {
      deliveries.get(0).feed.acknowledging(deliveries.size() == 1);
    }
    return claimsOf(deliveries);
  }

  static List<Claim> claimsOf(List<Delivery> deliveries) {
    List<Claim> claims = new ArrayList<>(deliveries.size());
    deliveries.forEach(delivery -> claims.add(delivery.claim));
    return claims;
  }

  /** Must precede the snapshot of a transaction that may acknowledge the messages. */
  public static void prepare(List<Delivery> deliveries) {
    try {
      byFeed(deliveries).forEach((feed, own) -> feed.consumers.store().prepare(claims(own)));
    } catch (RuntimeException e) {
      log.debug("Messages are left for their acknowledgement to prepare", e);
    }
  }

  /**
   * Whether this node may still acknowledge the messages. Those of a deleted queue count as held.
   */
  public static boolean areStillHeld(List<Delivery> deliveries) {
    return deliveries.stream()
        .allMatch(
            one -> {
              Lease lease = one.feed.consumers.lease();
              return lease.isValid()
                  && one.claim.owner() == lease.owner()
                  && (one.queue().isDeleted() || one.feed.consumers.store().holds(one.claim));
            });
  }

  /** Acknowledges in a commit of the provider's own, together with sends. */
  public static void acknowledge(Sender sender, List<Delivery> deliveries, List<Send> sends) {
    sender.store(sends, claims(deliveries));
    deliveries.forEach(Delivery::acknowledged);
  }

  /**
   * Acknowledges messages that the application gets in any case: the write may have committed even
   * if it failed, so it is retried rather than reported. Returns false if the claim was lost.
   */
  public static boolean acknowledgeSeen(Sender sender, List<Delivery> deliveries) {
    try {
      acknowledge(sender, deliveries, List.of());
      return true;
    } catch (RuntimeException | Error e) {
      log.debug("An acknowledgement is left to the background", e);
      acknowledgeInBackground(deliveries);
      return !(e instanceof ClaimLostException);
    }
  }

  public static void acknowledgeInBackground(List<Delivery> deliveries) {
    for (Delivery delivery : deliveries) {
      delivery.feed.acknowledging(false);
      delivery.feed.consumers.background.add(delivery);
    }
  }

  /** Sends back those of the messages that are not being settled already. Never throws. */
  public static void fail(List<Delivery> deliveries, Failure failure) {
    byFeed(deliveries.stream().filter(Delivery::beginSettling).toList())
        .forEach((feed, own) -> fail(feed, own, failure, true));
  }

  /** With {@code mayKeep}, an immediate redelivery stays with this node. */
  static void fail(Feed feed, List<Delivery> deliveries, Failure failure, boolean mayKeep) {
    Consumers consumers = feed.consumers;
    List<Settlement> settlements = new ArrayList<>();
    for (Delivery delivery :
        failure.kind() == Failure.Kind.UNSEEN ? List.<Delivery>of() : deliveries) {
      Outcome outcome =
          RetryRule.outcome(feed.queue, delivery.history(), failure, consumers.store().now());
      settlements.add(new Settlement(List.of(delivery.claim), outcome, false));
    }
    Map<Long, Claim> kept = new HashMap<>();
    (settlements.isEmpty() ? claimsOf(deliveries) : settle(consumers, settlements))
        .forEach(claim -> kept.put(claim.message().id(), claim));
    for (Settlement settlement : settlements) {
      Outcome.Kind kind = settlement.outcome().kind();
      feed.queue.counters().redelivered().add(kind == Outcome.Kind.DEAD_LETTER ? 0 : 1);
      if (kind == Outcome.Kind.RETRY) {
        feed.refill.wake(settlement.outcome().dueAt());
      }
    }
    List<Delivery> again = new ArrayList<>();
    for (Delivery delivery : deliveries) {
      Claim claim = kept.get(delivery.id());
      if (claim == null) {
        consumers.holdings().finish(delivery);
      } else {
        again.add(consumers.holdings().replace(delivery, claim, consumers.clock().nanos()));
      }
    }
    if (!mayKeep || !feed.redeliver(again)) {
      giveBack(feed, again);
    }
  }

  /** Frees unseen messages for any node, but for those that are being settled already. */
  static void giveBack(Feed feed, List<Delivery> deliveries) {
    deliveries.removeIf(delivery -> !delivery.beginSettling());
    if (!deliveries.isEmpty()) {
      Consumers consumers = feed.consumers;
      List<Claim> own = claimsOf(deliveries);
      // Recovery returns what this node claimed under an earlier lease.
      own.removeIf(claim -> claim.owner() != consumers.lease().owner());
      settle(consumers, List.of(new Settlement(own, Outcome.GIVE_BACK, false)));
      deliveries.forEach(consumers.holdings()::finish);
      consumers.stored(feed.queue, 0);
    }
  }

  /**
   * On a failure the messages stay claimed by a node that does not hold them, and are recovered.
   */
  private static List<Claim> settle(Consumers consumers, List<Settlement> settlements) {
    try {
      List<Claim> kept = consumers.store().settle(settlements);
      consumers.returning.clear();
      return kept;
    } catch (RuntimeException | Error e) {
      consumers.returning.raise(e);
      return List.of();
    }
  }

  private static Map<Feed, List<Delivery>> byFeed(List<Delivery> deliveries) {
    Map<Feed, List<Delivery>> feeds = new LinkedHashMap<>(2);
    deliveries.forEach(one -> feeds.computeIfAbsent(one.feed, feed -> new ArrayList<>()).add(one));
    return feeds;
  }
}
