package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Duty;
import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Threads;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.DeadLetters;
import io.reliablemessaging.internal.delivery.StoredMessages;
import io.reliablemessaging.internal.maintenance.Expiry;
import io.reliablemessaging.internal.maintenance.Heartbeat;
import io.reliablemessaging.internal.maintenance.Recovery;
import io.reliablemessaging.internal.maintenance.Tidying;
import io.reliablemessaging.internal.sending.FlowControl;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Nodes;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;

/** One store and this node's work on it. Non-persistent queues have a lane of their own. */
public final class Lane {

  private final Database database;
  private final Heartbeat heartbeat;
  private final Consumers consumers;
  private final Sender.Route route;
  private final Tidying tidying;

  /** One thread: the duties then take at most one connection between them. */
  private final ScheduledExecutorService duties = Threads.scheduler("maintenance", 1);

  Lane(
      Database database,
      Lease lease,
      Heartbeat heartbeat,
      StoredMessages messages,
      DeadLetters deadLetters,
      long maxBytes,
      ReliableMessagingSettings settings) {
    this.database = database;
    this.heartbeat = heartbeat;
    this.consumers = new Consumers(database, lease, messages, deadLetters, settings);
    this.route =
        new Sender.Route(
            database,
            consumers.commits(),
            new FlowControl(database, consumers.heaps()::usage, maxBytes));
    this.tidying = new Tidying(messages.catalog(), consumers);
  }

  void start(Catalog catalog, Duration leaseTime) {
    var recovery = new Recovery(catalog, consumers);
    // Before any claim, so that what the last process held keeps its place in the order.
    recovery.run();
    heartbeat.deliverTo(queueId -> consumers.wake(queueId, 0), () -> duties.execute(recovery::run));
    Duration often = Duration.ofMillis(Math.min(leaseTime.toMillis() / 5, 2000));
    if (database.isExclusive()) {
      // No heartbeat reads the time here, and the monotonic clock stands still while a host sleeps.
      Duty.start(
          duties,
          "Reading the time",
          often,
          () -> database.read(sql -> Nodes.now(sql, database.clock())));
    }
    Duty.start(duties, "Recovering messages", Pacing.stretching(often), recovery::run);
    Duty.startChunked(
        duties,
        "Expiring messages",
        Pacing.stretching(Duration.ofSeconds(1)),
        new Expiry(catalog, consumers)::step);
    Duty.startChunked(duties, "Tidying messages", Pacing.stretching(often), tidying::tidyMessages);
    Duty.startChunked(
        duties, "Forgetting deduplication ids", Duration.ofSeconds(10), tidying::forgetDuplicates);
  }

  public Database database() {
    return database;
  }

  /** The store, once every message that the queue now has is a row in it. */
  public Database rowsOf(QueueEntry queue) {
    consumers.heaps().spill(queue);
    return database;
  }

  /** Counts a queue's messages, reading no more than {@code limit} rows. */
  public Counts.Undelivered undelivered(long queueId, int limit) {
    return consumers.heaps().count(queueId, limit);
  }

  public Consumers consumers() {
    return consumers;
  }

  Sender.Route route() {
    return route;
  }

  /** For short background duties on this store; see {@link Duty}. */
  public ScheduledExecutorService duties() {
    return duties;
  }

  Tidying tidying() {
    return tidying;
  }

  /** The lease lasts until every message is settled. */
  void leave() throws InterruptedException {
    duties.shutdown();
    consumers.close();
    heartbeat.resign();
    database.dropIfTemporary();
  }

  /** Ends everything, whether or not the store answers. */
  void close() {
    duties.shutdown();
    consumers.stop();
    heartbeat.stop();
    database.close();
  }
}
