package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.Settlement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Ends deliveries. A consumer, a time-out and a shutdown may race for one, and only the caller that
 * wins {@link #begin} gives the store a {@link Settlement}.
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

  /**
   * The claims for an acknowledgement that its consumer waits for. Tells the feed whether it is of
   * a lone message, since a run of those makes storing messages together a loss.
   */
  public static List<Claim> claimsToAcknowledge(List<Delivery> deliveries) {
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

  /**
   * May commit changes that a transaction must see to acknowledge the messages, so it precedes that
   * transaction's first read.
   */
  public static void prepare(List<Delivery> deliveries) {
    try {
      byFeed(deliveries).forEach((feed, own) -> feed.consumers.store().prepare(claimsOf(own)));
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
    sender.store(sends, claimsToAcknowledge(deliveries));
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
      // By the commit, the failures on both sides of it would have looked like a run.
      delivery.feed.consumers.outages.succeeded(delivery);
      delivery.feed.consumers.background.add(delivery);
    }
  }

  /** Sends back those of the messages that are not being settled already. Never throws. */
  public static void fail(List<Delivery> deliveries, Failure failure) {
    byFeed(deliveries.stream().filter(Delivery::beginSettling).toList())
        .forEach((feed, own) -> fail(feed, own, failure, true));
  }

  /** The caller has begun settling. With {@code mayKeep}, a redelivery stays with this node. */
  static void fail(Feed feed, List<Delivery> deliveries, Failure failure, boolean mayKeep) {
    Holdings holdings = feed.consumers.holdings();
    boolean seen = failure.kind() != Failure.Kind.UNSEEN;
    List<Claim> kept = seen ? record(feed, deliveries, failure) : claimsOf(deliveries);
    List<Delivery> again = holdings.add(feed, kept);
    Set<Long> keptIds = again.stream().map(Delivery::id).collect(Collectors.toSet());
    deliveries.stream()
        .filter(one -> !keptIds.contains(one.id()))
        .forEach(one -> holdings.finish(one, false));
    if (!mayKeep || !feed.redeliver(again)) {
      giveBack(feed, again);
    }
  }

  /** Stores each message's outcome, and returns the claims to hand out again at once. */
  private static List<Claim> record(Feed feed, List<Delivery> deliveries, Failure failure) {
    long now = feed.consumers.store().now();
    List<Settlement> settlements = new ArrayList<>();
    for (Delivery delivery : deliveries) {
      Failure judged = feed.consumers.outages.judge(delivery, failure, now);
      Outcome outcome = RetryRule.outcome(feed.queue, delivery.history(), judged, now);
      settlements.add(new Settlement(List.of(delivery.claim), outcome, false));
      if (outcome.isBlamed()) {
        feed.queue.counters().failed().increment();
      }
    }
    List<Claim> kept = settle(feed, settlements);
    feed.queue.counters().redelivered().add(kept.size());
    return kept;
  }

  /** Makes unseen messages ready again, except those that another thread is settling. */
  static void giveBack(Feed feed, List<Delivery> deliveries) {
    deliveries.removeIf(delivery -> !delivery.beginSettling());
    if (!deliveries.isEmpty()) {
      Consumers consumers = feed.consumers;
      List<Claim> own = claimsOf(deliveries);
      // Recovery returns what this node claimed under an earlier lease.
      own.removeIf(claim -> claim.owner() != consumers.lease().owner());
      settle(feed, List.of(new Settlement(own, Outcome.GIVE_BACK, false)));
      deliveries.forEach(one -> consumers.holdings().finish(one, false));
      consumers.stored(feed.queue, 0);
    }
  }

  /** If the store fails, the messages stay claimed until recovery finds that nobody holds them. */
  private static List<Claim> settle(Feed feed, List<Settlement> settlements) {
    try {
      List<Claim> kept = feed.consumers.store().settle(settlements);
      feed.consumers.returning.clear();
      for (Settlement settlement : settlements) {
        if (settlement.outcome().kind() == Outcome.Kind.RETRY) {
          feed.queue.counters().redelivered().increment();
          feed.refill.wake(settlement.outcome().dueAt());
        }
      }
      return kept;
    } catch (RuntimeException | Error e) {
      feed.consumers.returning.raise(e);
      return List.of();
    }
  }

  private static Map<Feed, List<Delivery>> byFeed(List<Delivery> deliveries) {
    Map<Feed, List<Delivery>> feeds = new LinkedHashMap<>(2);
    deliveries.forEach(one -> feeds.computeIfAbsent(one.feed, feed -> new ArrayList<>()).add(one));
    return feeds;
  }
}
