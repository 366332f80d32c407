package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.Inspection.Position;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Table.Mode;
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

  private final RowStore store;
  private final Clock clock;
  private final long queueId;
  private final Claimer.Matcher matcher;
  private final Cursor cursor;
  private final long correlationKey;

  /** A pass reads the queue page by page, and may span several searches. */
  private @Nullable Row passedTo;

  /** The ranks in which this pass has left a message that the cursor must not move past. */
  private final Set<Long> blockedRanks = new HashSet<>();

  /** The places that this pass reads. */
  private long fromPlace = Places.RESUMED;

  private long toPlace = Places.LAST;

  /** The last place at which this search has started again, for which it does so only once. */
  private long restartedAt = Long.MIN_VALUE;

  private boolean passesSuspects;
  private boolean needsConfirming;

  /** Since the last confirmation. Each leaves a deleted row, which is read until it is passed. */
  private int matchesMet;

  private long passStart;
  private long resetAt;
  private long resetDue;

  SelectiveSearch(RowStore store, long queueId, Claimer.Matcher matcher, Cursor cursor) {
    this.store = store;
    this.clock = store.clock();
    this.queueId = queueId;
    this.matcher = matcher;
    this.cursor = cursor;
    this.correlationKey = matcher.correlationKey();
    this.resetAt = clock.nanos();
    this.resetDue = resetAt + store.safetyNetNanos();
  }

  Found find(int limit, boolean withoutSuspects) {
    long start = clock.nanos();
    int size = Math.min(2 * Math.max(limit, Tuning.SEARCH_FEW), Tuning.SEARCH_PAGE);
    for (; ; size = Tuning.SEARCH_PAGE) {
      boolean firstPage = passedTo == null;
      if (firstPage) {
        beginPass(withoutSuspects);
      }
      List<Row> matches = new ArrayList<>();
      boolean full = readPage(size, matches);
      if (!matches.isEmpty() || !full) {
        passedTo = null;
        // A match past the confirmed ids may follow one that has just committed behind this pass.
        if (correlationKey == 0 && (!firstPage || cursor.bounds().hasLateTransactions())) {
          if (!matches.isEmpty() && matches.get(0).id() > cursor.confirmedId()) {
            needsConfirming = true;
            continue;
          }
          if (matches.removeIf(row -> row.id() > cursor.confirmedId())) {
            needsConfirming = true;
            full = true;
          }
        }
        restartedAt = Long.MIN_VALUE;
        // Messages that were given back have no bound, so rereading many is paced.
        long cost = Math.min(clock.nanos() - passStart, Tuning.SEARCH_MAX_PAUSE_NANOS);
        return new Found(
            matches.subList(0, Math.min(limit, matches.size())),
            full || matches.size() > limit,
            matches.isEmpty() && !firstPage ? cost : 0);
      }
      if (clock.nanos() - start > Tuning.SEARCH_SLICE_NANOS) {
        return new Found(List.of(), true, 0);
      }
    }
  }

  /** As {@link #find}, within whole ranks, and goes on until it has a match or the end. */
  Found findBetween(long from, long to, int limit, boolean withoutSuspects) {
    fromPlace = from;
    toPlace = to;
    passedTo = null;
    try {
      Found found = find(limit, withoutSuspects);
      while (found.matches().isEmpty() && found.more()) {
        found = find(limit, withoutSuspects);
      }
      return found;
    } finally {
      fromPlace = Places.RESUMED;
      toPlace = Places.LAST;
      passedTo = null;
    }
  }

  private void beginPass(boolean withoutSuspects) {
    passStart = clock.nanos();
    if (passStart - resetDue > 0 && !store.isExclusive() && correlationKey == 0) {
      resetIfAffordable(passStart);
    }
    blockedRanks.clear();
    passesSuspects = withoutSuspects;
    if (needsConfirming || cursor.awaitsConfirming()) {
      cursor.confirm();
      needsConfirming = false;
      matchesMet = 0;
    }
  }

  /**
   * The safety net for what no cursor can notice, such as a restored database. Matches wait while
   * the queue is read again, so a longer queue makes it rarer.
   */
  private void resetIfAffordable(long now) {
    long messages =
        store
            .table()
            .use(
                Mode.SLOW_READ,
                rows -> rows.counts().inState(State.READY, queueId, Integer.MAX_VALUE))
            .messages();
    // Deleted rows that are not yet vacuumed are not counted, but make the count slow.
    long rest =
        Math.max(
            messages * Tuning.REREAD_REST_PER_MESSAGE_NANOS,
            Tuning.SAFETY_NET_REST * (clock.nanos() - now));
    if (now - resetAt >= rest) {
      cursor.reset();
      resetAt = now;
    }
    resetDue = Math.max(resetAt + rest, now + store.safetyNetNanos());
  }

  /** Adds the page's matches, and returns whether the pass has more pages. */
  private boolean readPage(int size, List<Row> matches) {
    List<Row> page = store.table().use(Mode.READ, rows -> match(rows, page(rows, size), matches));
    if (page.isEmpty()) {
      return false;
    }
    passedTo = page.get(page.size() - 1);
    if (correlationKey == 0) {
      moveCursor(page, matches, page.size() == size);
    }
    return page.size() == size;
  }

  private List<Row> page(Rows rows, int size) {
    Row after = passedTo;
    int inline = Tuning.PAGE_BYTES / size;
    if (correlationKey != 0) {
      Position from = after == null ? new Position(fromPlace, 0) : after.position().next();
      return rows.correlated(queueId, correlationKey, from, size, inline).stream()
          .filter(row -> row.key().place() <= toPlace)
          .toList();
    }
    List<Row> page = new ArrayList<>();
    Bounds bounds = cursor.bounds().between(fromPlace, toPlace);
    for (Bounds.Range range : (after == null ? bounds : bounds.after(after.key())).ranges()) {
      if (page.size() < size) {
        page.addAll(Bundles.page(rows, State.READY, queueId, range, size - page.size(), inline));
      }
    }
    return page;
  }

  private List<Row> match(Rows rows, List<Row> page, List<Row> matches) {
    for (Row row : page) {
      if (passesSuspects && row.history().isSuspect()) {
        blockedRanks.add(Places.rank(row.key().place()));
        continue;
      }
      byte[] data = Bundles.data(rows, row);
      // A row that has moved since it was read is looked at again in the next pass.
      if (data == null || matcher.matches(row, data)) {
        matches.add(row);
      }
    }
    return page;
  }

  private void moveCursor(List<Row> page, List<Row> matches, boolean full) {
    Set<Long> matched = matches.stream().map(Row::id).collect(Collectors.toSet());
    int unconfirmed = 0;
    for (RowKey row : Row.keys(page)) {
      cursor.saw(row.place(), row.id());
      if (matched.contains(row.id())) {
        // Where all messages match, this alone moves the cursor past those that were claimed.
        if (blockedRanks.add(Places.rank(row.place()))) {
          cursor.passBefore(row);
        }
      } else if (row.id() > cursor.confirmedId() && !Places.hasTurn(row.place())) {
        unconfirmed++;
      } else if (!blockedRanks.contains(Places.rank(row.place()))) {
        cursor.pass(row);
      }
    }
    cursor.publish();
    matchesMet += store.table().has(Table.Trait.SLOW_HEAD) ? matches.size() : 0;
    needsConfirming |= unconfirmed > Tuning.SEARCH_FEW || matchesMet > Tuning.SEARCH_PAGE;
    long place = page.get(page.size() - 1).key().place();
    if (full
        && needsConfirming
        && matches.isEmpty()
        && cursor.boundsIds(place)
        && place > restartedAt) {
      // Confirm the whole backlog and start again, so that it is read only once.
      restartedAt = place;
      cursor.saw(place, store.table().use(Mode.READ, rows -> rows.lastReadyId(queueId, place)));
      passedTo = null;
    }
  }
}
