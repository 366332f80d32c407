package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Duty;
import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Threads;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.sending.Arrivals;
import io.reliablemessaging.internal.sending.GroupCommit;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The consuming side of a node on one store: its feeds, and what they share. */
public final class Consumers implements Arrivals {

  private static final Duration TICK = Duration.ofMillis(50);
  private static final int SAFETY_NET_POLLS = 600;

  private final Database database;
  private final Lease lease;
  private final StoredMessages messages;
  private final DeadLetters deadLetters;
  private final long patienceNanos;
  private final Pacing polling;
  private final long safetyNetNanos;
  private final GroupCommit commits;
  private final Holdings holdings = new Holdings(this::wakeAll);
  private final Heaps heaps = new Heaps(this, Runtime.getRuntime().maxMemory() / 4);
  private final Returns returns = new Returns(this);
  private final PeerWakeUps peers = new PeerWakeUps(this, null);
  private final Map<String, PeerWakeUps> otherSystems = new ConcurrentHashMap<>();
  private final BehindAcknowledgements behind;
  private final LongAdder missed = new LongAdder();
  private final ScheduledExecutorService claims = Threads.scheduler("claim", 3);
  private final ScheduledExecutorService clock = Threads.scheduler("poll", 2);

  /** By queue id, then by selector text, which is empty for none. Inner maps never change. */
  private final Map<Long, Map<String, Feed>> feeds = new ConcurrentHashMap<>();

  private final Map<Long, Runnable> watchers = new ConcurrentHashMap<>();

  private volatile boolean closed;

  public Consumers(
      Database database,
      Lease lease,
      StoredMessages messages,
      DeadLetters deadLetters,
      ReliableMessagingSettings settings) {
    this.database = database;
    this.lease = lease;
    this.messages = messages;
    this.deadLetters = deadLetters;
    this.patienceNanos = settings.getStore().getStatementTimeout().toNanos();
    Duration pollInterval = settings.getStore().getPollInterval();
    this.polling = Pacing.stretching(pollInterval);
    this.safetyNetNanos = SAFETY_NET_POLLS * Math.min(pollInterval.toNanos(), 100_000_000);
    this.commits = new GroupCommit(database, lease, this, settings);
    this.behind = new BehindAcknowledgements(commits::writeBehind);
    Duty.start(clock, "Tending prefetch buffers", TICK, this::tick);
    Duty.start(clock, "Polling the store", polling, this::poll);
    Duty.start(clock, "Standing in for the poll", polling.usualLimit(), this::standInForPoll);
  }

  public Receiver receiver(QueueEntry queue, @Nullable Selector selector) {
    List<Receiver> made = new ArrayList<>(1);
    withFeed(queue, selector, feed -> made.add(feed.newReceiver()));
    return made.get(0);
  }

  /** Lets the next message of each group go, whether or not this node consumes the queue. */
  public void groupsFinished(QueueEntry queue, Collection<Long> groups) {
    withFeed(queue, null, feed -> feed.unblocked(groups));
  }

  /** The action runs where the feed cannot be retired. */
  private void withFeed(QueueEntry queue, @Nullable Selector selector, Consumer<Feed> action) {
    String key = selector == null ? "" : selector.text();
    feeds.compute(
        queue.id(),
        (id, known) -> {
          Map<String, Feed> own = known == null ? Map.of() : known;
          Feed feed = own.get(key);
          if (feed == null || feed.queue() != queue) {
            feed = new Feed(this, queue, selector);
            own = new HashMap<>(own);
            own.put(key, feed);
          }
          action.accept(feed);
          return own;
        });
  }

  /** Returns what this node has prefetched from a queue, so that the store shows it as waiting. */
  public void giveBack(QueueEntry queue) {
    feeds.getOrDefault(queue.id(), Map.of()).values().forEach(feed -> feed.refill().giveBackAll());
  }

  @Override
  public @Nullable Offer offer(QueueEntry queue, int count, long bytes) {
    Feed feed = feeds.getOrDefault(queue.id(), Map.of()).get("");
    return feed == null ? null : feed.refill().offer(count, bytes);
  }

  @Override
  public boolean takesBundles(QueueEntry queue) {
    Map<String, Feed> own = feeds.getOrDefault(queue.id(), Map.of());
    Feed plain = own.get("");
    // A selector splits the bundles that hold a match.
    return plain == null ? own.isEmpty() : own.size() == 1 && plain.takesBundles();
  }

  @Override
  public void stored(QueueEntry queue, long dueAt) {
    QueuePolicy.Target target = queue.policy().target();
    if (queue.policy().kind() == QueueKind.SHARED_SEND
        && target != null
        && target.system() != null) {
      otherSystems
          .computeIfAbsent(target.system(), system -> new PeerWakeUps(this, system))
          .wake(Keys.of(target.queue()));
      return;
    }
    wake(queue.id(), dueAt);
    if (dueAt == 0) {
      peers.wake(queue.id());
    }
  }

  /** A hint for this node alone, that messages are ready (0) or due at a time. */
  public void wake(long queueId, long dueAt) {
    for (Feed feed : feeds.getOrDefault(queueId, Map.of()).values()) {
      feed.wake(dueAt);
    }
    Runnable watcher = watchers.get(queueId);
    if (watcher != null) {
      watcher.run();
    }
  }

  /** Passes a queue's hints to an action that does not block, however late the messages are due. */
  public void watch(QueueEntry queue, Runnable action) {
    watchers.put(queue.id(), action);
  }

  private void wakeAll() {
    feeds.keySet().forEach(queueId -> wake(queueId, 0));
  }

  /** Correctness rests on this alone: every other wake-up may get lost. */
  private void poll() {
    heaps.poll();
    if (!feeds.isEmpty() || !watchers.isEmpty()) {
      for (Heads.Head head :
          database.readPatiently(sql -> Heads.between(sql, State.READY, State.RETRYING))) {
        wake(head.queueId(), head.state() == State.READY ? 0 : head.place());
      }
    }
  }

  /** While polls are rare, each consumer looks for itself: its claim starts from a lower bound. */
  private void standInForPoll() {
    if (polling.isStretched()) {
      wakeAll();
      feeds.keySet().forEach(queueId -> wake(queueId, database.now()));
      watchers.values().forEach(Runnable::run);
    }
  }

  private void tick() {
    long now = System.nanoTime();
    feeds.forEach(
        (queueId, own) -> {
          for (Feed feed : own.values()) {
            if (!feed.tick(now)) {
              retireUnused(queueId, now);
            }
          }
        });
    for (Delivery overdue : holdings.takeOverdue()) {
      var cause = new TimeoutException("The listener outlasted the queue's processing-timeout");
      later(0, () -> returns.fail(List.of(overdue), Failure.counted(cause), false));
    }
  }

  /** Looks again where no receiver can be added meanwhile. */
  private void retireUnused(long queueId, long now) {
    feeds.computeIfPresent(
        queueId,
        (id, own) -> {
          Map<String, Feed> kept = new HashMap<>(own);
          kept.values().removeIf(feed -> !feed.tick(now));
          return kept.isEmpty() ? null : kept;
        });
  }

  /** Stops handing out, and returns or acknowledges every message that this node holds. */
  public void close() throws InterruptedException {
    stop();
    feeds.values().forEach(own -> own.values().forEach(feed -> feed.refill().giveBackAllNow()));
    behind.close();
    Delivery.fail(heaps.claimed(), Failure.uncounted(null));
    Delivery.fail(holdings.all(), Failure.uncounted(null));
  }

  /** Ends all takes and background work, without any I/O. */
  public void stop() {
    closed = true;
    clock.shutdown();
    claims.shutdown();
    behind.stop();
    tick();
  }

  public GroupCommit commits() {
    return commits;
  }

  public Heaps heaps() {
    return heaps;
  }

  public Holdings holdings() {
    return holdings;
  }

  /** How often a look below the claims' lower bounds found a message. */
  public LongAdder missed() {
    return missed;
  }

  public Database database() {
    return database;
  }

  public Lease lease() {
    return lease;
  }

  public DeadLetters deadLetters() {
    return deadLetters;
  }

  StoredMessages messages() {
    return messages;
  }

  Returns returns() {
    return returns;
  }

  BehindAcknowledgements behind() {
    return behind;
  }

  /** The least time between looks below the lower bounds; a minute at most. */
  long safetyNetNanos() {
    return safetyNetNanos;
  }

  long patienceNanos() {
    return patienceNanos;
  }

  boolean isClosed() {
    return closed;
  }

  void later(long nanos, Runnable task) {
    Threads.later(claims, nanos, task);
  }
}
