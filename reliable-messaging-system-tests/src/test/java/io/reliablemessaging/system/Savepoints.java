package io.reliablemessaging.system;

import java.sql.Connection;
import java.sql.Savepoint;
import org.springframework.jdbc.core.JdbcTemplate;

/** Ways to undo a part of the current transaction that Spring does not hear of. */
enum Savepoints {
  JDBC {
    @Override
    void undo(JdbcTemplate jdbc, Runnable work) {
      Savepoint savepoint = jdbc.execute((Connection connection) -> connection.setSavepoint());
      work.run();
      jdbc.execute(
          (Connection connection) -> {
            connection.rollback(savepoint);
            return null;
          });
    }
  },
  PLAIN_SQL {
    @Override
    void undo(JdbcTemplate jdbc, Runnable work) {
      jdbc.execute("SAVEPOINT midway");
      work.run();
      jdbc.execute("ROLLBACK TO SAVEPOINT midway");
    }
  };

  /** Sets a savepoint, does the work, and rolls back to the savepoint. */
  abstract void undo(JdbcTemplate jdbc, Runnable work);
}
