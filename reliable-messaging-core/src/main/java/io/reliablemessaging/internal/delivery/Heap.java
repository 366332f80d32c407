package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.store.Counts.Undelivered;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.NewRow;
import io.reliablemessaging.internal.store.Usages.Usage;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The messages of one non-persistent queue that have no row: those that wait, in the order of their
 * sends, and before them those that are claimed. All were sent after every row of the queue.
 *
 * <p>No method does I/O or takes another lock.
 */
final class Heap {

  /** What a waiting message costs the Java heap beside its data. */
  private static final int OVERHEAD = 120;

  /** A message that has no row. */
  record Entry(Heap heap, NewRow row, long sentAt) {

    int size() {
      return row.data().length;
    }
  }

  private final QueueEntry queue;
  private final AtomicLong footprint;
  private final ArrayDeque<Entry> waiting = new ArrayDeque<>();
  private final Set<Delivery> claimed = new LinkedHashSet<>();
  private long bytes;

  /** Of the message that was sent last. */
  private int priority;

  /** From then on, taking the waiting messages in turn would be wrong. */
  private long needsRowsAt = Long.MAX_VALUE;

  /** {@code footprint} sums what the waiting messages of all queues take of the Java heap. */
  Heap(QueueEntry queue, AtomicLong footprint) {
    this.queue = queue;
    this.footprint = footprint;
  }

  QueueEntry queue() {
    return queue;
  }

  /** Returns whether nothing was waiting before. */
  synchronized boolean add(List<Send> sends, long now) {
    boolean wasEmpty = waiting.isEmpty();
    needsRowsAt = wasEmpty ? Long.MAX_VALUE : needsRowsAt;
    for (Send send : sends) {
      NewRow row = send.row();
      if (!row.isPlain() || (!waiting.isEmpty() && row.priority() != priority)) {
        needsRowsAt = 0;
      } else if (row.timeToLiveMillis() > 0) {
        needsRowsAt = Math.min(needsRowsAt, row.expiresAt(now));
      }
      priority = row.priority();
      var entry = new Entry(this, row, now);
      waiting.add(entry);
      count(entry, 1);
    }
    return wasEmpty;
  }

  synchronized boolean hasWaiting() {
    return !waiting.isEmpty();
  }

  synchronized boolean isEmpty() {
    return waiting.isEmpty() && claimed.isEmpty();
  }

  synchronized int priority() {
    return priority;
  }

  /** Whether a waiting message is not plain, differs in priority, or may have expired. */
  synchronized boolean needsRows(long now) {
    return !waiting.isEmpty() && needsRowsAt <= now;
  }

  /** Claims the first waiting messages, or none if they need rows. */
  synchronized List<Delivery> claim(Feed feed, int limit, long maxBytes, long now) {
    int count = needsRows(now) ? 0 : Math.min(limit, waiting.size());
    List<Delivery> taken = new ArrayList<>(count);
    long owner = feed.node().lease().owner();
    long claimedNanos = System.nanoTime();
    long takenBytes = 0;
    while (taken.size() < count
        && (taken.isEmpty() || takenBytes + waiting.element().size() <= maxBytes)) {
      Entry entry = waiting.remove();
      takenBytes += entry.size();
      taken.add(new Delivery(feed, entry, owner, claimedNanos));
    }
    claimed.addAll(taken);
    footprint.addAndGet(-takenBytes - (long) OVERHEAD * taken.size());
    return taken;
  }

  /** Forgets a claimed message. False means that it has a row, or is getting one. */
  synchronized boolean drop(Delivery delivery) {
    boolean dropped = claimed.remove(delivery);
    bytes -= dropped ? delivery.data.length : 0;
    return dropped;
  }

  /** Undoes {@link #drop}. */
  synchronized void restore(Delivery delivery) {
    bytes += claimed.add(delivery) ? delivery.data.length : 0;
  }

  synchronized List<Delivery> claimed() {
    return List.copyOf(claimed);
  }

  /** Drops those of the messages that are here, and all that were claimed before them. */
  synchronized List<Delivery> dropThrough(Collection<Delivery> deliveries) {
    Set<Delivery> sought = new HashSet<>(deliveries);
    sought.retainAll(claimed);
    List<Delivery> dropped = new ArrayList<>();
    for (Iterator<Delivery> oldest = claimed.iterator(); !sought.isEmpty(); ) {
      dropped.add(oldest.next());
      sought.remove(dropped.get(dropped.size() - 1));
    }
    dropped.forEach(this::drop);
    return dropped;
  }

  synchronized List<Entry> dropWaiting() {
    List<Entry> dropped = List.copyOf(waiting);
    waiting.clear();
    dropped.forEach(entry -> count(entry, -1));
    return dropped;
  }

  /** Lets messages that could not be given rows wait again, ahead of the others. */
  synchronized void putBack(List<Entry> entries) {
    for (int i = entries.size() - 1; i >= 0; i--) {
      waiting.addFirst(entries.get(i));
      count(entries.get(i), 1);
      needsRowsAt = 0;
    }
  }

  private void count(Entry entry, long sign) {
    bytes += sign * entry.size();
    footprint.addAndGet(sign * (entry.size() + OVERHEAD));
  }

  /** Adds what is here to the usage of the queue's rows. */
  synchronized Usage plus(Usage rows) {
    return new Usage(rows.messages() + waiting.size() + claimed.size(), rows.bytes() + bytes);
  }

  /** Adds what is here to the counts of the queue's rows. */
  synchronized Undelivered plus(Undelivered rows, long now) {
    long pendingSince = waiting.isEmpty() ? Heads.NONE : waiting.element().sentAt;
    long inFlightSince = claimed.isEmpty() ? Heads.NONE : claimed.iterator().next().claimedAt(now);
    return new Undelivered(
        rows.pending() + waiting.size(),
        rows.delayed(),
        rows.inFlight() + claimed.size(),
        Math.min(rows.pendingSince(), pendingSince),
        Math.min(rows.inFlightSince(), inFlightSince),
        rows.rows());
  }
}
