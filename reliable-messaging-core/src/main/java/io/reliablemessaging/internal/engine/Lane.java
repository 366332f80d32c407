package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.maintenance.Recovery;
import io.reliablemessaging.internal.maintenance.Tidying;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NodeStore;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * One store's messages and this node's work on them. Non-persistent queues have a lane of their
 * own.
 *
 * @param duties one thread for short background duties, so that they share one connection
 */
public record Lane(Consumers consumers, Sender.Route route, Workers duties) {

  /**
   * Starts the upkeep, and returns a way to ask for an early recovery.
   *
   * @param scheduled is told of each queue's next tick
   */
  Runnable start(
      Catalog catalog, NodeStore nodes, Duration beat, Consumer<MessageStore.Head> scheduled) {
    var recovery = new Recovery(catalog, consumers, nodes);
    var tidying = new Tidying(catalog, consumers, scheduled);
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
    return () -> duties.execute(recovery::runEarly);
  }

  public MessageStore store() {
    return consumers.store();
  }

  /** Settles every message that the node holds. */
  void leave() throws InterruptedException {
    duties.stop();
    consumers.close();
    consumers.followUps().flush();
  }
}
