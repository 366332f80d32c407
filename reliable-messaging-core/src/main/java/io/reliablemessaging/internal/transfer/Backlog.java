package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.DeadLetters;
import io.reliablemessaging.internal.store.Bundles;
import io.reliablemessaging.internal.store.Cursor;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.Places;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.State;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Takes the next batch from the waiting messages of one transfer queue. One thread uses it. */
final class Backlog {

  /** Larger data is read only for the rows that make it into the batch. */
  private static final int INLINE_BYTES = 4096;

  private static final long CURSOR_NANOS = 100_000_000;
  private static final long SAFETY_NET_NANOS = 60_000_000_000L;

  private final QueueEntry queue;
  private final DeadLetters deadLetters;
  private final Cursor cursor;
  private int limit = Request.MAX_ENTRIES;
  private boolean more;
  private long cursorDue = System.nanoTime();
  private long safetyNetDue = cursorDue + SAFETY_NET_NANOS;

  Backlog(QueueEntry queue, Consumers node) {
    this.queue = queue;
    this.deadLetters = node.deadLetters();
    this.cursor = new Cursor(node.database(), queue.id());
  }

  /** Whether the last batch left messages behind. */
  boolean hasMore() {
    return more;
  }

  /** Claims a batch in its order. Delayed messages go too, and do their waiting at the target. */
  List<Numbered> take(Sql sql, long now) throws SQLException {
    List<RowKey> chosen = new ArrayList<>();
    long bytes = 0;
    int maxDelayed = Math.max(1, limit / 2);
    List<LockedRows.Locked> delayed =
        LockedRows.lock(sql, State.DELAYED, queue.id(), 0, Long.MAX_VALUE, maxDelayed);
    for (LockedRows.Locked row : delayed) {
      if (!chosen.isEmpty() && bytes + row.size() > Request.MAX_DATA_BYTES / 2) {
        break;
      }
      chosen.add(row);
      bytes += row.size();
    }
    List<RowKey> unread = new ArrayList<>(chosen);
    Map<Long, Row> read = new HashMap<>();
    int maxReady = limit - chosen.size();
    List<Row> ready =
        ReadyRows.lock(sql, queue.id(), cursor.bounds(), maxReady, INLINE_BYTES, true);
    // Bundles date from before the queue was a transfer queue.
    ready = Bundles.first(sql, queue.id(), ready, maxReady, false);
    for (Row row : ready) {
      if (!chosen.isEmpty() && bytes + row.size() > Request.MAX_DATA_BYTES) {
        break;
      }
      cursor.saw(row.place(), row.id());
      chosen.add(row);
      bytes += row.size();
      if (row.data() == null) {
        unread.add(row);
      } else {
        read.put(row.id(), row);
      }
    }
    if (!unread.isEmpty()) {
      LockedRows.read(sql, unread).forEach(row -> read.put(row.id(), row));
    }
    boolean cut = chosen.size() < delayed.size() + ready.size();
    more = cut || delayed.size() == maxDelayed || ready.size() == maxReady;
    if (chosen.isEmpty()) {
      // Retries date from before the queue was a transfer queue, and no consumer will end them.
      var retries =
          LockedRows.lock(sql, State.RETRYING, queue.id(), 0, Long.MAX_VALUE, Request.MAX_ENTRIES);
      more |= LockedRows.makeReady(sql, retries, false, now) > 0;
    }
    limit = Math.min(Request.MAX_ENTRIES, 2 * (cut ? chosen.size() : limit));
    return claim(
        sql, chosen.stream().map(key -> Objects.requireNonNull(read.get(key.id()))).toList(), now);
  }

  private List<Numbered> claim(Sql sql, List<Row> rows, long now) throws SQLException {
    List<Row> living = new ArrayList<>(rows.size());
    List<Row> expired = new ArrayList<>();
    for (Row row : rows) {
      (row.expiresAt() != 0 && row.expiresAt() <= now ? expired : living).add(row);
    }
    deadLetters.expire(sql, queue, expired);
    List<? extends RowKey> keys = ReadyRows.claim(sql, living, Places.NUMBERED, now);
    List<Numbered> batch = new ArrayList<>(living.size());
    for (int i = 0; i < living.size(); i++) {
      batch.add(Numbered.of(keys.get(i), living.get(i)));
    }
    return batch;
  }

  /** Moves the lower bounds, and now and then looks below them. Runs outside a transaction. */
  void tendCursor() {
    long now = System.nanoTime();
    if (now - safetyNetDue > 0) {
      safetyNetDue = now + SAFETY_NET_NANOS;
      cursor.recoverMissed();
    } else if (now - cursorDue > 0 && cursor.isBehind()) {
      cursorDue = now + CURSOR_NANOS;
      cursor.advance();
    }
  }
}
