package io.reliablemessaging.internal.store;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/**
 * The application's connection to PostgreSQL. A plan that was cached while the table was empty
 * would scan all of it for each acknowledgement, so scans are off for that one statement. The
 * setting travels in the same round trip.
 */
final class PostgresJoinedSql extends Sql {

  private boolean guarded;

  PostgresJoinedSql(Connection connection, Templates templates) {
    super(connection, templates);
  }

  @Override
  <T> T prepared(String text, Use<T> use) throws SQLException {
    guarded = !text.startsWith("INSERT");
    return super.prepared(
        guarded
            ? "SET LOCAL enable_seqscan = off;" + text + ";SET LOCAL enable_seqscan TO DEFAULT"
            : text,
        use);
  }

  @Override
  int executeUpdate(PreparedStatement statement) throws SQLException {
    statement.execute();
    skipToResult(statement);
    return statement.getUpdateCount();
  }

  @Override
  void skipToResult(PreparedStatement statement) throws SQLException {
    if (guarded) {
      statement.getMoreResults();
    }
  }
}
