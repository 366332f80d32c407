package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads, locks and claims the ready rows of a queue. {@code inline} is the largest data to read.
 */
public final class ReadyRows {

  private static final String SELECT = "SELECT " + Row.COLUMNS + "FROM rm_message ";

  static final String FROM_HEAD =
      SELECT
          + "WHERE state = {ready} AND queue_id = ? ORDER BY state, queue_id, place, id LIMIT ? ";

  /** From here on the message holds its group, and is no longer a possible duplicate. */
  static final String CLAIM =
      """
      UPDATE rm_message SET state = {claimed}, place = ?, changed_at = ?, held_group = group_key,
        dedup_key = NULL, dedup_check = NULL
      WHERE {rows}
      """;

  /** A page seldom needs more than its first bundles, so their data is read one by one. */
  private static final String SELECT_PAGE = SELECT.replace("size <= ?", "size * {messages} <= ?");

  private static final String AT_PLACE =
      SELECT_PAGE
          + """
          WHERE state = ? AND queue_id = ? AND place = ? AND id >= ?
          ORDER BY state, queue_id, place, id LIMIT ?
          """;

  private static final String AFTER_PLACE =
      SELECT_PAGE
          + """
          WHERE state = ? AND queue_id = ? AND place >= ? AND place <= ?
          ORDER BY state, queue_id, place, id LIMIT ?
          """;

  private static final String CORRELATED =
      SELECT
          + """
          WHERE {correlation} = ? AND {isReady} AND queue_id + 0 = ?
            AND ({correlationPlace} > ? OR {correlationPlace} = ? AND id >= ?)
          ORDER BY {correlation}, {correlationPlace}, id LIMIT ?
          """;

  private static final String BY_KEY =
      SELECT + "WHERE {rows} AND state + 0 = ? AND queue_id + 0 = ? ";

  private ReadyRows() {}

  /** Locks rows in claiming order. With {@code wait} none that is locked is passed over. */
  public static List<Row> lock(
      Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return sql.dialect().lockReady(sql, queueId, bounds, limit, inline, wait);
  }

  /**
   * Locks rows in claiming order, but returns null if that passed over a bundle. Whoever has locked
   * one may be splitting it, and leave most of its messages ready.
   */
  public static @Nullable List<Row> lockInTurn(
      Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return sql.dialect().lockInTurn(sql, queueId, bounds, limit, inline, wait);
  }

  /** Locks those of the rows that are still ready, and returns them in claiming order. */
  public static List<Row> lock(Sql sql, long queueId, List<Row> keys, int inline, boolean wait)
      throws SQLException {
    // Passing over a bundle that another claim is splitting would break the order.
    List<Row> rows = Bundles.separate(sql, State.READY, queueId, keys, "{forUpdate}");
    return sql.dialect().lockReady(sql, queueId, rows, inline, wait);
  }

  /** Those of the rows that are still in this state and queue: a dead letter changes its queue. */
  static List<Row> byKey(
      Sql sql, State state, long queueId, List<? extends RowKey> keys, int inline, String locking)
      throws SQLException {
    List<Row> rows =
        sql.list(BY_KEY + locking, Row::read, inline, new Sql.RowSet(keys), state.code(), queueId);
    rows.sort(Row.ORDER);
    return rows;
  }

  /** Reads rows in claiming order, without locks and without regard to late transactions. */
  public static List<Row> peek(Sql sql, long queueId, Bounds bounds, int limit, int inline)
      throws SQLException {
    List<Row> rows = new ArrayList<>();
    for (Bounds.Range range : bounds.ranges()) {
      if (rows.size() < limit) {
        rows.addAll(page(sql, State.READY, queueId, range, limit - rows.size(), inline));
      }
    }
    return rows;
  }

  /** Reads the first rows with fewer than so many recoveries, without locks or data. */
  public static List<Row> peekRecoveredLess(Sql sql, long queueId, int recoveries, int limit)
      throws SQLException {
    return sql.list(
        SELECT
            + """
            WHERE state = {ready} AND queue_id = ? AND recoveries < ?
            ORDER BY state, queue_id, place, id LIMIT ?
            """,
        Row::read,
        0,
        queueId,
        recoveries,
        limit);
  }

  /** Reads the rows of any state that follow a row, or the first ones. */
  public static List<Row> peekAfter(
      Sql sql, State state, long queueId, @Nullable Row after, int limit, int inline)
      throws SQLException {
    var range =
        after == null
            ? new Bounds.Range(Long.MIN_VALUE, 0, Long.MAX_VALUE)
            : new Bounds.Range(after.place(), after.id() + 1, Long.MAX_VALUE);
    return page(sql, state, queueId, range, limit, inline);
  }

  /** Reads single messages, those in bundles too. */
  static List<Row> page(
      Sql sql, State state, long queueId, Bounds.Range range, int limit, int inline)
      throws SQLException {
    List<Row> messages = new ArrayList<>();
    // One more, since the range may start just after the last message of a bundle.
    for (Row row : rows(sql, state, queueId, range, limit + 1, inline)) {
      if (messages.size() >= limit) {
        break;
      }
      if (row.messages() == 1) {
        messages.add(row);
        continue;
      }
      byte[] data = data(sql, row);
      if (data == null) {
        // The bundle has moved, perhaps by a split, which leaves its messages in the range.
        return page(sql, state, queueId, range, limit, inline);
      }
      for (Row message : Bundles.unpack(row, new RowKey.Bare(row.id(), row.locator()), data)) {
        if (message.place() > range.fromPlace() || message.id() >= range.fromId()) {
          messages.add(message);
        }
      }
    }
    return messages.subList(0, Math.min(limit, messages.size()));
  }

  private static List<Row> rows(
      Sql sql, State state, long queueId, Bounds.Range range, int limit, int inline)
      throws SQLException {
    int code = state.code();
    long place = range.fromPlace();
    List<Row> rows =
        sql.list(AT_PLACE, Row::read, inline, code, queueId, place, range.fromId(), limit);
    int rest = limit - rows.size();
    if (rest > 0 && range.toPlace() > place) {
      rows.addAll(
          sql.list(
              AFTER_PLACE, Row::read, inline, code, queueId, place + 1, range.toPlace(), rest));
    }
    return rows;
  }

  /** Reads the rows with one correlation key that follow a row, or the first ones. */
  public static List<Row> peekCorrelated(
      Sql sql, long queueId, long key, @Nullable Row after, int limit, int inline)
      throws SQLException {
    long place = after == null ? Places.RESUMED : after.place();
    long id = after == null ? 0 : after.id() + 1;
    return sql.list(CORRELATED, Row::read, inline, key, queueId, place, place, id, limit);
  }

  /** The highest id at a place, or 0. */
  public static long lastId(Sql sql, long queueId, long place) throws SQLException {
    return sql.number(
        """
        SELECT id FROM rm_message WHERE state = {ready} AND queue_id = ? AND place = ?
        ORDER BY state DESC, queue_id DESC, place DESC, id DESC LIMIT 1
        """,
        0,
        queueId,
        place);
  }

  /** A row's data, read now if it did not come with the row. Null if the row has since moved. */
  public static byte @Nullable [] data(Sql sql, Row row) throws SQLException {
    if (row.data() != null) {
      return row.data();
    }
    return sql.first(
        "SELECT {data} FROM rm_message WHERE {rows}",
        found -> Objects.requireNonNullElse(found.getBytes(1), new byte[0]),
        new Sql.RowSet(List.of(row)));
  }

  /** Claims locked rows, and returns their new keys in the same order. */
  public static List<? extends RowKey> claim(Sql sql, List<Row> rows, long owner, long now)
      throws SQLException {
    return rows.isEmpty() ? rows : sql.dialect().claim(sql, rows, owner, now);
  }
}
