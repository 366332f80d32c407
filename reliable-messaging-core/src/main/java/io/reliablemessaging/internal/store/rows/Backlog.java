package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Upkeep;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Takes the next batch from the waiting messages of one transfer or relay queue. One thread uses
 * it.
 */
public final class Backlog {

  /** Larger data is read only for the rows that make it into the batch. */
  private static final int INLINE_BYTES = 4096;

  private final RowStore store;
  private final QueueEntry queue;
  private final Cursor cursor;
  private final int maxMessages;
  private final long maxBytes;

  /** How many rows to lock, which follows how many fit into a batch. */
  private int limit;

  private boolean more;

  public Backlog(RowStore store, QueueEntry queue, int maxMessages, long maxBytes) {
    this.store = store;
    this.queue = queue;
    this.cursor = new Cursor(store, queue.id());
    this.maxMessages = maxMessages;
    this.maxBytes = maxBytes;
    this.limit = maxMessages;
  }

  /** Whether the last batch left messages waiting. */
  public boolean hasMore() {
    return more;
  }

  /** Runs outside a transaction. */
  public void tend() {
    cursor.tend();
  }

  /** Claims a batch in its order. That of a relay queue may have bundles. */
  public List<Row> take(Rows rows) {
    long now = store.now();
    List<Row> chosen =
        queue.policy().kind() == QueueKind.RELAY ? chooseDue(rows, now) : chooseAny(rows);
    if (chosen.isEmpty()) {
      List<RowKey> retries =
          rows.lockRange(State.RETRYING, queue.id(), 0, Long.MAX_VALUE, maxMessages);
      more |= Move.all(rows, rows.read(retries, 0), row -> Move.due(row, false, 0, now)) > 0;
    }
    Map<Boolean, List<Row>> expired =
        chosen.stream().collect(Collectors.partitioningBy(row -> row.isExpired(now)));
    DeadLetters.expire(rows, queue, expired.getOrDefault(true, List.of()), now);
    return Triage.claim(
        rows, expired.getOrDefault(false, List.of()), Upkeep.TRANSFER_OWNER, 1, now);
  }

  /** For a transfer: delayed messages go too, and do their waiting at the target. */
  private List<Row> chooseAny(Rows rows) {
    List<Row> chosen = new ArrayList<>();
    int maxDelayed = Math.max(1, limit / 2);
    List<Row> delayed = lockDelayed(rows, Long.MAX_VALUE, maxDelayed);
    add(chosen, delayed, maxBytes / 2);
    int maxReady = limit - chosen.size();
    List<Row> locked =
        Objects.requireNonNull(
            rows.lockFirst(
                queue.id(), cursor.bounds(), maxReady, INLINE_BYTES, Rows.OnLocked.WAIT));
    // Bundles and retries date from before the queue was a transfer queue.
    List<Row> ready = Bundles.first(rows, locked, maxReady, false);
    ready.forEach(row -> cursor.saw(row.key().place(), row.id()));
    add(chosen, ready, maxBytes);
    boolean cut = chosen.size() < delayed.size() + ready.size();
    more = cut || delayed.size() == maxDelayed || ready.size() == maxReady;
    limit = Math.min(maxMessages, 2 * (cut ? chosen.size() : limit));
    return chosen;
  }

  /** For a relay: a broker knows no delays, keys or deduplication ids, so they take effect here. */
  private List<Row> chooseDue(Rows rows, long now) {
    Picked picked = withDue(lockReady(rows), lockDelayed(rows, now, limit));
    var replacing = new Replacing(rows, queue.id());
    List<Row> free = replacing.survivors(store.keyChanges().free(picked.locked()));
    List<Row> usable = picked.inOrder(free, replacing.removed, false);
    List<Row> chosen = new ArrayList<>();
    add(chosen, usable, maxBytes);
    boolean cut = chosen.size() < usable.size();
    // Rows that an open cancel holds up are left to the poll, once there is no looking past them.
    boolean moves = !chosen.isEmpty() || !replacing.removed.isEmpty() || limit < maxMessages;
    more = moves && (cut || picked.full());
    limit = Math.min(maxMessages, cut ? chosen.size() + 1 : 2 * limit);
    return Duplicates.drop(rows, queue, chosen);
  }

  private List<Row> lockDelayed(Rows rows, long dueBy, int most) {
    return rows.read(rows.lockRange(State.DELAYED, queue.id(), 0, dueBy, most), INLINE_BYTES);
  }

  /** Waits for no row with a key, which an application's cancel may keep locked for long. */
  private Picked lockReady(Rows rows) {
    List<Row> locked =
        rows.lockFirst(queue.id(), cursor.bounds(), limit, INLINE_BYTES, Rows.OnLocked.GIVE_WAY);
    List<Row> first = locked != null ? locked : cursor.bounds().read(rows, queue.id(), limit);
    if (locked == null) {
      locked = new ArrayList<>();
      for (boolean keyed : List.of(false, true)) {
        List<RowKey> keys = Row.keys(first.stream().filter(row -> row.hasKey() == keyed).toList());
        locked.addAll(rows.lock(keys, INLINE_BYTES, !keyed));
      }
    }
    locked.forEach(row -> cursor.saw(row.key().place(), row.id()));
    return new Picked(first, locked, first.size() == limit);
  }

  /** Puts each due message where it would be had it been sent when it became due. */
  private Picked withDue(Picked ready, List<Row> due) {
    if (due.isEmpty()) {
      return ready;
    }
    Deque<Row> left = new ArrayDeque<>(due);
    List<Row> merged = new ArrayList<>();
    for (Row row : ready.chosen()) {
      while (!left.isEmpty() && left.getFirst().time() < row.sentAt()) {
        merged.add(left.removeFirst());
      }
      if (left.isEmpty() && due.size() == limit) {
        // Further due messages, which were not read, may come before this one.
        break;
      }
      merged.add(row);
    }
    if (!ready.full()) {
      merged.addAll(left);
    }
    List<Row> locked = Stream.concat(ready.locked().stream(), due.stream()).toList();
    return new Picked(merged, locked, ready.full() || due.size() == limit);
  }

  private void add(List<Row> chosen, List<Row> candidates, long mostBytes) {
    int messages = Bundles.count(chosen);
    long bytes = chosen.stream().mapToLong(Row::size).sum();
    for (Row row : candidates) {
      bytes += row.size();
      messages += row.key().messages();
      if (!chosen.isEmpty() && (bytes > mostBytes || messages > maxMessages)) {
        return;
      }
      chosen.add(row);
    }
  }
}
