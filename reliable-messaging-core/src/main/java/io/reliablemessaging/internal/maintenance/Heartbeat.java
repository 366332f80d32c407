package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Threads;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.delivery.WakeUp;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.NodeConnection;
import io.reliablemessaging.internal.store.Nodes;
import io.reliablemessaging.internal.store.Nodes.Node;
import io.reliablemessaging.internal.store.SchemaRow;
import io.reliablemessaging.internal.store.Sql;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Keeps this node's lease, judges silent nodes dead, and listens for wake-ups in between. */
public final class Heartbeat {

  private static final Log log = LogFactory.getLog(Heartbeat.class);
  private static final int BEATS_PER_LEASE = 5;
  private static final long MAX_WAIT_NANOS = 250_000_000;

  private final Database database;
  private final Lease lease;
  private final long leaseNanos;
  private final String host = hostName();
  private final Alarm alarm = new Alarm(log, "Renewing the node's lease");
  private volatile LongConsumer wakeQueue = queueId -> {};
  private volatile Runnable recover = () -> {};
  private volatile boolean closed;
  private volatile boolean urgent;
  private long lastBeat;
  private long judgeFrom;

  /** Registers the node. */
  public Heartbeat(Database database, Lease lease, Duration leaseTime) {
    this.database = database;
    this.lease = lease;
    this.leaseNanos = leaseTime.toNanos();
    NodeConnection connection = database.nodeConnection();
    if (connection == null) {
      database.transaction(this::takeOver);
      return;
    }
    lastBeat = System.nanoTime();
    // The store may have just come back, so the others get time for a heartbeat.
    judgeFrom = lastBeat + 2 * leaseNanos / BEATS_PER_LEASE;
    connection.run(this::beat);
    Threads.start("heartbeat", () -> run(connection));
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

  /** The store is locked to this process, so every earlier node is dead. */
  private int takeOver(Sql sql) throws SQLException {
    for (Node node : Nodes.all(sql)) {
      Nodes.remove(sql, node.id(), Long.MAX_VALUE);
    }
    long id = newId();
    lease.grantForEver(id);
    return Nodes.register(sql, new Node(id, host, database.now(), Long.MAX_VALUE - 1));
  }

  private void run(NodeConnection connection) {
    while (!closed) {
      try {
        long untilBeat = lastBeat + leaseNanos / BEATS_PER_LEASE - System.nanoTime();
        if (untilBeat <= 0 || urgent || alarm.isRaised()) {
          urgent = false;
          connection.run(this::beat);
          alarm.clear();
        } else {
          long millis = 1 + Math.min(untilBeat, MAX_WAIT_NANOS) / 1_000_000;
          connection.awaitWakeUps(millis).forEach(this::deliver);
        }
      } catch (RuntimeException | OutOfMemoryError e) {
        if (!closed) {
          alarm.raise(e);
          LockSupport.parkNanos(Math.min(leaseNanos / 20, MAX_WAIT_NANOS));
        }
      }
    }
  }

  private void deliver(String payload) {
    WakeUp wakeUp = WakeUp.parse(payload);
    if (wakeUp != null && wakeUp.node() != lease.owner()) {
      lease.setPeers(true);
      wakeUp.queueIds().forEach(wakeQueue::accept);
    }
  }

  private int beat(Sql sql) throws SQLException {
    // Taken first, so that this node's view of its lease ends before anyone else's.
    long asked = System.nanoTime();
    long now = Nodes.now(sql, database.clock());
    long until = now + leaseNanos / 1_000_000;
    long id = lease.owner();
    if ((id == 0 || !renew(sql, id, now, until)) && !closed) {
      if (id != 0) {
        log.warn(
            "This node was silent for longer than rm.store.lease. Others take the messages it held.");
      }
      id = newId();
      Nodes.register(sql, new Node(id, host, now, until));
      Nodes.wakeUp(sql, new WakeUp(id, List.of()).payload());
    }
    lease.grant(id, asked + leaseNanos);
    if (System.nanoTime() - lastBeat > 2 * leaseNanos / BEATS_PER_LEASE) {
      // What kept this node from the store may have kept the others too.
      judgeFrom = System.nanoTime() + leaseNanos;
    }
    lastBeat = asked;
    List<Node> nodes = Nodes.all(sql);
    lease.setPeers(nodes.size() > 1);
    for (Node node : nodes) {
      if (node.leaseUntil() < now && asked - judgeFrom >= 0 && Nodes.remove(sql, node.id(), now)) {
        log.warn("The node on " + node.host() + " has gone silent. Its messages are recovered.");
        recover.run();
      }
    }
    return nodes.size();
  }

  /** A row that went with all others, while the lease ran, is no judgement on this node. */
  private boolean renew(Sql sql, long id, long now, long until) throws SQLException {
    return Nodes.renew(sql, id, until)
        || (!closed
            && lease.isValid()
            && SchemaRow.wasEmptiedSince(sql, now - leaseNanos / 1_000_000)
            && Nodes.register(sql, new Node(id, host, now, until)) == 1);
  }

  /** Ends the lease, so that others need not wait for it to lapse. */
  public void resign() {
    stop();
    database.statement(sql -> Nodes.remove(sql, lease.owner(), Long.MAX_VALUE));
  }

  public void stop() {
    closed = true;
  }

  private static long newId() {
    return new SecureRandom().nextLong(1, Long.MAX_VALUE);
  }

  private static String hostName() {
    String pid = "/" + ProcessHandle.current().pid();
    try {
      return InetAddress.getLocalHost().getHostName() + pid;
    } catch (UnknownHostException e) {
      return "unknown" + pid;
    }
  }
}
