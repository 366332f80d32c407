package io.reliablemessaging.internal.store.jdbc;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.springframework.jdbc.core.PreparedStatementCallback;

/** A connection, and the way in which statements are run on it. */
public class Link {

  private final Connection connection;

  /** Is told when a statement has all its parameters, and so may run. */
  Runnable onBound = () -> {};

  public Link(Connection connection) {
    this.connection = connection;
  }

  public final Connection connection() {
    return connection;
  }

  /** Prepares a statement, uses it and releases it. */
  public <T> T prepared(String text, PreparedStatementCallback<T> use) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(text)) {
      return use.doInPreparedStatement(statement);
    }
  }

  /** Runs a statement, whose current result is then the one that its caller wants. */
  public void execute(PreparedStatement statement) throws SQLException {

    statement.execute();
  }

  /** How long the provider lets a statement run, or 0 on a connection that is not its own. */
  public long timeoutNanos() {
    return 0;
  }
}
