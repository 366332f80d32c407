package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.sending.Acknowledgement;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.Counts.Undelivered;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Usages;
import io.reliablemessaging.internal.store.Usages.Usage;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The messages of a store's queues that have no row. Sends to non-persistent queues end here, and
 * get rows only when something needs them. For a durable store this stays empty.
 */
public final class Heaps {

  private final Consumers node;
  private final long maxFootprint;
  private final Map<Long, Heap> heaps = new ConcurrentHashMap<>();
  private final AtomicLong footprint = new AtomicLong();

  /** Waiting messages that take more than {@code maxFootprint} bytes move off the Java heap. */
  Heaps(Consumers node, long maxFootprint) {
    this.node = node;
    this.maxFootprint = maxFootprint;
  }

  Heap of(QueueEntry queue) {
    Heap heap = heaps.get(queue.id());
    return heap != null
        ? heap
        : heaps.computeIfAbsent(queue.id(), id -> new Heap(queue, footprint));
  }

  /** Takes sends and acknowledgements of non-persistent queues, all or none. */
  public void write(List<Send> sends, List<? extends Acknowledgement> acknowledgements) {
    if (node.isClosed() && !sends.isEmpty()) {
      throw StoreException.unavailable("it is closed");
    }
    if (!sends.isEmpty() && footprint.get() > maxFootprint) {
      heaps.values().forEach(this::spill);
    }
    if (!acknowledgements.isEmpty()) {
      acknowledge(acknowledgements);
    }
    if (sends.size() == 1) {
      add(sends);
    } else {
      Spill.runs(sends, (a, b) -> a.queue() == b.queue()).forEach(this::add);
    }
  }

  private void acknowledge(List<? extends Acknowledgement> acknowledgements) {
    List<Delivery> dropped = new ArrayList<>(acknowledgements.size());
    List<Acknowledgement> withRows = new ArrayList<>();
    for (Acknowledgement one : acknowledgements) {
      if (one instanceof Delivery delivery && delivery.leaveHeap()) {
        dropped.add(delivery);
      } else {
        withRows.add(one);
      }
    }
    try {
      if (!withRows.isEmpty()) {
        node.commits().write(List.of(), withRows);
      }
    } catch (RuntimeException e) {
      dropped.forEach(delivery -> of(delivery.queue()).restore(delivery));
      throw e;
    }
  }

  private void add(List<Send> sends) {
    QueueEntry queue = sends.get(0).queue();
    boolean first = of(queue).add(sends, node.database().now());
    queue.counters().sent().add(sends.size());
    // A feed that has left messages waiting comes back for them by itself.
    if (first) {
      node.wake(queue.id(), 0);
    }
  }

  /** Gives every message of a queue a row. Must not be called from inside the store's work. */
  public void spill(QueueEntry queue) {
    Heap heap = heaps.get(queue.id());
    if (heap != null) {
      spill(heap);
    }
  }

  private void spill(Heap heap) {
    new Spill(node, heap).all();
  }

  /** Spills what is to expire or was sent to a deleted queue, and repeats the wake-ups. */
  void poll() {
    for (Heap heap : heaps.values()) {
      if (heap.needsRows(node.database().now()) || heap.queue().isDeleted()) {
        spill(heap);
      } else if (heap.hasWaiting()) {
        node.wake(heap.queue().id(), 0);
      }
    }
  }

  List<Delivery> claimed() {
    return heaps.values().stream().flatMap(heap -> heap.claimed().stream()).toList();
  }

  /** The queues that have a message without a row. */
  public List<Long> occupied() {
    return heaps.values().stream()
        .filter(heap -> !heap.isEmpty())
        .map(heap -> heap.queue().id())
        .toList();
  }

  /** What flow control measures, of messages with and without rows. */
  public Usage usage(Sql sql, long queueId) throws SQLException {
    Usage rows = Usages.ofQueue(sql, queueId);
    Heap heap = heaps.get(queueId);
    return heap == null ? rows : heap.plus(rows);
  }

  /** Counts a queue's messages with and without rows; {@code limit} bounds the rows read. */
  public Undelivered count(long queueId, int limit) {
    Heap heap = heaps.get(queueId);
    long now = node.database().now();
    if (heap != null && heap.needsRows(now)) {
      // Only rows tell delayed messages from pending ones.
      spill(heap);
    }
    return node.database()
        .readPatiently(
            sql -> {
              Undelivered rows = Counts.undelivered(sql, queueId, now, limit);
              return heap == null ? rows : heap.plus(rows, now);
            });
  }
}
