package io.reliablemessaging.internal.store;

import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * A bundle is one row for several messages that were committed together and differ only in their
 * data. Whatever treats them alike costs one row's work; anything else first splits the bundle into
 * a row for each.
 *
 * <p>The messages of a bundle have the ids just below its own, so a split keeps the order, and no
 * statement that names a message can touch its bundle. The data is the messages' lengths, four
 * bytes each, and then their data.
 */
public final class Bundles {

  /** On a server, the ids that rows are given must step by more than this. */
  private static final int MAX_MESSAGES = 100;

  static final int MAX_BYTES = 256 << 10;

  /** A larger message gains little, and would make a page of messages heavy. */
  private static final int MAX_MESSAGE_BYTES = 8 << 10;

  /** The columns that a split copies to each message. All others are empty in a bundle. */
  static final String SHARED_COLUMNS =
      """
      state, queue_id, place, priority, sent_at, changed_at, deliveries, attempts, recoveries,
        transferred, expires_at, origin_queue_id, dead_reason, last_error""";

  private Bundles() {}

  /** Replaces each run of like messages by bundles. The order stays. */
  public static List<NewRow> pack(List<NewRow> messages) {
    List<NewRow> rows = new ArrayList<>();
    for (int from = 0, to; from < messages.size(); from = to) {
      NewRow first = messages.get(from);
      int bytes = first.size();
      for (to = from + 1; to < messages.size() && to - from < MAX_MESSAGES; to++) {
        NewRow next = messages.get(to);
        if (!mayShare(first, next) || bytes + next.size() > MAX_BYTES) {
          break;
        }
        bytes += next.size();
      }
      rows.add(to - from == 1 ? first : bundle(messages.subList(from, to), bytes));
    }
    return rows;
  }

  private static boolean mayShare(NewRow first, NewRow next) {
    return mayBeBundled(first)
        && mayBeBundled(next)
        && first.queueId() == next.queueId()
        && first.priority() == next.priority()
        && first.timeToLiveMillis() == next.timeToLiveMillis()
        && first.transferred() == next.transferred();
  }

  private static boolean mayBeBundled(NewRow row) {
    return row.isPlain() && row.correlationKey() == 0 && row.size() <= MAX_MESSAGE_BYTES;
  }

  private static NewRow bundle(List<NewRow> messages, int bytes) {
    ByteBuffer data = ByteBuffer.allocate(headerBytes(messages.size()) + bytes);
    messages.forEach(message -> data.putInt(message.size()));
    messages.forEach(message -> data.put(message.data()));
    return messages.get(0).asBundle(messages.size(), data.array());
  }

  static int headerBytes(int messages) {
    return messages == 1 ? 0 : Integer.BYTES * messages;
  }

  /** The messages of a bundle, as the rows that a split would make. */
  public static List<Row> unpack(Row bundle, RowKey key, byte[] data) {
    int count = bundle.messages();
    List<Row> messages = new ArrayList<>(count);
    // Damaged lengths give messages that are found unreadable, and every byte is in one of them.
    ByteBuffer lengths = ByteBuffer.wrap(Arrays.copyOf(data, headerBytes(count)));
    int from = Math.min(headerBytes(count), data.length);
    for (int left = count; left > 0; left--) {
      int rest = data.length - from;
      int length = left == 1 ? rest : Math.max(0, Math.min(lengths.getInt(), rest));
      messages.add(
          bundle.bundled(key, bundle.id() - left, Arrays.copyOfRange(data, from, from + length)));
      from += length;
    }
    return messages;
  }

  /** The ids of a row's messages. */
  public static LongStream ids(RowKey row) {
    return row.messages() == 1
        ? LongStream.of(row.id())
        : LongStream.range(row.id() - row.messages(), row.id());
  }

  public static int count(List<? extends RowKey> rows) {
    int messages = 0;
    for (RowKey row : rows) {
      messages += row.messages();
    }
    return messages;
  }

  /**
   * The first of some locked ready rows, with at most {@code limit} messages in all.
   *
   * @param whole whether bundles that nobody has seen may stay whole
   */
  public static List<Row> first(Sql sql, long queueId, List<Row> locked, int limit, boolean whole)
      throws SQLException {
    List<Row> rows = new ArrayList<>(locked.size());
    int room = limit;
    for (Row row : locked) {
      boolean stays = row.messages() == 1 || (whole && row.deliveries() == 0);
      if (room == 0 || (stays && row.messages() > room && !rows.isEmpty())) {
        break;
      }
      List<Row> more = List.of(row);
      if (!stays || row.messages() > room) {
        List<Row> messages = split(sql, row);
        more =
            locate(sql, State.READY, queueId, messages.subList(0, Math.min(room, messages.size())));
      }
      rows.addAll(more);
      room -= count(more);
    }
    return rows;
  }

  /**
   * Gives those of the messages that were read from a bundle a row of their own, unless the bundle
   * has moved or {@code locking} passes over it. Returns all of them, with their present keys.
   */
  static List<Row> separate(Sql sql, State state, long queueId, List<Row> messages, String locking)
      throws SQLException {
    if (messages.stream().allMatch(message -> message.bundle() == null)) {
      return messages;
    }
    for (Row bundle : sql.dialect().lockBundles(sql, state, queueId, messages, locking)) {
      split(sql, bundle);
    }
    return locate(sql, state, queueId, messages);
  }

  /** Splits a locked bundle, and returns its messages, whose locators are not known yet. */
  static List<Row> split(Sql sql, Row bundle) throws SQLException {
    byte[] data = Objects.requireNonNullElse(ReadyRows.data(sql, bundle), new byte[0]);
    List<Row> messages = unpack(bundle, bundle, data);
    sql.dialect().insertUnbundled(sql, bundle, messages);
    LockedRows.delete(sql, List.of(bundle));
    return messages;
  }

  private static List<Row> locate(Sql sql, State state, long queueId, List<Row> rows)
      throws SQLException {
    Map<Long, List<Row>> places =
        rows.stream()
            .filter(row -> row.bundle() != null)
            .collect(Collectors.groupingBy(Row::place));
    Map<Long, RowKey> keys = new HashMap<>();
    for (Map.Entry<Long, List<Row>> place : places.entrySet()) {
      for (RowKey key : LockedRows.locate(sql, state, queueId, place.getKey(), place.getValue())) {
        keys.put(key.id(), key);
      }
    }
    return rows.stream()
        .map(row -> row.bundle() == null ? row : row.unbundled(keys.getOrDefault(row.id(), row)))
        .toList();
  }
}
