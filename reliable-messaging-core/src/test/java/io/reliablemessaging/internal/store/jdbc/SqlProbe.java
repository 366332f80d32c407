package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Rows;
import java.sql.Connection;

/** Runs a store's own operations on a connection of the test's. */
public final class SqlProbe {

  private SqlProbe() {}

  public static Rows rows(Engine engine, Connection connection) {
    return new Sql(new Link(connection), ((Database) RowProbe.table(engine)).statements).rows();
  }
}
