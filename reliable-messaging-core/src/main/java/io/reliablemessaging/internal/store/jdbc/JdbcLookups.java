package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.rows.Lookups;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Look-ups in a table whose primary key is the id. */
public class JdbcLookups implements Lookups {

  protected final Sql sql;

  protected JdbcLookups(Sql sql) {
    this.sql = sql;
  }

  @Override
  public List<RowKey> labelled(List<Long> keys, long correlationKey, int limit) {
    List<RowKey> found = new ArrayList<>();
    for (List<Long> part : sql.parts(keys)) {
      long[] halves = Columns.of(part, key -> key);
      found.addAll(sql.list("labelled", Columns::key, halves, correlationKey, limit));
    }
    return found;
  }

  @Override
  public List<Sent> sentBetween(Window window, int limit) {
    long end = sql.number("last-id", 0) + 1;
    long fromId = firstIdFrom(window.from(), 0, end);
    long toId = firstIdFrom(window.to() + 1, fromId, end);
    return sql.list(
        "sent-between", JdbcLookups::sent, fromId, toId, window.from(), window.to(), limit);
  }

  /** Bisects the ids for the first that was not sent before a time. */
  private long firstIdFrom(long time, long fromId, long endId) {
    long low = fromId;
    long high = endId;
    while (low < high) {
      long middle = (low + high) >>> 1;
      long[] next =
          sql.first("first-from-id", row -> new long[] {row.getLong(1), row.getLong(2)}, middle);
      if (next != null && next[1] < time) {
        low = next[0] + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  protected static Sent sent(ResultSet row) throws SQLException {
    return new Sent(Columns.key(row), row.getLong(8));
  }
}
