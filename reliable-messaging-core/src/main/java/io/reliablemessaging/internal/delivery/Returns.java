package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.ClaimedRows;
import io.reliablemessaging.internal.store.DatabaseClock;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.Sql;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Writes what becomes of claimed messages that are not acknowledged. */
final class Returns {

  private static final Log log = LogFactory.getLog(Returns.class);

  /** This many redeliveries come at once and in order; later ones wait. */
  private static final int IMMEDIATE = 2;

  private static final int CHUNK = 1000;

  private final Consumers node;
  private final Alarm alarm = new Alarm(log, "Returning messages to their queue");

  Returns(Consumers node) {
    this.node = node;
  }

  /** Frees unseen messages of one feed for any node. */
  void giveBack(List<Delivery> deliveries) {
    if (deliveries.isEmpty() || !ensureRows(deliveries)) {
      return;
    }
    QueueEntry queue = deliveries.get(0).queue();
    long owner = node.lease().owner();
    // What an earlier incarnation claimed is recovery's to return.
    List<Delivery> own = deliveries.stream().filter(one -> one.owner() == owner).toList();
    attempt(
        () -> {
          List<? extends RowKey> rows = ClaimedBundle.rows(own);
          for (int from = 0; from < rows.size(); from += CHUNK) {
            var chunk =
                new ClaimedRows(
                    queue.id(), owner, rows.subList(from, Math.min(from + CHUNK, rows.size())));
            node.database().transaction(sql -> chunk.giveBack(sql, queue.isSerial()));
          }
        });
    deliveries.forEach(node.holdings()::finish);
    node.stored(queue, 0);
  }

  /**
   * Records a failure of messages of one feed, whose settling the caller has begun.
   *
   * @param mayKeep whether an immediate redelivery may stay with this node
   */
  void fail(List<Delivery> deliveries, Failure failure, boolean mayKeep) {
    if (!ensureRows(deliveries)) {
      return;
    }
    if (deliveries.stream().anyMatch(one -> one.bundle != null)
        && !attempt(() -> ClaimedBundle.separate(deliveries))) {
      deliveries.forEach(node.holdings()::finish);
      return;
    }
    Feed feed = deliveries.get(0).feed;
    List<Delivery> kept = new ArrayList<>();
    if (failure.kind() == Failure.Kind.UNSEEN) {
      kept.addAll(deliveries);
    } else {
      attempt(
          () -> kept.addAll(node.database().transaction(sql -> record(sql, deliveries, failure))));

      Set<Delivery> stays = Set.copyOf(kept);
      deliveries.stream().filter(one -> !stays.contains(one)).forEach(node.holdings()::finish);
    }
    List<Delivery> again = new ArrayList<>();
    for (Delivery delivery : kept) {
      again.add(delivery.after(failure));
      node.holdings().replace(delivery, again.get(again.size() - 1));
    }
    if (!mayKeep || !feed.redeliver(again)) {
      giveBack(again);
    }
  }

  /**
   * Returns false, having let go of all the messages, if some cannot get the row that they lack.
   */
  private boolean ensureRows(List<Delivery> deliveries) {
    if (deliveries.stream().allMatch(one -> one.entry == null)) {
      return true;
    }
    Heap heap = node.heaps().of(deliveries.get(0).queue());
    try {
      new Spill(node, heap).through(deliveries);
      return true;
    } catch (RuntimeException | Error e) {
      alarm.raise(e);
      // Recovery finds only rows.
      heap.putBack(
          deliveries.stream()
              .filter(heap::drop)
              .map(one -> Objects.requireNonNull(one.entry))
              .toList());
      deliveries.forEach(node.holdings()::finish);
      return false;
    }
  }

  private List<Delivery> record(Sql sql, List<Delivery> deliveries, Failure failure)
      throws SQLException {
    List<Delivery> kept = new ArrayList<>();
    for (Delivery delivery : deliveries) {
      if (record(sql, delivery, failure)) {
        kept.add(delivery);
      }
    }
    return kept;
  }

  /** Returns whether the message is still claimed, for an immediate redelivery. */
  private boolean record(Sql sql, Delivery delivery, Failure failure) throws SQLException {
    QueueEntry queue = delivery.queue();
    QueuePolicy policy = queue.policy();
    boolean counted = failure.kind() == Failure.Kind.COUNTED;
    var row = new ClaimedRows(queue.id(), delivery.owner(), List.of(delivery));
    if (row.countDelivery(sql, counted, failure.error()) == 0) {
      return false;
    }
    int failures = 1 + (counted ? delivery.attempts : delivery.deliveries);
    String deadReason = failure.deadReason();
    if (counted && policy.maxDeliveries() != null && failures >= policy.maxDeliveries()) {
      deadReason = Objects.requireNonNullElse(deadReason, DeadLetters.MAX_DELIVERIES);
    }
    // Moving a letter within its own queue would deliver it again at once, without end.
    if (deadReason != null && !queue.name().equals(policy.deadLetterQueue())) {
      node.deadLetters().move(sql, queue, row.lock(sql), deadReason);
      return false;
    }
    queue.counters().redelivered().increment();
    if (failure.delay() == null && failures <= IMMEDIATE) {
      return true;
    }
    Duration delay =
        failure.delay() != null ? failure.delay() : policy.retry().delay(failures - IMMEDIATE);
    // Unlike toMillis, this conversion does not overflow.
    long millis = Math.max(0, TimeUnit.MILLISECONDS.convert(delay));
    long dueAt = DatabaseClock.after(node.database().now(), millis);
    row.retryAt(sql, dueAt);
    delivery.feed.wake(dueAt);
    return false;
  }

  /** On a failure the rows stay claimed by a node that does not hold them, and are recovered. */
  private boolean attempt(Runnable write) {
    try {
      write.run();
      alarm.clear();
      return true;
    } catch (RuntimeException | Error e) {
      alarm.raise(e);
      return false;
    }
  }
}
