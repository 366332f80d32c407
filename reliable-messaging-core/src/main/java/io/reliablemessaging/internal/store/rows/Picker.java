package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which ready rows a claimer goes for, and locks them. Mostly those are the first ones.
 * With a selector, or while tenants compete, they are chosen before the claim's transaction begins.
 *
 * <p>An open transaction of the application's may keep a row with a key locked for long, so no
 * claim waits for such a row.
 */
final class Picker {

  private final RowStore store;
  private final QueueEntry queue;
  private final Cursor cursor;
  private final Claimer.@Nullable Matcher matcher;
  private final @Nullable SelectiveSearch search;
  private final Rotation rotation = new Rotation();

  /** Whether the tenants have more ready messages than a claim takes. */
  private boolean contended;

  /** Whether this claim takes the tenants by turns. */
  private boolean rotates;

  private long heldUntil = Times.NEVER;

  /**
   * Whether fresh messages go first in the next claim that finds more than enough returned ones.
   */
  private boolean freshFirst;

  /** Whether the next probe of an outage is the newest message. */
  private boolean probesNewest;

  /** Whether crash suspects that this node may not hold lie at the head of the queue. */
  private boolean suspectsAhead;

  /** How many messages to lock, when that must be more than can be claimed. */
  private int lookAhead;

  /** How many further rows to go for, since that many could not be had. */
  private int passed;

  private int messagesPerRow = 1;

  /** When a claim last gave way to whoever had locked a row, and how long claims have done so. */
  private @Nullable Long gaveWayAt;

  private long gaveWayNanos;

  Picker(RowStore store, QueueEntry queue, Cursor cursor, Claimer.@Nullable Matcher matcher) {
    this.store = store;
    this.queue = queue;
    this.cursor = cursor;
    this.matcher = matcher;
    this.search = matcher == null ? null : new SelectiveSearch(store, queue.id(), matcher, cursor);
  }

  boolean isSelective() {
    return search != null;
  }

  /** Begins a claim, and returns whether it must {@link #choose}. */
  boolean choosesFirst(Claimer.Request request) {
    suspectsAhead &= holdsSuspect(request);
    // A selector's search itself reads past the suspects.
    rotates =
        (contended || queue.policy().perTenant().limits())
            && !queue.isSerial()
            && (search != null || !suspectsAhead);
    heldUntil = Times.NEVER;
    return search != null || rotates;
  }

  /** When a tenant may go on that the choice has passed for its rate limit. */
  long heldUntil() {
    return heldUntil;
  }

  private static boolean holdsSuspect(Claimer.Request request) {
    return request.suspectPermit().availablePermits() == 0;
  }

  /** How many messages a claim should look at. */
  int wanted(int limit) {
    return Math.max(limit, lookAhead);
  }

  /** Reads outside a transaction. */
  Found choose(Claimer.Request request) {
    boolean withoutSuspects = holdsSuspect(request) && !queue.isSerial();
    if (search == null || rotates) {
      return rotate(wanted(request.limit()) + passed, withoutSuspects);
    }
    int limit = request.limit() + passed;
    Found found = search.find(limit, withoutSuspects);
    List<Row> matches = found.matches();
    if (!found.more() || matches.isEmpty()) {
      return found;
    }
    List<Row> fresh = List.of();
    int ahead = aheadOfTurns(matches);
    if (isTurnOfFresh(matches)) {
      int priority = matches.get(matches.size() - 1).priority();
      fresh =
          search
              .findBetween(
                  Places.ofTenant(priority, 0),
                  Places.fresh(priority),
                  limit - ahead,
                  withoutSuspects)
              .matches();
    }
    List<Row> chosen =
        fresh.isEmpty()
            ? matches
            : Stream.concat(matches.stream().limit(ahead), fresh.stream()).toList();
    return new Found(chosen, true, 0);
  }

  private Found rotate(int limit, boolean withoutSuspects) {
    long start = store.clock().nanos();
    Limits limits =
        queue.policy().perTenant().limits() ? Limits.ofTenants(store.table(), queue) : null;
    SelectiveSearch selective = search;
    Rotation.Reader reader =
        selective == null
            ? this::read
            : (from, to, size) -> selective.findBetween(from, to, size, withoutSuspects);
    Found found = rotation.choose(reader, limit, tenant -> allowed(limits, tenant));
    heldUntil = limits == null ? Times.NEVER : limits.nextDueAt;
    contended = found.more();
    long cost = Math.min(store.clock().nanos() - start, Tuning.SEARCH_MAX_PAUSE_NANOS);
    // A round of many tenants that are all at their limits is costly.
    return found.matches().isEmpty() && cost > Tuning.SEARCH_SLICE_NANOS
        ? new Found(List.of(), false, cost)
        : found;
  }

  /** Rows that only get parked or dropped count against no limit. */
  private int allowed(@Nullable Limits limits, long tenant) {
    int allowed = limits == null ? Integer.MAX_VALUE : limits.allowedOf(tenant);
    return allowed > 0 ? Math.max(allowed, lookAhead) : 0;
  }

  private Found read(long fromPlace, long toPlace, int limit) {
    Bounds bounds = cursor.bounds().between(fromPlace, toPlace);
    List<Row> first = store.table().use(Mode.READ, rows -> bounds.read(rows, queue.id(), limit));
    return new Found(first, first.size() == limit, 0);
  }

  /**
   * Retries and other returned messages rank before fresh ones. While they alone fill the claims,
   * every second claim takes fresh ones of the same priority first.
   *
   * @param first the rows that fill this claim
   */
  private boolean isTurnOfFresh(List<Row> first) {
    Row last = first.get(first.size() - 1);
    if (!Places.hasTurn(last.key().place()) || queue.isSerial() || suspectsAhead) {
      return false;
    }
    freshFirst = !freshFirst;
    return freshFirst;
  }

  /** How many of the rows rank before the last one, and so stay ahead of the fresh ones. */
  private static int aheadOfTurns(List<Row> first) {
    long rank = Places.rank(first.get(first.size() - 1).key().place());
    return (int) first.stream().filter(row -> row.key().place() < rank).count();
  }

  /**
   * Returns null if the claim must give way to another.
   *
   * @param found what {@link #choose} gave, if it was asked
   * @param gated whether the claim holds the gate, and so must keep the order of groups
   */
  @Nullable Picked lock(
      Rows rows, @Nullable Found found, boolean gated, boolean probes, int limit, long bytes) {
    int wanted = wanted(limit);
    int window =
        found == null ? Math.max(1, wanted / messagesPerRow) + passed : found.matches().size();
    int inline = wanted > limit ? 0 : (int) Math.min(bytes / window, Integer.MAX_VALUE);
    probesNewest ^= probes;
    List<Row> newest =
        probes && probesNewest ? NewestMessage.of(rows, queue.id(), matcher) : List.of();
    if (!newest.isEmpty()) {
      return lockChosen(rows, newest, true, inline, gated);
    }
    if (found != null && search == null) {
      return lockFree(rows, found.matches(), found.more(), inline);
    }
    if (found != null) {
      return lockChosen(rows, found.matches(), found.more(), inline, gated);
    }
    if (suspectsAhead) {
      List<RowKey> others = rows.firstRecoveredLess(queue.id(), Tuning.SUSPECT_RECOVERIES, window);
      return lockChosen(rows, rows.read(others, 0), others.size() == window, inline, gated);
    }
    return lockFirst(rows, window, inline, gated);
  }

  private static Picked lockChosen(
      Rows rows, List<Row> chosen, boolean full, int inline, boolean gated) {
    boolean wait = gated && chosen.stream().noneMatch(Row::hasKey);
    return new Picked(
        chosen, chosen.isEmpty() ? chosen : Bundles.lock(rows, chosen, inline, wait), full);
  }

  private static Picked lockFree(Rows rows, List<Row> chosen, boolean full, int inline) {
    return new Picked(chosen, Bundles.lockFree(rows, chosen, inline), full);
  }

  private @Nullable Picked lockFirst(Rows rows, int window, int inline, boolean gated) {
    Rows.OnLocked onLocked = gated ? Rows.OnLocked.GIVE_WAY : Rows.OnLocked.PASS_UNLESS_BUNDLE;
    List<Row> locked = rows.lockFirst(queue.id(), cursor.bounds(), window, inline, onLocked);
    if (locked != null) {
      gaveWayAt = null;
    } else if (gated) {
      List<Row> chosen = cursor.bounds().read(rows, queue.id(), window);
      Picked picked = lockFree(rows, chosen, chosen.size() == window, inline);
      return givesWay(picked) ? null : picked;
    } else if (isHolderFrozen()) {
      locked = rows.lockFirst(queue.id(), cursor.bounds(), window, inline, Rows.OnLocked.PASS);
    }
    if (locked == null) {
      return null;
    }
    boolean full = locked.size() == window;
    locked = full ? shareWithFresh(rows, locked, inline, onLocked) : locked;
    return new Picked(locked, locked, full);
  }

  private List<Row> shareWithFresh(
      Rows rows, List<Row> locked, int inline, Rows.OnLocked onLocked) {
    int priority = locked.get(locked.size() - 1).priority();
    long to = Places.fresh(priority);
    List<Row> fresh =
        isTurnOfFresh(locked)
            ? rows.lockFirst(
                queue.id(),
                cursor.bounds().between(Places.ofTenant(priority, 0), to),
                locked.size(),
                inline,
                onLocked)
            : null;
    if (fresh == null) {
      return locked;
    }
    List<Row> shared = new ArrayList<>(locked);
    shared.addAll(
        aheadOfTurns(locked), fresh.stream().filter(row -> row.key().place() <= to).toList());
    return shared;
  }

  /** Whether to try again shortly for the rows that a claim could not lock. */
  boolean givesWay(Picked picked) {
    gaveWayAt = picked.missesBriefly() ? gaveWayAt : null;
    return picked.missesBriefly() && !isHolderFrozen();
  }

  /**
   * Counts one more time that a claim has given way, and returns whether that has gone on too long.
   */
  private boolean isHolderFrozen() {
    long now = store.clock().nanos();
    long frozen = Tuning.FROZEN_HOLDER_NANOS;
    // Long after a claim has passed a frozen holder, the lock may be somebody else's.
    boolean afresh = gaveWayAt == null || (gaveWayNanos >= frozen && now - gaveWayAt > frozen);
    // A long time between two claims was not spent waiting.
    gaveWayNanos =
        afresh || gaveWayAt == null ? 0 : gaveWayNanos + Math.min(now - gaveWayAt, frozen / 10);
    gaveWayAt = now;
    return gaveWayNanos >= frozen;
  }

  /**
   * Moves the tenants' turns on after a claim.
   *
   * @param last the last row that had its turn
   * @param cut whether the claim had no room for some of the rows
   */
  void served(Picked picked, @Nullable Row last, boolean cut) {
    contended |=
        (picked.full() || cut)
            && picked.chosen().stream().anyMatch(row -> Places.isTenants(row.key().place()));
    if (rotates || contended) {
      rotation.served(rotates && !cut ? null : last);
    }
  }

  /**
   * Learns from a claim, and returns whether the next one will look elsewhere.
   *
   * @param notHad how many of the chosen rows it could not have
   * @param removed how many rows it parked or dropped
   */
  boolean learn(
      Picked picked, int notHad, int removed, int claimed, int wanted, boolean sawSuspect) {
    if (!picked.locked().isEmpty()) {
      messagesPerRow = Bundles.count(picked.locked()) / picked.locked().size();
    }
    // A tenant with a limit was chosen for what it might have had, and others were left for it.
    boolean misjudged = rotates && (removed > 0 || lookAhead > 0);
    // A long run of rows that only get parked or dropped is crossed in growing steps.
    lookAhead = removed > claimed ? Math.min(2 * wanted, Tuning.CLAIM_MAX) : 0;
    suspectsAhead |= sawSuspect;
    int before = passed;
    passed = queue.isSerial() ? 0 : Math.min(2 * notHad, Tuning.CLAIM_MAX);
    return passed > before || misjudged;
  }
}
