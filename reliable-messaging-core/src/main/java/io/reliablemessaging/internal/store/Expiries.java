package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;

/** Changes when waiting messages expire. */
public final class Expiries {

  private Expiries() {}

  /** A bundle has one expiry for all its messages. A row that has moved on is left alone. */
  public static int remove(Sql sql, State state, long queueId, List<Row> messages)
      throws SQLException {
    record Key(long place, long id) {}
    List<Key> rows =
        messages.stream()
            .map(row -> new Key(row.place(), row.bundle() == null ? row.id() : row.bundle().id()))
            .distinct()
            .toList();
    sql.batch(
        """
        UPDATE rm_message SET expires_at = NULL
        WHERE state = ? AND queue_id = ? AND place = ? AND id = ?
        """,
        rows,
        key -> new Object[] {state.code(), queueId, key.place(), key.id()});
    return rows.size();
  }
}
