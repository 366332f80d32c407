package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.store.Inspection.Matches;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Lookups.Sent;
import io.reliablemessaging.internal.store.rows.Lookups.Window;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Finds messages of any queue and state. No index has their message ids, which would cost every
 * send. Such an id tells when it was made, so the rows of that time are read, in ever wider
 * windows.
 */
record Finder(Table table) {

  /** A row that moves between being listed and being read is looked for again, so many times. */
  private static final int LOOKS = 5;

  /** A message is stored with its sender's commit, so a window reaches mostly forward. */
  private static final long FIRST_WINDOW_MILLIS = 16;

  private static final int WINDOW_GROWTH = 16;
  private static final long WIDEST_WINDOW_MILLIS = 1L << 24;
  private static final long ALL_TIME_MILLIS = 1L << 50;

  /** Most messages are delivered within this time of being due, where looking first saves work. */
  private static final long PROMPT_MILLIS = 10_000;

  /** The copies of a publication are written together. */
  private static final long COPIES_MILLIS = 10;

  /** The search ends with the first window that has more. */
  private static final int MOST_ROWS = 5000;

  /** What the whole search may read. The first looks leave half of it for the thorough ones. */
  private static final long MOST_BYTES = 10 << 20;

  private static final long BYTES_PER_READ = 1 << 20;

  Matches labelled(Set<Keys.WideKey> keys, long correlationKey, int limit) {
    List<Long> halves = keys.stream().map(Keys.WideKey::key).toList();
    Map<Long, Row> found = new HashMap<>();
    Consumer<List<Row>> check =
        rows ->
            rows.stream()
                .filter(
                    row ->
                        row.correlationKey() == correlationKey || keys.contains(row.labels().key()))
                .forEach(row -> found.put(row.id(), row));
    // These first: one that is split meanwhile leaves rows that the look below finds.
    for (Head head : table.use(Mode.SLOW_READ, rows -> rows.heads(State.CLAIMED, State.CLAIMED))) {
      check.accept(table.use(Mode.SLOW_READ, rows -> MixedBundles.inFlight(rows, head.queueId())));
    }
    for (int look = 0; look < LOOKS; look++) {
      List<RowKey> listed =
          table.use(Mode.SLOW_READ, rows -> rows.lookups().labelled(halves, correlationKey, limit));
      List<RowKey> unread =
          listed.stream().distinct().filter(key -> !found.containsKey(key.id())).toList();
      List<Row> read = read(unread, Scan.INLINE_BYTES);
      check.accept(read);
      if (read.size() == unread.size() || found.size() >= limit) {
        return new Matches(List.copyOf(found.values()), found.size() < limit);
      }
    }
    return new Matches(List.copyOf(found.values()), false);
  }

  Matches withId(String messageId, long time, long delay) {
    var search = new Search(messageId, time);
    for (long width = FIRST_WINDOW_MILLIS;
        width <= FIRST_WINDOW_MILLIS * WINDOW_GROWTH && search.found.isEmpty();
        width *= WINDOW_GROWTH) {
      search.look(width, time + delay - width, time + delay + PROMPT_MILLIS);
    }
    search.bytesLeft += MOST_BYTES / 2;
    boolean whole = true;
    for (long width = FIRST_WINDOW_MILLIS * WINDOW_GROWTH;
        width <= WIDEST_WINDOW_MILLIS && whole && search.found.isEmpty();
        width *= WINDOW_GROWTH) {
      whole =
          search.look(
              width == WIDEST_WINDOW_MILLIS ? ALL_TIME_MILLIS : width,
              Long.MIN_VALUE,
              Long.MAX_VALUE);
    }
    if (!search.found.isEmpty()) {
      search.lookForCopies();
    }
    return new Matches(List.copyOf(search.found.values()), whole || !search.found.isEmpty());
  }

  private List<Row> read(List<RowKey> keys, int inline) {
    List<Row> found = new ArrayList<>();
    for (List<RowKey> alike : RowKey.byStateAndQueue(keys)) {
      found.addAll(table.use(Mode.SLOW_READ, rows -> rows.read(alike, inline)));
    }
    return found;
  }

  /** The search for one message id. */
  private final class Search {
    private final String messageId;
    private final long time;
    private final Set<Long> seen = new HashSet<>();
    private final Map<Long, Row> found = new HashMap<>();
    private long bytesLeft = MOST_BYTES / 2;

    Search(String messageId, long time) {
      this.messageId = messageId;
      this.time = time;
    }

    /** Reads the nearest rows first, up to the message. Returns false if it met a limit. */
    boolean look(long width, long firstPlace, long lastPlace) {
      List<Sent> listed = list(new Window(time - width / 4, time + width, firstPlace, lastPlace));
      return readSome(listed, true) && listed.size() < MOST_ROWS;
    }

    /** Each subscription has a copy, so more can be only in other queues, or among dead letters. */
    void lookForCopies() {
      Row first = found.values().iterator().next();
      if (MessageCodec.isPublication(Objects.requireNonNull(first.data()))) {
        long at = first.sentAt();
        boolean dead = first.history().originQueueId() != 0;
        bytesLeft = MOST_BYTES;
        List<Sent> near =
            list(
                new Window(at - COPIES_MILLIS, at + COPIES_MILLIS, Long.MIN_VALUE, Long.MAX_VALUE));
        readSome(
            near.stream()
                .filter(one -> dead || one.key().queueId() != first.key().queueId())
                .toList(),
            false);
      }
    }

    private List<Sent> list(Window window) {
      return table.use(Mode.SLOW_READ, rows -> rows.lookups().sentBetween(window, MOST_ROWS));
    }

    private boolean readSome(List<Sent> listed, boolean untilFound) {
      List<RowKey> keys =
          listed.stream()
              .filter(one -> !seen.contains(one.key().id()))
              .sorted(Comparator.comparingLong(one -> Math.abs(one.at() - time)))
              .map(Sent::key)
              .toList();
      int from = 0;
      while (from < keys.size() && bytesLeft > 0 && (!untilFound || found.isEmpty())) {
        int to = from;
        for (long end = bytesLeft - BYTES_PER_READ;
            to < keys.size() && to - from < Scan.PAGE && bytesLeft > end;
            to++) {
          bytesLeft -= keys.get(to).size();
        }
        read(keys.subList(from, to), Integer.MAX_VALUE).forEach(this::check);
        from = to;
      }
      return from == keys.size();
    }

    private void check(Row row) {
      seen.add(row.id());
      byte[] data = row.data();
      if (data != null) {
        for (Row message : row.key().messages() == 1 ? List.of(row) : Bundles.unpack(row, data)) {
          if (messageId.equals(MessageCodec.messageId(Objects.requireNonNull(message.data())))) {
            found.put(message.id(), message);
          }
        }
      }
    }
  }
}
