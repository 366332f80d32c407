package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.Host;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.NodeStore.Node;
import io.reliablemessaging.internal.store.NodeStore.WakeUp;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Keeps this node's lease, judges silent nodes dead, and listens for wake-ups in between. */
public final class Heartbeat {

  private static final Log log = LogFactory.getLog(Heartbeat.class);

  private static final long MAX_WAIT_NANOS = 250_000_000;

  private final NodeStore nodes;
  private final NodeStore reserved;
  private final Clock clock;
  private final Lease lease;
  private final long leaseNanos;
  private final String host = Host.NAME;
  private final Alarm alarm = new Alarm(log, "Renewing the node's lease");
  private volatile LongConsumer wakeQueue = queueId -> {};
  private volatile Runnable recover = () -> {};
  private volatile boolean closed;
  private volatile boolean urgent;
  private long lastBeat;

  /** Before this time no other node is judged dead. */
  private long judgeFrom;

  /** Registers the node. */
  public Heartbeat(DurableStore store, Lease lease, Duration leaseTime, Clock clock) {
    this.nodes = store.nodes();
    this.reserved = nodes.reserved();
    this.clock = clock;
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
    Scheduler.start("heartbeat", this::run);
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
          urgent = false;
          beat();
          alarm.clear();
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
    if (wakeUp.node() != lease.owner()) {
      lease.setPeers(true);
      wakeUp.queueIds().forEach(wakeQueue::accept);
    }
  }

  private void beat() {
    // Taken first, so that this node's view of its lease ends before anyone else's.
    long asked = clock.nanos();
    long now = reserved.readTime();
    long until = now + leaseNanos / 1_000_000;
    long id = lease.owner();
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
    if (clock.nanos() - lastBeat > 2 * leaseNanos / Tuning.BEATS_PER_LEASE) {
      // What kept this node from the store may have kept the others too.
      judgeFrom = clock.nanos() + leaseNanos;
    }
    lastBeat = asked;
    List<Node> all = reserved.all();
    lease.setPeers(all.size() > 1);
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
