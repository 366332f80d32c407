package io.reliablemessaging.internal.store.jdbc;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Wrapper;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Watches one connection of the application's, so that the provider's work in a transaction can
 * wait for its commit. The work is written earlier before any call that could set a savepoint or
 * end the transaction unseen. It therefore always follows the latest savepoint, and any rollback
 * undoes it. One thread at a time uses a connection.
 */
final class CommitHook {

  /** What waits to be written in the open transaction. */
  interface Work {

    void write() throws SQLException;

    /** Writes, and commits too if that saves a round trip. */
    void writeLast() throws SQLException;

    /** The transaction, or a savepoint, has been rolled back. */
    void discard();

    /** Whether a statement may use the provider's tables. */
    boolean isReadBy(String sql);

    /** Whether the database has answered this error by rolling back the whole transaction. */
    boolean isUndoneBy(SQLException failure);
  }

  /** How a hooked connection is found behind pools and wrappers. */
  public interface Hooked {
    Object commitHook();
  }

  private static final Set<String> HARMLESS =
      Set.of(
          "prepareStatement",
          "prepareCall",
          "createStatement",
          "createArrayOf",
          "nativeSQL",
          "releaseSavepoint",
          "clearWarnings",
          "toString",
          "close",
          "abort");

  private final Connection driver;
  private @Nullable Work work;

  /** Why a write failed. Until a rollback, nothing that could keep the rest of its work may run. */
  private @Nullable SQLException failure;

  /** Whether the application has had an object of the driver's, whose calls cannot be seen. */
  private volatile boolean bypassed;

  private CommitHook(Connection driver) {
    this.driver = driver;
  }

  static Connection around(Connection driver) {
    var hook = new CommitHook(driver);
    return (Connection) Watcher.proxy(driver, hook.new OnConnection());
  }

  static @Nullable CommitHook of(Connection connection) throws SQLException {
    return connection.isWrapperFor(Hooked.class)
        ? (CommitHook) connection.unwrap(Hooked.class).commitHook()
        : null;
  }

  /** The driver's own connection, for the work's use. */
  Connection driver() {
    return driver;
  }

  /** Returns false if the work cannot wait. */
  @SuppressWarnings("ReferenceEquality")
  boolean await(Work next) throws SQLException {
    if (work != next || failure != null) {
      write();
    }
    work = bypassed || driver.getAutoCommit() ? null : next;
    return work != null;
  }

  /** Writes what is waiting. */
  void write() throws SQLException {
    if (failure != null) {
      throw new SQLException(
          "The transaction must be rolled back, because a message could not be stored in it: "
              + failure.getMessage(),
          failure.getSQLState(),
          failure);
    }
    Work waiting = work;
    work = null;
    try {
      if (waiting != null) {
        waiting.write();
      }
    } catch (SQLException | RuntimeException | Error e) {
      failure = e instanceof SQLException own ? own : new SQLException(e);
      throw e;
    }
  }

  /**
   * Rolls back if it fails, since Spring would go on to commit the rest by restoring auto-commit.
   */
  private void writeForCommit() throws SQLException {
    Work waiting = work;
    try {
      if (failure != null) {
        write();
      }
      work = null;
      if (waiting != null) {
        waiting.writeLast();
      }
    } catch (SQLException | RuntimeException | Error e) {
      discard();
      try {
        driver.rollback();
      } catch (SQLException broken) {
        e.addSuppressed(broken);
        driver.abort(Runnable::run);
      }
      throw e;
    }
  }

  private void discard() {
    if (work != null) {
      work.discard();
    }
    work = null;
    failure = null;
  }

  private boolean isIdle() {
    return work == null && failure == null;
  }

  /** What the watchers of a connection and of its statements share. */
  private abstract class Calls extends Watcher {

    Calls(Wrapper target) {
      super(target);
    }

    @Override
    void handOut() throws SQLException {
      bypassed = true;
      write();
    }
  }

  private final class OnConnection extends Calls {

    OnConnection() {
      super(driver);
    }

    @Override
    @Nullable Object call(Object proxy, Method method, Object[] values) throws Throwable {
      if (method.getDeclaringClass() == Hooked.class) {
        return CommitHook.this;
      }
      String name = method.getName();
      if (isIdle() || HARMLESS.contains(name) || name.startsWith("get") || name.startsWith("is")) {
        Object result = forward(method, values);
        return result instanceof Statement statement
            ? Watcher.proxy(
                statement,
                new OnStatement(
                    statement,
                    proxy,
                    values.length > 0 && values[0] instanceof String sql ? sql : ""))
            : result;
      }
      if (name.equals("rollback")) {
        if (values.length == 0) {
          discard();
        }
        forward(method, values);
        discard();
        return null;
      }
      if (name.equals("commit") || (name.equals("setAutoCommit") && values[0].equals(true))) {
        writeForCommit();
      } else {
        write();
      }
      return forward(method, values);
    }
  }

  private final class OnStatement extends Calls {

    private final Object connection;

    /** Empty where it is not one text that is known. */
    private String prepared;

    OnStatement(Statement statement, Object connection, String prepared) {
      super(statement);
      this.connection = connection;
      this.prepared = prepared;
    }

    @Override
    @Nullable Object call(Object proxy, Method method, Object[] values) throws Throwable {
      String name = method.getName();
      if (name.equals("getConnection")) {
        return connection;
      }
      if (name.equals("setFetchSize") && !values[0].equals(0)) {
        // Rows that are streamed can fail later, where no failure is seen.
        prepared = "";
      }
      if (isIdle() || !name.startsWith("execute")) {
        return forward(method, values);
      }
      String sql = values.length > 0 && values[0] instanceof String text ? text : prepared;
      StatementKind kind = StatementKind.of(sql);
      if (kind == StatementKind.OTHER
          || (kind == StatementKind.PLAIN && work != null && work.isReadBy(sql))) {
        write();
      }
      try {
        Object result = forward(method, values);
        if (kind == StatementKind.ROLLBACK) {
          discard();
        }
        return result;
      } catch (SQLException e) {
        if (work != null && work.isUndoneBy(e)) {
          discard();
        } else if (kind == StatementKind.ROLLBACK) {
          // It may have been followed by the statement that failed.
          failure = e;
        }
        throw e;
      }
    }
  }
}
