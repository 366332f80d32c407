package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Counts for operators. Each stops after {@code limit} rows, so that its cost can be bounded. */
public final class Counts {

  /** Only the index is read for each row; the ages come from the first row of each rank. */
  private static final String UNDELIVERED =
      """
      SELECT sum(messages),
        sum(CASE WHEN state IN ({delayed}, {retrying}) AND place > ? THEN 1 ELSE 0 END),
        sum(CASE WHEN state = {claimed} THEN messages ELSE 0 END),
        min(CASE WHEN state IN ({delayed}, {retrying}) THEN place END),
        (SELECT min(since) FROM (
          SELECT (SELECT changed_at FROM rm_message
            WHERE state = {ready} AND queue_id = ? AND place = k
            ORDER BY state, queue_id, place, id LIMIT 1) AS since
          FROM {keys}) ranks),
        (SELECT min(changed_at) FROM (
          SELECT changed_at FROM rm_message WHERE state = {parked} AND queue_id = ? LIMIT 1000) few),
        (SELECT min(changed_at) FROM rm_message WHERE state = {claimed} AND queue_id = ?),
        count(*)
      FROM (
        SELECT state, place, {messages} AS messages FROM rm_message
        WHERE state IN ({ready}, {delayed}, {retrying}, {parked}, {claimed}) AND queue_id = ?
        LIMIT ?) counted
      """;

  private static final Sql.KeySet RANKS =
      new Sql.KeySet(LongStream.rangeClosed(Places.RESUMED, Places.LAST).toArray());

  private Counts() {}

  /**
   * A queue's messages that are not acknowledged. A time is {@link Heads#NONE} with no message.
   *
   * @param rows how many rows the count read
   */
  public record Undelivered(
      long pending, long delayed, long inFlight, long pendingSince, long inFlightSince, long rows) {

    public static final Undelivered NONE = new Undelivered(0, 0, 0, Heads.NONE, Heads.NONE, 0);

    public long all() {
      return pending + delayed + inFlight;
    }
  }

  /** A number of messages, and of the rows that hold them. */
  public record Tally(long messages, long rows) {
    public static final Tally NONE = new Tally(0, 0);
  }

  /** What one node has claimed in a queue. */
  public record Claims(long node, long count, long since) {}

  /** One statement, so that a message that changes state meanwhile is counted once. */
  public static Undelivered undelivered(Sql sql, long queueId, long now, int limit)
      throws SQLException {
    return sql.list(
            UNDELIVERED,
            row -> {
              long delayed = row.getLong(2);
              long inFlight = row.getLong(3);
              long pending = row.getLong(1) - delayed - inFlight;
              long since = Heads.NONE;
              for (int column = 4; column <= 6 && pending > 0; column++) {
                since = Math.min(since, Sql.number(row, column, Heads.NONE));
              }
              return new Undelivered(
                  pending,
                  delayed,
                  inFlight,
                  since,
                  Sql.number(row, 7, Heads.NONE),
                  row.getLong(8));
            },
            now,
            queueId,
            RANKS,
            queueId,
            queueId,
            queueId,
            limit)
        .get(0);
  }

  public static Tally inState(Sql sql, State state, long queueId, int limit) throws SQLException {
    return sql.list(
            """
            SELECT sum(messages), count(*) FROM (
              SELECT {messages} AS messages FROM rm_message
              WHERE state = ? AND queue_id = ? LIMIT ?) counted
            """,
            row -> new Tally(row.getLong(1), row.getLong(2)),
            state.code(),
            queueId,
            limit)
        .get(0);
  }

  /** The messages of a dead-letter queue, by the queue they came from. */
  public static Map<Long, Long> byOrigin(Sql sql, long queueId, int limit) throws SQLException {
    return sql
        .list(
            """
            SELECT origin_queue_id, sum(messages) FROM (
              SELECT origin_queue_id, {messages} AS messages FROM rm_message
              WHERE state IN ({ready}, {delayed}, {retrying}, {parked}, {claimed}) AND queue_id = ?
              LIMIT ?) counted
            GROUP BY origin_queue_id
            """,
            row -> Map.entry(row.getLong(1), row.getLong(2)),
            queueId,
            limit)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  public static List<Claims> claims(Sql sql, long queueId) throws SQLException {
    return sql.list(
        """
        SELECT place, sum({messages}), min(changed_at) FROM rm_message
        WHERE state = {claimed} AND queue_id = ? GROUP BY place
        """,
        row -> new Claims(row.getLong(1), row.getLong(2), row.getLong(3)),
        queueId);
  }
}
