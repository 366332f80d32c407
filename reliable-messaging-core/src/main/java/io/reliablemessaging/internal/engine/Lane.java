package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.StoredMessages;
import io.reliablemessaging.internal.maintenance.Recovery;
import io.reliablemessaging.internal.maintenance.Tidying;
import io.reliablemessaging.internal.sending.FlowControl;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.MessageStore;
import java.time.Duration;

/**
 * One store's messages and this node's work on them. Non-persistent queues have a lane of their
 * own.
 */
public final class Lane {

  private final Consumers consumers;
  private final Sender.Route route;
  private final Recovery recovery;
  private final Tidying tidying;

  /** One thread: the duties then take at most one connection between them. */
  private final Workers duties;

  /** A negative {@code maxBytes} is no limit. */
  Lane(
      MessageStore store,
      DurableStore shared,
      Lease lease,
      StoredMessages messages,
      long maxBytes,
      ReliableMessagingSettings settings,
      Scheduler scheduler) {
    this.consumers = new Consumers(store, shared.nodes(), lease, messages, settings, scheduler);
    this.route =
        new Sender.Route(
            consumers.commits(),
            new FlowControl(store, shared.queues(), maxBytes, scheduler.clock()));
    this.recovery = new Recovery(messages.catalog(), consumers, shared.nodes());
    this.tidying = new Tidying(messages.catalog(), consumers);
    this.duties = scheduler.workers("maintenance", 1);
  }

  void start(Duration beat) {
    // Before any claim, so that what the last process held keeps its place in the order.
    recovery.run();
    Duration often = beat.compareTo(Tuning.TIDY_INTERVAL) < 0 ? beat : Tuning.TIDY_INTERVAL;
    duties.repeat("Recovering messages", Pacing.stretching(often), recovery::run);
    duties.repeatInChunks(
        "Expiring messages", Pacing.stretching(Tuning.EXPIRY_INTERVAL), tidying::expire);
    duties.repeatInChunks("Tidying messages", Pacing.stretching(often), tidying::tidy);
    duties.repeatInChunks(
        "Forgetting deduplication ids",
        Pacing.limited(Tuning.DEDUPLICATION_INTERVAL),
        tidying::forgetDuplicates);
  }

  void recoverSoon() {
    duties.execute(recovery::run);
  }

  public MessageStore store() {
    return consumers.store();
  }

  public Consumers consumers() {
    return consumers;
  }

  Sender.Route route() {
    return route;
  }

  /** For short background duties on this store. */
  public Workers duties() {
    return duties;
  }

  /** Settles every message that the node holds. */
  void leave() throws InterruptedException {
    duties.stop();
    consumers.close();
  }
}
