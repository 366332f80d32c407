package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Doze;
import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.sending.Arrivals;
import io.reliablemessaging.internal.sending.Arrivals.Offer;
import io.reliablemessaging.internal.sending.FollowUps;
import io.reliablemessaging.internal.sending.GroupCommit;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The consuming side of a node on one store: its feeds, and what they share. */
public final class Consumers implements Arrivals {

  private final MessageStore store;
  private final Lease lease;
  final StoredMessages decoder;
  private final Clock clock;
  private final Doze doze;
  private final Pacing polling;
  private final LookBack lookBack;
  private final GroupCommit commits;
  private final Holdings holdings = new Holdings(this::wakeAll);
  final Alarm returning =
      new Alarm(LogFactory.getLog(Settler.class), "Returning messages to their queue");
  private final PeerWakeUps peers;
  private final FollowUps followUps;
  final Outages outages;
  final BackgroundAcknowledgements background;
  final Workers claiming;
  private final Workers watching;

  /** How long a receive with no time-out waits for a failing store. */
  final long timeoutNanos;

  /** By queue id, then by selector text, which is empty for none. Writers hold this monitor. */
  private final Map<Long, Map<String, Feed>> feeds = new ConcurrentHashMap<>();

  private final Map<Long, LongConsumer> watchers = new ConcurrentHashMap<>();
  volatile boolean closed;

  public Consumers(
      MessageStore store,
      NodeStore nodes,
      Lease lease,
      StoredMessages decoder,
      ReliableMessagingSettings settings,
      Scheduler scheduler) {
    this.store = store;
    this.lease = lease;
    this.decoder = decoder;
    this.clock = scheduler.clock();
    this.doze = scheduler.doze();
    this.claiming = scheduler.workers("claim", Tuning.CLAIM_THREADS);
    this.watching = scheduler.workers("poll", 2);
    this.timeoutNanos = settings.getStore().getStatementTimeout().toNanos();
    this.polling = Pacing.stretching(settings.getStore().getPollInterval());
    this.lookBack = new LookBack(polling.usualLimit());
    this.peers = new PeerWakeUps(this, nodes);
    this.followUps = new FollowUps(store, this, decoder.catalog(), scheduler);
    this.outages = new Outages(this, decoder.catalog());
    this.commits = new GroupCommit(store, lease, this, settings, clock);
    this.background = new BackgroundAcknowledgements(commits::writeInBackground, scheduler);
    watching.repeat("Tending prefetch buffers", Tuning.TICK, this::tick);
    watching.repeat("Polling the store", polling, this::poll);
    watching.repeat("Standing in for the poll", polling.usualLimit(), this::standInForPoll);
  }

  /** A receiver of this store alone. */
  public synchronized Receiver receiver(QueueEntry queue, @Nullable Selector selector) {
    return new Receiver(feed(queue, selector));
  }

  /** The ids of the queues that this node takes messages from. */
  public List<Long> consumed() {
    return Stream.concat(
            watchers.keySet().stream(),
            allFeeds()
                .filter(feed -> feed.receivers.get() > 0 && !feed.queue.isPaused(QueueFlow.RECEIVE))
                .map(feed -> feed.queue.id()))
        .distinct()
        .toList();
  }

  /** {@code durable} is the durable store's side, where any queue may have messages. */
  public synchronized Receiver receiver(
      QueueEntry queue, @Nullable Selector selector, Consumers durable) {
    Feed feed = feed(queue, selector);
    return store.isDurable() ? new Receiver(feed) : new TwoStoreReceiver(feed, durable, selector);
  }

  /** Says that this node has just made a queue, so that its first message can be handed over. */
  public synchronized void created(QueueEntry queue) {
    feed(queue, null).refill.startEmpty();
  }

  @Override
  public synchronized void groupsFinished(QueueEntry queue, Collection<Long> groups) {
    feed(queue, null).refill.unblocked(groups);
  }

  /** The caller holds this monitor, so the feed is not retired before it is put to use. */
  private Feed feed(QueueEntry queue, @Nullable Selector selector) {
    Map<String, Feed> own = feeds.computeIfAbsent(queue.id(), id -> new ConcurrentHashMap<>());
    String key = selector == null ? "" : selector.text();
    Feed feed = own.get(key);
    if (feed == null || feed.queue != queue) {
      if (own.size() % (2 * Tuning.FEEDS_KEPT) == 0) {
        // Every hint goes to all feeds of its queue, so these cannot wait for the next tick.
        tick(own, clock.nanos());
      }
      feed =
          new Feed(
              this,
              queue,
              store.claimer(queue, selector == null ? null : decoder.matcher(selector)));
      own.put(key, feed);
    }
    return feed;
  }

  private Map<String, Feed> feedsOf(long queueId) {
    return feeds.getOrDefault(queueId, Map.of());
  }

  private Stream<Feed> allFeeds() {
    return feeds.values().stream().flatMap(own -> own.values().stream());
  }

  /** Returns what this node has prefetched from a queue, so that the store shows it as waiting. */
  public void giveBack(QueueEntry queue) {
    feedsOf(queue.id()).values().forEach(feed -> feed.refill.giveBackAll());
  }

  /** The names of the queues whose claims keep failing though the store answers. */
  public List<String> failingQueues() {
    return allFeeds()
        .filter(feed -> feed.refill.failures.areAFault())
        .map(feed -> feed.queue.name())
        .distinct()
        .toList();
  }

  @Override
  public Offer offer(QueueEntry queue, int count, long bytes) {
    Feed feed = feedsOf(queue.id()).get("");
    return feed == null ? Offer.NONE : feed.handOvers.offer(count, bytes);
  }

  /**
   * Not if any consumer has a selector, which picks single messages from among their neighbours.
   */
  @Override
  public boolean settlesTogether(QueueEntry queue) {
    Map<String, Feed> own = feedsOf(queue.id());
    Feed plain = own.get("");
    return plain == null ? own.isEmpty() : own.size() == 1 && plain.settlesTogether();
  }

  @Override
  public void stored(QueueEntry queue, long dueAt) {
    doze.stir();
    QueuePolicy.Target target = queue.policy().target();
    if (queue.policy().kind() == QueueKind.SHARED_SEND
        && target != null
        && target.system() != null) {
      peers.wake(target.system(), Keys.of(target.queue()));
      return;
    }
    wake(queue.id(), dueAt);
    if (dueAt == 0) {
      peers.wake(null, queue.id());
    }
  }

  /** A hint for this node alone, that messages are ready (0) or due at a time. */
  public void wake(long queueId, long dueAt) {
    for (Feed feed : feedsOf(queueId).values()) {
      feed.refill.wake(dueAt);
    }
    LongConsumer watcher = watchers.get(queueId);
    if (watcher != null) {
      watcher.accept(dueAt);
    }
  }

  /** Passes a queue's hints to an action that does not block. */
  public void watch(QueueEntry queue, LongConsumer action) {
    watchers.put(queue.id(), action);
  }

  private void wakeAll() {
    feeds.keySet().forEach(queueId -> wake(queueId, 0));
  }

  /** Finds the queues that have messages. Every other wake-up is a hint, and may get lost. */
  private void poll() {
    if (!feeds.isEmpty() || !watchers.isEmpty()) {
      for (MessageStore.Head head : store.heads(State.READY, State.RETRYING)) {
        wake(head.queueId(), head.state() == State.READY ? 0 : head.time());
      }
    }
  }

  /**
   * A poll that has become costly runs seldom. Meanwhile each feed claims unasked, which is cheap.
   */
  private void standInForPoll() {
    if (polling.isStretched()) {
      wakeAll();
      long dueFrom = lookBack.next(store.now());
      feeds.keySet().forEach(queueId -> wake(queueId, dueFrom));
      watchers.values().forEach(watcher -> watcher.accept(0));
    }
  }

  private void tick() {
    tickFeeds();
    long now = clock.nanos();
    for (Delivery held : holdings.all()) {
      Long deadline = held.deadlineNanos;
      if (deadline != null && now - deadline > 0 && held.beginSettling()) {
        var cause = new TimeoutException("The listener outlasted the queue's processing-timeout");
        claiming.execute(
            () -> Settler.fail(held.feed, List.of(held), Failure.counted(cause), false));
      }
    }
  }

  /** Also retires the feeds that are of no more use. */
  private synchronized void tickFeeds() {
    long now = clock.nanos();
    feeds.values().forEach(own -> tick(own, now));
    feeds.values().removeIf(Map::isEmpty);
  }

  private static void tick(Map<String, Feed> own, long now) {
    boolean few = own.size() <= Tuning.FEEDS_KEPT;
    own.entrySet().removeIf(feed -> !feed.getValue().tick(now, few || feed.getKey().isEmpty()));
  }

  /** Stops handing out, and returns or acknowledges every message that this node holds. */
  public void close() throws InterruptedException {
    stop();
    allFeeds().forEach(feed -> feed.refill.giveBackAllNow());
    background.close();
    Settler.fail(List.copyOf(holdings.all()), Failure.uncounted(null));
    allFeeds().forEach(feed -> feed.refill.letGroupsGo());
  }

  /** Ends all takes and background work, without any I/O. */
  public void stop() {
    closed = true;
    watching.stop();
    claiming.stop();
    background.stop();
    followUps.stop();
    tickFeeds();
  }

  public GroupCommit commits() {
    return commits;
  }

  public FollowUps followUps() {
    return followUps;
  }

  public Holdings holdings() {
    return holdings;
  }

  public MessageStore store() {
    return store;
  }

  public Lease lease() {
    return lease;
  }

  public Clock clock() {
    return clock;
  }
}
