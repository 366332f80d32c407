package io.reliablemessaging.internal.store.memory;

import io.reliablemessaging.internal.store.StoreException;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.sqlite.JDBC;
import org.sqlite.SQLiteJDBCLoader;

/**
 * Messages' data by id, off the Java heap. SQLite holds it, from the first use on: direct buffers
 * would count towards a limit that may be tiny and that the application's sockets need.
 */
final class NativeBodies {

  private final SingleConnectionDataSource source =
      new SingleConnectionDataSource(JDBC.PREFIX + ":memory:", true);
  private final JdbcTemplate sql = new JdbcTemplate(source);
  private @Nullable Boolean available;
  private boolean created;
  private boolean inTransaction;

  /** False where SQLite cannot be loaded, as in a container with no executable temporary files. */
  boolean isAvailable() {
    if (available == null) {
      try {
        available = SQLiteJDBCLoader.initialize();
      } catch (Exception | LinkageError e) {
        available = false;
        LogFactory.getLog(NativeBodies.class)
            .warn(
                "Non-persistent messages stay on the Java heap, because SQLite's native library cannot be loaded. For more room, start Java with -Dorg.sqlite.tmpdir=<a directory that is writable and not noexec>. "
                    + e);
      }
    }
    return available;
  }

  void put(long id, byte[] data) {
    change("INSERT INTO body VALUES (?, ?)", id, data);
  }

  byte @Nullable [] get(long id) {
    return sql.queryForObject("SELECT data FROM body WHERE id = ?", byte[].class, id);
  }

  void remove(long id) {
    change("DELETE FROM body WHERE id = ?", id);
  }

  private void change(String statement, Object... values) {
    try {
      if (!created) {
        source.setDriverClassName(JDBC.class.getName());
        // Otherwise the memory of removed bodies is never given back.
        sql.execute("PRAGMA auto_vacuum = FULL");
        sql.execute("CREATE TABLE body (id INTEGER PRIMARY KEY, data BLOB)");
        created = true;
      }
      if (!inTransaction) {
        sql.execute("BEGIN");
        inTransaction = true;
      }
      sql.update(statement, values);
    } catch (DataAccessException e) {
      throw StoreException.of(e, false);
    }
  }

  void end(boolean committed) {
    if (inTransaction) {
      inTransaction = false;
      sql.execute(committed ? "COMMIT" : "ROLLBACK");
    }
  }

  void close() {
    source.destroy();
  }
}
