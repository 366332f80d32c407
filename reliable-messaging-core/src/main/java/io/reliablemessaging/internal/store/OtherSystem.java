package io.reliablemessaging.internal.store;

import java.sql.PreparedStatement;
import java.sql.SQLException;

/** The same connection and transaction, with the tables of another system in the same schema. */
public final class OtherSystem extends Sql {

  private final Sql own;

  private OtherSystem(Sql own, String system) {
    super(own.connection(), own.templates().of(system));
    this.own = own;
  }

  public static Sql tables(Sql own, String system) {
    return new OtherSystem(own, system);
  }

  /** Whether this release can write messages to the schema. */
  public static boolean isCompatible(Sql sql) throws SQLException {
    return sql.number(
            "SELECT count(*) FROM rm_schema WHERE oldest_compatible <= ? AND version >= ?",
            0,
            Schema.VERSION,
            Schema.VERSION)
        == 1;
  }

  @Override
  long timeoutNanos() {
    return own.timeoutNanos();
  }

  @Override
  <T> T prepared(String text, Use<T> use) throws SQLException {
    return own.prepared(text, use);
  }

  @Override
  int executeUpdate(PreparedStatement statement) throws SQLException {
    return own.executeUpdate(statement);
  }

  @Override
  void skipToResult(PreparedStatement statement) throws SQLException {
    own.skipToResult(statement);
  }
}
