package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.Bounds;
import io.reliablemessaging.internal.store.Cursor;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the ready messages that match a selector, without locking any. The cursor moves past those
 * that do not, so they are read once; a required correlation id is looked up in its index.
 */
final class SelectiveSearch {

  private static final int MAX_PAGE = 1000;
  private static final int PAGE_BYTES = 8 << 20;
  private static final long SLICE_NANOS = 50_000_000;

  /** Rereading this many messages is cheaper than settling the cursor. */
  private static final int FEW = 16;

  /** About a hundred times what it takes to read a message again. */
  private static final long REST_PER_ROW_NANOS = 1_000_000;

  /** Messages that match, in claiming order. */
  record Found(List<Row> matches, boolean more, long pauseNanos) {}

  private final Consumers node;
  private final QueueEntry queue;
  private final long queueId;
  private final Selector selector;
  private final Cursor cursor;
  private final long correlationKey;

  /** A pass reads page by page, and may span several searches. */
  private @Nullable Row passedTo;

  private final Set<Long> blockedPlaces = new HashSet<>();
  private boolean passesSuspects;
  private boolean unsettled;
  private long passStart;
  private long resetAt = System.nanoTime();
  private long resetDue;

  SelectiveSearch(Consumers node, QueueEntry queue, Selector selector, Cursor cursor) {
    this.node = node;
    this.queue = queue;
    this.queueId = queue.id();
    this.selector = selector;
    this.cursor = cursor;
    this.resetDue = resetAt + node.safetyNetNanos();
    String correlationId = selector.correlationId();
    this.correlationKey = correlationId == null ? 0 : Keys.of(correlationId);
  }

  Found find(int limit) {
    long start = System.nanoTime();
    for (int size = Math.min(Math.max(2 * limit, 2 * FEW), MAX_PAGE); ; size = MAX_PAGE) {
      boolean firstPage = passedTo == null;
      if (firstPage) {
        beginPass();
      }
      List<Row> matches = new ArrayList<>();
      boolean full = readPage(size, matches);
      // A match past the settled ids may follow one that has just committed behind this pass.
      boolean inOrder =
          correlationKey != 0
              || matches.isEmpty()
              || (firstPage && !cursor.bounds().hasLateTransactions())
              || matches.get(0).id() <= cursor.settledId();
      if (!matches.isEmpty() || !full) {
        passedTo = null;
        unsettled |= !inOrder;
        if (!inOrder) {
          continue;
        }
        if (!firstPage || cursor.bounds().hasLateTransactions()) {
          full |= correlationKey == 0 && matches.removeIf(row -> row.id() > cursor.settledId());
        }
        // Messages that returned to the queue have no bound, so rereading many is paced.
        long cost = System.nanoTime() - passStart;
        long pause = matches.isEmpty() && !firstPage ? Math.min(cost, 1_000_000_000) : 0;
        return new Found(
            matches.subList(0, Math.min(limit, matches.size())),
            full || matches.size() > limit,
            pause);
      }
      if (System.nanoTime() - start > SLICE_NANOS) {

        return new Found(List.of(), true, 0);
      }
    }
  }

  private void beginPass() {
    long now = System.nanoTime();
    if (now - resetDue > 0) {
      resetIfAffordable(now);
    }
    passStart = now;
    blockedPlaces.clear();
    passesSuspects = node.holdings().holdsSuspect() && !queue.isSerial();
    if (unsettled || cursor.awaitsSettling()) {
      cursor.settle();
      unsettled = false;
    }
  }

  /**
   * The safety net for what no cursor can notice, such as a restored database. Matches wait while
   * the queue is read again, so a longer queue makes it rarer.
   */
  private void resetIfAffordable(long now) {
    Database database = node.database();
    if (database.isExclusive() || correlationKey != 0) {
      resetDue = now + Long.MAX_VALUE / 2;
      return;
    }
    long rows =
        database.readPatiently(sql -> Heads.count(sql, State.READY, queueId, Integer.MAX_VALUE));
    // Deleted rows that are not yet vacuumed are not counted, but make the count slow.
    long rest = Math.max(rows * REST_PER_ROW_NANOS, 100 * (System.nanoTime() - now));
    if (now - resetAt >= rest) {
      cursor.reset();
      resetAt = now;
    }
    resetDue = Math.max(resetAt + rest, now + node.safetyNetNanos());
  }

  /** Adds the page's matches, and returns whether the pass has more pages. */
  private boolean readPage(int size, List<Row> matches) {
    Row after = passedTo;
    Bounds bounds = after == null ? cursor.bounds() : cursor.bounds().after(after);
    int inline = PAGE_BYTES / size;
    List<Row> page =
        node.database()
            .read(
                sql -> {
                  List<Row> rows =
                      correlationKey == 0
                          ? ReadyRows.peek(sql, queueId, bounds, size, inline)
                          : ReadyRows.peekCorrelated(
                              sql, queueId, correlationKey, after, size, inline);
                  for (Row row : rows) {
                    if (passesSuspects && Admission.isSuspect(row)) {
                      blockedPlaces.add(row.place());
                    } else if (matches(row, ReadyRows.data(sql, row))) {
                      matches.add(row);
                    }
                  }
                  return rows;
                });
    if (page.isEmpty()) {
      return false;
    }
    passedTo = page.get(page.size() - 1);
    if (correlationKey == 0) {
      moveCursor(page, matches, page.size() == size);
    }
    return page.size() == size;
  }

  private void moveCursor(List<Row> page, List<Row> matches, boolean full) {
    Set<Long> matched = matches.stream().map(Row::id).collect(Collectors.toSet());
    int beyond = 0;
    for (Row row : page) {
      cursor.saw(row.place(), row.id());
      if (matched.contains(row.id())) {
        blockedPlaces.add(row.place());
      } else if (row.id() > cursor.settledId()) {
        beyond++;
      } else if (!blockedPlaces.contains(row.place())) {
        cursor.pass(row);
      }
    }
    cursor.publish();
    unsettled |= beyond > FEW;
    if (full && unsettled && matches.isEmpty()) {
      // Settle the whole backlog and start again, so that it is read only once.
      long place = page.get(page.size() - 1).place();
      cursor.saw(place, node.database().read(sql -> ReadyRows.lastId(sql, queueId, place)));
      passedTo = null;
    }
  }

  private boolean matches(Row row, byte @Nullable [] data) {
    try {
      // A row that has moved since it was read is looked at again in the next pass.
      return data == null || selector.matches(node.messages().read(row, data));
    } catch (UnreadableMessageException e) {
      // Claiming it is what gets it dead-lettered.
      return true;
    }
  }
}
