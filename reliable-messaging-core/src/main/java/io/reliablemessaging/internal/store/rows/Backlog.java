package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Upkeep;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** Takes the next batch from the waiting messages of one transfer queue. One thread uses it. */
public final class Backlog {

  /** Larger data is read only for the rows that make it into the batch. */
  private static final int INLINE_BYTES = 4096;

  private final RowStore store;
  private final QueueEntry queue;
  private final Cursor cursor;
  private final int maxMessages;
  private final long maxBytes;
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

  /** Claims a batch in its order. Delayed messages go too, and do their waiting at the target. */
  public List<Row> take(Rows rows) {
    long now = store.now();
    List<Row> chosen = new ArrayList<>();
    int maxDelayed = Math.max(1, limit / 2);
    List<Row> delayed =
        rows.read(
            rows.lockRange(State.DELAYED, queue.id(), 0, Long.MAX_VALUE, maxDelayed), INLINE_BYTES);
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
    if (chosen.isEmpty()) {
      List<RowKey> retries =
          rows.lockRange(State.RETRYING, queue.id(), 0, Long.MAX_VALUE, maxMessages);
      more |= Move.all(rows, rows.read(retries, 0), row -> Move.due(row, false, 0, now)) > 0;
    }
    limit = Math.min(maxMessages, 2 * (cut ? chosen.size() : limit));
    Map<Boolean, List<Row>> expired =
        chosen.stream().collect(Collectors.partitioningBy(row -> row.isExpired(now)));
    DeadLetters.expire(rows, queue, expired.getOrDefault(true, List.of()), now);
    return Triage.claim(
        rows, expired.getOrDefault(false, List.of()), Upkeep.TRANSFER_OWNER, 1, now);
  }

  private static void add(List<Row> chosen, List<Row> candidates, long maxBytes) {
    long bytes = chosen.stream().mapToLong(Row::size).sum();
    for (Row row : candidates) {
      bytes += row.size();
      if (!chosen.isEmpty() && bytes > maxBytes) {
        return;
      }
      chosen.add(row);
    }
  }
}
