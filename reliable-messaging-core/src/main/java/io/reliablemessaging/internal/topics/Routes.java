package io.reliablemessaging.internal.topics;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.maintenance.Restoration;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Finds the subscriptions that a publish goes to, mostly without asking the store.
 *
 * <p>A publish uses a listing whose reading began less than {@link #FRESH_NANOS} before it did, and
 * a new subscriber waits that long after its commit. So a publish that begins once the subscriber
 * has returned sees it on every node, with no notification and no common clock.
 */
public final class Routes {

  /** Nodes of different releases share a store, so no release may use a listing for longer. */
  private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

  private static final int MAX_TOPICS = 10_000;

  private record Route(
      QueueEntry queue, @Nullable Selector selector, @Nullable String ignoredOrigin) {}

  /** Publishers that arrive while a listing is being read wait for that one read. */
  private record Listing(long changes, long beganNanos, CompletableFuture<List<Route>> routes) {}

  /** No other node uses the store, so a listing does not go stale with time. */
  private final boolean exclusive;

  private final Clock clock;
  private final Catalog catalog;
  private final Restoration restoration;
  private final Map<String, Listing> listings = new ConcurrentHashMap<>();

  /** Counts this node's new subscriptions. A listing from before the last one is stale. */
  private final AtomicLong changes = new AtomicLong();

  /** Subscriptions that every publisher is known to see, so that joining one costs no wait. */
  private final Set<QueueEntry> announced =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  public Routes(Engine engine) {
    this.exclusive = engine.store().messages().isExclusive();
    this.clock = engine.clock();
    this.catalog = engine.catalog();
    this.restoration = engine.restoration();
  }

  /** The queues of the subscriptions that take this message. */
  public List<QueueEntry> match(RmDestination topic, RmMessage message, @Nullable String origin)
      throws JMSException {
    List<Route> routes = routes(topic);
    if (routes.isEmpty()) {
      requireUsable(topic);
    }
    List<QueueEntry> targets = new ArrayList<>(routes.size());
    for (Route route : routes) {
      if (!route.queue.isDeleted()
          && (origin == null || !origin.equals(route.ignoredOrigin))
          && (route.selector == null || route.selector.matches(message))) {
        targets.add(route.queue);
      }
    }
    return targets;
  }

  void requireUsable(RmDestination topic) throws JMSException {
    Engine.call(
        () -> {
          catalog.requireTopic(topic);
          return topic;
        });
  }

  /** Returns once every later publish, on any node, sees this committed subscription. */
  void announce(QueueEntry subscription) {
    if (announced.contains(subscription)) {
      return;
    }
    changes.incrementAndGet();
    if (!exclusive) {
      // The extra millisecond covers clocks that run at slightly different rates.
      long end = clock.nanos() + FRESH_NANOS + TimeUnit.MILLISECONDS.toNanos(1);
      for (long left = FRESH_NANOS; left > 0; left = end - clock.nanos()) {
        LockSupport.parkNanos(left);
      }
    }
    announced.add(subscription);
  }

  private List<Route> routes(RmDestination topic) throws JMSException {
    long began = clock.nanos();
    long seenChanges = changes.get();
    Listing listing = listings.get(topic.name());
    if (listing == null || !isFresh(listing, seenChanges, began)) {
      listing = renew(topic, listing, new Listing(seenChanges, began, new CompletableFuture<>()));
    }
    try {
      return listing.routes.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof StoreException failure
          ? failure.toJmsException()
          : new JMSException("The subscriptions cannot be read: " + e.getMessage(), null, e);
    }
  }

  private boolean isFresh(Listing listing, long seenChanges, long nanos) {
    return listing.changes >= seenChanges
        && (exclusive || nanos - listing.beganNanos < FRESH_NANOS)
        && !listing.routes.isCompletedExceptionally();
  }

  @SuppressWarnings("ReferenceEquality")
  private Listing renew(RmDestination topic, @Nullable Listing stale, Listing own)
      throws InvalidDestinationException {
    topic.checkName();
    if (listings.size() > MAX_TOPICS) {
      listings.clear();
    }
    Listing listing =
        listings.compute(
            topic.name(),
            (name, other) ->
                other != null && isFresh(other, own.changes, own.beganNanos) ? other : own);
    if (listing == own) {
      try {
        own.routes.complete(read(topic.name(), stale));
      } catch (Throwable e) {
        own.routes.completeExceptionally(e);
      }
    }
    return listing;
  }

  private List<Route> read(String topic, @Nullable Listing stale) throws JMSException {
    // A subscription never changes its selector, so each is parsed once.
    Map<Long, Route> known = new HashMap<>();
    if (stale != null) {
      for (Route route : stale.routes.exceptionally(e -> List.of()).getNow(List.of())) {
        known.put(route.queue.id(), route);
      }
    }
    List<Route> routes = new ArrayList<>();
    for (QueueDefinition stored : restoration.subscriptions(topic)) {
      QueueDefinition.Subscription subscription = Objects.requireNonNull(stored.subscription());
      QueueEntry queue = catalog.remember(stored);
      Route route = known.get(stored.id());
      routes.add(
          route != null
              ? route
              : new Route(queue, Selector.parse(subscription.selector()), subscription.noLocal()));
    }
    return routes;
  }
}
