package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Chooses ready messages from the tenants of a priority by turns. It walks along their {@linkplain
 * Places places} from where it last stopped, and takes an equal share from each, so its cost
 * follows what it takes and not what waits. Tenant 0 stands for the messages that have none.
 *
 * <p>A claim may take less than was chosen, or nothing, so only {@link #served} moves it on.
 */
final class Rotation {

  /** Reads the first rows between two places. Finds nothing only if there is nothing. */
  interface Reader {
    Found read(long fromPlace, long toPlace, int limit);
  }

  /** How far the turns of one priority have come. */
  private static final class Round {

    /** The tenant whose turn is next. */
    long next;

    /**
     * In every second round a tenant's fresh messages go before its retries, so neither starves.
     */
    boolean freshFirst;

    /** How many tenants had more than their share in the last round, and have had in this one. */
    int busyBefore = Tuning.ROTATION_STEPS;

    int busy;

    Round copy() {
      var copy = new Round();
      copy.next = next;
      copy.freshFirst = freshFirst;
      copy.busyBefore = busyBefore;
      copy.busy = busy;
      return copy;
    }

    void beginAgain() {
      next = 0;
      freshFirst = !freshFirst;
      // Shares grow by steps, since a round that began half-way has missed some tenants.
      busyBefore = Math.max(busy, busyBefore / 2);
      busy = 0;
    }
  }

  /** A chosen row, and how many messages of its tenant are chosen before it. */
  private record Ranked(Row row, int behind) {}

  // By priority: as far as claims have come, and as far as the last choice went.
  private final Map<Integer, Round> rounds = new HashMap<>();
  private final Map<Integer, Round> reached = new HashMap<>();

  /** That of the last busy tenant. It tells how many rows a share takes. */
  private int messagesPerRow = 1;

  /** Notes that a claim has dealt with all of the last choice or, if one is given, up to a row. */
  void served(@Nullable Row last) {
    int lowest = last == null ? 0 : last.priority();
    Round before = round(lowest);
    reached.keySet().removeIf(priority -> priority < lowest);
    rounds.putAll(reached);
    reached.clear();
    if (last != null) {
      long tenant = Places.tenant(last.key().place());
      round(lowest).freshFirst = before.freshFirst ^ (tenant < before.next);
      round(lowest).next = tenant + 1;
    }
  }

  private Round round(int priority) {
    return rounds.computeIfAbsent(priority, any -> new Round());
  }

  /** {@code allowed} tells how many messages a tenant may have. */
  Found choose(Reader reader, int limit, LongToIntFunction allowed) {
    reached.clear();
    List<Row> chosen = new ArrayList<>();
    for (long from = Places.RESUMED; from <= Places.LAST; ) {
      List<Row> first = reader.read(from, Places.LAST, 1).matches();
      if (first.isEmpty()) {
        break;
      }
      if (first.get(0).key().place() == Places.RESUMED) {
        // They date from when the queue was serial.
        return new Found(reader.read(from, Places.RESUMED, limit).matches(), true, 0);
      }
      int priority = first.get(0).priority();
      var walk = new Walk(reader, allowed, priority, limit - Bundles.count(chosen));
      chosen.addAll(walk.goRound());
      if (walk.more) {
        return new Found(chosen, true, 0);
      }
      from = Places.fresh(priority) + 1;
    }
    return new Found(chosen, false, 0);
  }

  /** The part of a choice that is made within one priority. */
  private final class Walk {

    private final Reader reader;
    private final LongToIntFunction allowed;
    private final int priority;
    private final Round round;
    private final int share;
    private final List<Ranked> chosen = new ArrayList<>();
    private int room;

    /** How many rows to read at once. */
    private int page;

    /** Whether a message was left that could have been taken, so no lower priority may go. */
    boolean more;

    Walk(Reader reader, LongToIntFunction allowed, int priority, int limit) {
      this.reader = reader;
      this.allowed = allowed;
      this.priority = priority;
      this.round = round(priority).copy();
      this.room = limit;
      this.share = share(limit, round.busyBefore);
      this.page = pageForShare();
      reached.put(priority, round);
    }

    /** For fast consumers a share is a number of whole bundles, so that none need be split. */
    private static int share(int limit, int busy) {
      int even = limit / Math.max(1, Math.min(busy, Tuning.ROTATION_STEPS));
      int bundle = Bundles.MAX_MESSAGES;
      return even >= bundle || limit >= Tuning.ROTATION_WHOLE_BUNDLES * bundle
          ? Math.max(1, even / bundle) * bundle
          : Math.max(1, even);
    }

    private int pageForShare() {
      return 2 + (share - 1) / messagesPerRow;
    }

    /** Goes at most once round the tenants, and mixes their shares evenly. */
    List<Row> goRound() {
      long start = round.next;
      if (walkTo(Places.LAST_TENANT)) {
        round.beginAgain();
        walkTo(start - 1);
      }
      more |= room <= 0;
      return chosen.stream()
          .sorted(Comparator.comparingInt(Ranked::behind))
          .map(Ranked::row)
          .toList();
    }

    /** Returns whether it got past the last tenant. */
    private boolean walkTo(long last) {
      for (int steps = 0; round.next <= last; steps++) {
        if (room <= 0 || (steps >= Tuning.ROTATION_STEPS && !chosen.isEmpty())) {
          more = true;
          return false;
        }
        round.next = round.next == 0 ? stepWithoutTenant() : step(last);
      }
      return true;
    }

    private long stepWithoutTenant() {
      if (allowed.applyAsInt(0) <= 0) {
        return 1;
      }
      Found found = read(Places.returned(priority, 0), Places.ofTenant(priority, 0));
      List<Row> rows = new ArrayList<>(found.matches());
      if (!found.more()) {
        found = read(Places.fresh(priority), Places.fresh(priority));
        rows.addAll(found.matches());
      }
      return serve(rows, 0, found.more()) ? 1 : 0;
    }

    /** Serves the tenants of one page, and returns the next. */
    private long step(long last) {
      Found found = read(Places.ofTenant(priority, round.next), Places.fresh(priority, last));
      List<Row> rows = found.matches();
      long tenant = last;
      for (int from = 0, to = 0; from < rows.size(); from = to) {
        tenant = rows.get(from).labels().tenant();
        while (to < rows.size() && rows.get(to).labels().tenant() == tenant) {
          to++;
        }
        List<Row> own = rows.subList(from, to);
        boolean cut = to == rows.size() && found.more();
        if (cut && from > 0 && Bundles.count(own) <= share) {
          // Several tenants fit a page, so a longer one saves reads.
          page = Math.max(page, Math.min(4 * page, Tuning.SEARCH_PAGE));
          return tenant;
        }
        if (!serve(own, tenant, cut)) {
          return tenant;
        }
      }
      page = pageForShare();
      return (found.more() ? tenant : last) + 1;
    }

    /** Reads more than a share, if there is so much. */
    private Found read(long fromPlace, long toPlace) {
      Found found = reader.read(fromPlace, toPlace, page);
      return found.more() && page <= share && Bundles.count(found.matches()) <= share
          ? reader.read(fromPlace, toPlace, share + 1)
          : found;
    }

    /**
     * Returns false if the tenant's turn must wait for the next claim. A part of a share would
     * leave the same tenant short in each round.
     *
     * @param cut whether the tenant may have more than these rows
     */
    private boolean serve(List<Row> rows, long tenant, boolean cut) {
      int allowance = rows.isEmpty() ? 0 : allowed.applyAsInt(tenant);
      int wanted = Math.min(share, allowance);
      if (wanted <= 0) {
        return true;
      }
      List<Row> taken = first(rows, wanted);
      if (Bundles.count(taken) > room && !chosen.isEmpty()) {
        room = 0;
        return false;
      }
      if (cut || Bundles.count(taken) < Bundles.count(rows)) {
        round.busy++;
        messagesPerRow = Bundles.count(rows) / rows.size();
        more |= wanted < allowance;
        if (round.freshFirst && Places.isDue(taken.get(taken.size() - 1).key().place())) {
          taken = first(withFreshFirst(taken, Places.fresh(priority, tenant)), wanted);
        }
      }
      int behind = 0;
      for (Row row : taken) {
        chosen.add(new Ranked(row, behind));
        behind += row.key().messages();
      }
      room -= behind;
      return true;
    }

    private List<Row> withFreshFirst(List<Row> rows, long freshPlace) {
      List<Row> all = new ArrayList<>(rows);
      int givenBack = (int) rows.stream().filter(row -> !Places.isDue(row.key().place())).count();
      all.addAll(givenBack, read(freshPlace, freshPlace).matches());
      return all;
    }

    /** A small share is met exactly, and a large one to the nearest whole bundle. */
    private static List<Row> first(List<Row> rows, int share) {
      List<Row> first = new ArrayList<>();
      int left = share;
      for (int i = 0; i < rows.size() && left > 0; i++) {
        Row row = rows.get(i);
        int messages = row.key().messages();
        if (messages > left && share < Bundles.MAX_MESSAGES) {
          first.addAll(Bundles.unpack(row, new byte[0]).subList(0, left));
        } else if (messages <= 2 * left) {
          first.add(row);
        }
        left -= messages;
      }
      return first;
    }
  }
}
