package io.reliablemessaging.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds what the index holds by jumping from one range's first entry to the next. Lower bounds are
 * inclusive, since H2 reads through all entries that equal an exclusive one.
 */
public final class Heads {

  /** No such row. */
  public static final long NONE = Long.MAX_VALUE;

  private Heads() {}

  /** The first place of a queue's rows in one state. */
  public record Head(State state, long queueId, long place) {

    static Head read(ResultSet row) throws SQLException {
      return new Head(State.of(row.getInt(1)), row.getLong(2), row.getLong(3));
    }
  }

  /** One head for each queue and state in the span that has rows. Empty queues cost nothing. */
  public static List<Head> between(Sql sql, State first, State last) throws SQLException {
    return sql.dialect().heads(sql, first, last);
  }

  static @Nullable Head nextQueue(Sql sql, State state, long afterQueueId) throws SQLException {
    return sql.first(
        """
        SELECT state, queue_id, place FROM rm_message WHERE state = ? AND queue_id >= ?
        ORDER BY state, queue_id, place LIMIT 1
        """,
        Head::read,
        state.code(),
        afterQueueId + 1);
  }

  /** The first place after the one given, or {@link #NONE}. */
  public static long firstPlace(Sql sql, State state, long queueId, long afterPlace)
      throws SQLException {
    return sql.number(
        """
        SELECT place FROM rm_message WHERE state = ? AND queue_id = ? AND place >= ?
        ORDER BY state, queue_id, place LIMIT 1
        """,
        NONE,
        state.code(),
        queueId,
        afterPlace + 1);
  }

  /** Counts a queue's messages in one state, in at most {@code limit} rows. */
  public static int count(Sql sql, State state, long queueId, int limit) throws SQLException {
    return (int) Counts.inState(sql, state, queueId, limit).messages();
  }
}
