package io.reliablemessaging.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;

/** What flow control measures: the messages that are not yet acknowledged. */
public final class Usages {

  private Usages() {}

  /** A number of messages and their encoded size. */
  public record Usage(long messages, long bytes) {

    static Usage read(ResultSet row) throws SQLException {
      return new Usage(row.getLong(1), row.getLong(2));
    }
  }

  /** One statement, so that a message that changes state meanwhile is counted once. */
  public static Usage ofQueue(Sql sql, long queueId) throws SQLException {
    return sql.list(
            """
            SELECT sum({messages}), sum(size) FROM rm_message
            WHERE state IN ({ready}, {delayed}, {retrying}, {parked}, {claimed}) AND queue_id = ?
            """,
            Usage::read,
            queueId)
        .get(0);
  }

  /** The table's size on disk stands in for the sum while it is no more than {@code enough}. */
  public static Usage ofStore(Sql sql, long enough) throws SQLException {
    long onDisk = sql.dialect().messageTableBytes(sql);
    if (onDisk >= 0 && onDisk <= enough) {
      return new Usage(0, onDisk);
    }
    return sql.list(
            "SELECT sum({messages}), sum(size) FROM rm_message WHERE state < {delivered}",
            Usage::read)
        .get(0);
  }

  static boolean hasUndelivered(Sql sql) throws SQLException {
    return !Heads.between(sql, State.READY, State.CLAIMED).isEmpty();
  }
}
