package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongToIntFunction;

/**
 * Chooses ready messages from the tenants of a priority by turns. It walks along their {@linkplain
 * Places places} from where it last stopped, and takes a share from each, so its cost follows what
 * it takes and not what waits. Tenant 0 stands for the messages that have none.
 */
final class Rotation {

  /** Reads the first rows between two places. Finds nothing only if there is nothing. */
  interface Reader {
    Found read(long fromPlace, long toPlace, int limit);
  }

  /** By priority, the tenant whose turn is next. */
  private final long[] next = new long[10];

  /** How many tenants had more than their share in the last round, and have had in this one. */
  private int busyBefore = Tuning.ROTATION_STEPS;

  private int busy;

  /** In every second round a tenant's fresh messages go before its retries, so neither starves. */
  private boolean freshFirst;

  /** Notes that a tenant has had its turn by other means. */
  void served(Row row) {
    next[row.priority()] = row.labels().tenant() + 1;
  }

  Found choose(Reader reader, int limit, LongToIntFunction allowed) {
    var choice = new Choice(reader, limit, allowed);
    for (long from = Places.RESUMED; from <= Places.LAST && !choice.more; ) {
      List<Row> first = reader.read(from, Places.LAST, 1).matches();
      if (first.isEmpty()) {
        break;
      }
      if (first.get(0).key().place() == Places.RESUMED) {
        // They date from when the queue was serial.
        return new Found(reader.read(from, Places.RESUMED, limit).matches(), true, 0);
      }
      int priority = first.get(0).priority();
      choice.goRound(priority);
      from = Places.fresh(priority) + 1;
    }
    return new Found(choice.chosen, choice.more, 0);
  }

  private final class Choice {

    private final Reader reader;
    private final LongToIntFunction allowed;
    private final int share;
    private final List<List<Row>> shares = new ArrayList<>();
    private int room;
    private int page;

    final List<Row> chosen = new ArrayList<>();

    /** Whether a message was left that could have been taken, so no lower priority may go. */
    boolean more;

    Choice(Reader reader, int limit, LongToIntFunction allowed) {
      this.reader = reader;
      this.allowed = allowed;
      this.room = limit;
      this.share = 1 + (limit - 1) / Math.max(1, Math.min(busyBefore, Tuning.ROTATION_STEPS));
      this.page = share + 1;
    }

    /** Goes at most once round the tenants. */
    void goRound(int priority) {
      long start = next[priority];
      if (walk(priority, Places.LAST_TENANT)) {
        busyBefore = busy;
        busy = 0;
        freshFirst = !freshFirst;
        next[priority] = 0;
        walk(priority, start - 1);
      }
      more |= room <= 0;
      for (int i = 0; !shares.isEmpty(); i++) {
        int turn = i;
        shares.forEach(own -> chosen.add(own.get(turn)));
        shares.removeIf(own -> own.size() == turn + 1);
      }
    }

    /** Returns whether it got past the last tenant. */
    private boolean walk(int priority, long last) {
      for (int steps = 0; next[priority] <= last; steps++) {
        if (room <= 0 || (steps >= Tuning.ROTATION_STEPS && !shares.isEmpty())) {
          more = true;
          return false;
        }
        next[priority] = next[priority] == 0 ? stepWithoutTenant(priority) : step(priority, last);
      }
      return true;
    }

    private long stepWithoutTenant(int priority) {
      if (allowed.applyAsInt(0) > 0) {
        Found found =
            reader.read(Places.returned(priority, 0), Places.ofTenant(priority, 0), share + 1);
        List<Row> rows = new ArrayList<>(found.matches());
        if (!found.more()) {
          found = reader.read(Places.fresh(priority), Places.fresh(priority), share + 1);
          rows.addAll(found.matches());
        }
        serve(rows, 0, found.more());
      }
      return 1;
    }

    /** Serves the tenants of one page, and returns the next. */
    private long step(int priority, long last) {
      Found found =
          reader.read(
              Places.ofTenant(priority, next[priority]), Places.fresh(priority, last), page);
      List<Row> rows = found.matches();
      long tenant = last;
      for (int from = 0, to = 0; from < rows.size(); from = to) {
        tenant = rows.get(from).labels().tenant();
        while (to < rows.size() && rows.get(to).labels().tenant() == tenant) {
          to++;
        }
        boolean cut = to == rows.size() && found.more();
        if (room <= 0 || (cut && from > 0 && to - from <= share)) {
          // Several tenants fit a page, so a longer one saves reads.
          page = Math.max(page, Math.min(4 * page, Tuning.SEARCH_PAGE));
          return tenant;
        }
        serve(rows.subList(from, to), tenant, cut);
      }
      page = share + 1;
      return (found.more() ? tenant : last) + 1;
    }

    /** {@code cut} says that the tenant may have more than these rows. */
    private void serve(List<Row> rows, long tenant, boolean cut) {
      int allowance = allowed.applyAsInt(tenant);
      int wanted = Math.min(Math.min(share, room), allowance);
      if (wanted <= 0 || rows.isEmpty()) {
        return;
      }
      List<Row> taken = first(rows, wanted);
      if (cut || taken.size() < rows.size()) {
        busy++;
        more |= wanted < allowance;
        Row last = taken.get(taken.size() - 1);
        if (freshFirst && Places.isDue(last.key().place())) {
          taken =
              first(withFreshFirst(taken, Places.fresh(last.priority(), tenant), wanted), wanted);
        }
      }
      room -= Bundles.count(taken);
      shares.add(taken);
    }

    private List<Row> withFreshFirst(List<Row> rows, long freshPlace, int wanted) {
      List<Row> all = new ArrayList<>(rows);
      int givenBack = (int) rows.stream().filter(row -> !Places.isDue(row.key().place())).count();
      all.addAll(givenBack, reader.read(freshPlace, freshPlace, wanted).matches());
      return all;
    }

    private static List<Row> first(List<Row> rows, int messages) {
      int count = 0;
      for (int left = messages; left > 0 && count < rows.size(); count++) {
        left -= rows.get(count).key().messages();
      }
      return rows.subList(0, count);
    }
  }
}
