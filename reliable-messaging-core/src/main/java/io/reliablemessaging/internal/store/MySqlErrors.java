package io.reliablemessaging.internal.store;

import java.sql.SQLDataException;
import java.sql.SQLException;

/** The errors of MariaDB and MySQL whose SQLState does not say what became of the work. */
final class MySqlErrors {

  private static final int ERROR_DURING_COMMIT = 1180;
  private static final int LOCK_WAIT_TIMEOUT = 1205;
  private static final int MARIADB_CONNECTION_KILLED = 1927;
  private static final int MARIADB_STATEMENT_TIMEOUT = 1969;
  private static final int MYSQL_SESSION_KILLED = 3169;

  private MySqlErrors() {}

  /** MariaDB's driver reports a killed connection as a time-out. */
  static boolean endsConnection(SQLException e) {
    return e.getErrorCode() == MARIADB_CONNECTION_KILLED
        || e.getErrorCode() == MYSQL_SESSION_KILLED;
  }

  static boolean isTimeout(SQLException e) {
    return e.getErrorCode() == LOCK_WAIT_TIMEOUT || e.getErrorCode() == MARIADB_STATEMENT_TIMEOUT;
  }

  /**
   * An error with no code is not the server's. MySQL's driver throws one when its own timer has run
   * out, even if the statement then succeeded. Bad data is refused before it is sent.
   */
  static boolean mayFollowCommit(SQLException e) {
    return e.getErrorCode() == ERROR_DURING_COMMIT
        || (e.getErrorCode() == 0 && !(e instanceof SQLDataException));
  }
}
