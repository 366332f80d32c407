package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Doze;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.Host;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.NodeStore.Node;
import io.reliablemessaging.internal.store.NodeStore.WakeUp;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Keeps this node's lease, judges silent nodes dead, and listens for wake-ups in between. */
public final class Heartbeat {

  private static final Log log = LogFactory.getLog(Heartbeat.class);

  private static final long MAX_WAIT_NANOS = 250_000_000;

  private final NodeStore nodes;
  private final NodeStore reserved;
  private final Clock clock;
  private final LongSupplier storeTime;
  private final Lease lease;
  private final long leaseNanos;
  private final Doze doze;

  /** Null without shards. A shard holds a thread only while it is awake. */
  private final @Nullable Workers shardThread;

  private volatile Set<Long> known = Set.of();

  private final String host = Host.NAME;
  private final Alarm alarm;
  private volatile LongConsumer wakeQueue = queueId -> {};
  private volatile Runnable recover = () -> {};
  private volatile boolean closed;
  private volatile boolean urgent;
  private long lastBeat;
  private int quietBeats;

  /** Before this time no other node is judged dead. */
  private long judgeFrom;

  /**
   * Registers the node. {@code shard} is the scheduler of a shard's store, and null for any other.
   */
  public Heartbeat(
      DurableStore store, Lease lease, Duration leaseTime, Clock clock, @Nullable Scheduler shard) {
    this.alarm = new Alarm(log, "Renewing the node's lease" + (shard == null ? "" : shard.place()));
    this.doze = shard == null ? new Doze() : shard.doze();
    this.shardThread = shard == null ? null : shard.workers("heartbeat", 1);
    this.nodes = store.nodes();
    this.reserved = nodes.reserved();
    this.clock = clock;
    this.storeTime = () -> store.messages().now();
    this.lease = lease;
    this.leaseNanos = leaseTime.toNanos();
    if (store.messages().isExclusive()) {
      // The store is locked to this process, so every earlier node is dead.
      nodes.living().forEach(id -> nodes.remove(id, Long.MAX_VALUE));
      lease.grantForEver(newId());
      nodes.register(new Node(lease.owner(), host, store.messages().now(), Long.MAX_VALUE - 1));
      return;
    }
    lastBeat = clock.nanos();
    // The store may have just come back, so the others get time for a heartbeat.
    judgeFrom = lastBeat + 2 * leaseNanos / Tuning.BEATS_PER_LEASE;
    beat();
    if (shardThread == null) {
      Scheduler.start("heartbeat", this::run);
    } else {
      shardThread.execute(this::run);
    }
  }

  /** Both actions run on the heartbeat's thread, and must not block. */
  public void deliverTo(LongConsumer wakeQueue, Runnable recover) {
    this.wakeQueue = wakeQueue;
    this.recover = recover;
  }

  /** Asks for a heartbeat ahead of its time. */
  void beatSoon() {
    urgent = true;
  }

  private void run() {
    while (!closed) {
      try {
        long untilBeat = lastBeat + leaseNanos / Tuning.BEATS_PER_LEASE - clock.nanos();
        if (untilBeat <= 0 || urgent || alarm.isRaised()) {
          boolean routine = !urgent && !alarm.isRaised();
          urgent = false;
          if (!routine || !beatQuietly()) {
            beat();
          }
          alarm.clear();
        } else if (shardThread != null && doze.isDozing()) {
          shardThread.after(untilBeat, this::run);
          return;
        } else {
          long millis = 1 + Math.min(untilBeat, MAX_WAIT_NANOS) / 1_000_000;
          reserved.awaitWakeUps(millis).forEach(this::deliver);
        }
      } catch (RuntimeException | OutOfMemoryError e) {
        if (!closed) {
          alarm.raise(e);
          LockSupport.parkNanos(Math.min(leaseNanos / 20, MAX_WAIT_NANOS));
        }
      }
    }
  }

  private void deliver(WakeUp wakeUp) {
    // The schemas of a database share a channel. The poll finds what a node not yet known has sent.
    boolean foreign = shardThread != null && wakeUp.node() != 0 && !known.contains(wakeUp.node());
    if (wakeUp.node() != lease.owner() && !foreign) {
      lease.setPeers(true);
      wakeUp.queueIds().forEach(wakeQueue::accept);
    }
  }

  /** Renews a dozing shard's lease in one statement. Returns false if a whole beat is due. */
  private boolean beatQuietly() {
    long asked = clock.nanos();
    if (!doze.isDozing() || !lease.isValid() || ++quietBeats % Tuning.BEATS_PER_FULL_BEAT == 0) {
      return false;
    }
    // The estimate is a little behind the store's time, and the stored lease must not end first.
    long until = storeTime.getAsLong() + Tuning.CLOCK_MARGIN_MILLIS + leaseNanos / 1_000_000;
    if (!reserved.renew(lease.owner(), until)) {
      return false;
    }
    lease.grant(lease.owner(), asked + leaseNanos);
    lastBeat = asked;
    return true;
  }

  private void beat() {
    // Taken first, so that this node's view of its lease ends before anyone else's.
    long asked = clock.nanos();
    long now = reserved.readTime();
    long until = now + leaseNanos / 1_000_000;
    long former = lease.owner();
    long id = former;
    if ((id == 0 || !renew(id, now, until)) && !closed) {
      if (id != 0) {
        log.warn(
            "This node was silent for longer than rm.store.lease. Others take the messages it held.");
      }
      id = newId();
      reserved.register(new Node(id, host, now, until));
      reserved.wakeUp(null, new WakeUp(id, List.of()));
    }
    lease.grant(id, asked + leaseNanos);
    if (former != 0 && id != former) {
      // The duties take subscriptions, client ids and temporary queues back under the new id.
      doze.stir();
    }
    if (clock.nanos() - lastBeat > 2 * leaseNanos / Tuning.BEATS_PER_LEASE) {
      // What kept this node from the store may have kept the others too.
      judgeFrom = clock.nanos() + leaseNanos;
    }
    lastBeat = asked;
    List<Node> all = reserved.all();
    lease.setPeers(all.size() > 1);
    known = all.stream().map(Node::id).collect(Collectors.toSet());
    for (Node node : all) {
      if (node.leaseUntil() < now && asked - judgeFrom >= 0 && reserved.remove(node.id(), now)) {
        log.warn("The node on " + node.host() + " has gone silent. Its messages are recovered.");
        recover.run();
      }
    }
  }

  /**
   * Returns false if this node was judged dead. If its registration only vanished because all
   * tables were emptied, it registers again under the same id.
   */
  private boolean renew(long id, long now, long until) {
    if (reserved.renew(id, until)) {
      return true;
    }
    boolean emptied =
        !closed && lease.isValid() && reserved.wasEmptiedSince(now - leaseNanos / 1_000_000);
    if (emptied) {
      reserved.register(new Node(id, host, now, until));
    }
    return emptied;
  }

  /** Ends the lease, so that others need not wait for it to lapse. */
  public void resign() {
    stop();
    nodes.remove(lease.owner(), Long.MAX_VALUE);
  }

  public void stop() {
    closed = true;
  }

  private static long newId() {
    return new SecureRandom().nextLong(1, Long.MAX_VALUE);
  }
}
