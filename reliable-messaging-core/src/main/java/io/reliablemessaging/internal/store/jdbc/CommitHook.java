package io.reliablemessaging.internal.store.jdbc;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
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

    /** {@code overtaken} says that the application has run statements since the work began. */
    void write(boolean overtaken) throws SQLException;

    /** Writes, and commits too if that saves a round trip. */
    void writeLast() throws SQLException;

    /** Whether the failure of {@link #writeLast} may be that of the commit itself. */
    boolean mayHaveReachedCommit();

    /** The transaction, or a savepoint, has been rolled back. */
    void discard();

    /** Whether a plain statement may read the work, or change how it would be written. */
    boolean mustPrecede(String sql);

    /** Whether {@link #isUndoneBy} is ever true, so that every failure must be seen. */
    boolean mayBeUndone();

    /** Whether the database has answered this error by rolling back the whole transaction. */
    boolean isUndoneBy(SQLException failure);
  }

  /** How a hooked connection is found behind pools and wrappers. */
  public interface Hooked {
    Object commitHook();
  }

  /** Some of these come from other threads. */
  private static final Set<String> HARMLESS =
      Set.of(
          "prepareStatement",
          "prepareCall",
          "createStatement",
          "createArrayOf",
          "nativeSQL",
          "releaseSavepoint",
          "clearWarnings",
          "setNetworkTimeout",
          "cancelQuery",
          "hashCode",
          "toString",
          "close",
          "abort");

  private final Connection driver;
  private @Nullable Work work;
  private boolean overtaken;

  /** Why a write failed. Until a rollback, nothing that could keep the rest of its work may run. */
  private @Nullable SQLException failure;

  /** How many open statements can have a failure that is not seen here. */
  private int hidingFailures;

  /** Whether the application has had an object of the driver's, whose calls cannot be seen. */
  private volatile boolean bypassed;

  /** The mark of the {@link JoinGuard} that has last admitted this connection. */
  @Nullable Object admitted;

  private CommitHook(Connection driver) {
    this.driver = driver;
  }

  static Connection around(Connection driver) {
    var hook = new CommitHook(driver);
    return (Connection) Watcher.proxy(driver, hook.new OnConnection(driver));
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
      overtaken = false;
    }
    boolean unsafe = bypassed || (hidingFailures > 0 && next.mayBeUndone());
    work = unsafe || driver.getAutoCommit() ? null : next;
    return work != null;
  }

  /** Writes what is waiting, at the provider's own call. */
  void write() throws SQLException {
    write(false);
  }

  private void write(boolean afterOthers) throws SQLException {
    if (failure != null) {
      throw refusal(failure);
    }
    Work waiting = work;
    work = null;
    try {
      if (waiting != null) {
        waiting.write(afterOthers);
      }
    } catch (SQLException | RuntimeException | Error e) {
      failure = e instanceof SQLException own ? own : new SQLException(e);
      throw e;
    }
  }

  /** Writes what is waiting, ahead of a call of the application's. */
  private void writeFirst() throws SQLException {
    try {
      write(overtaken);
    } catch (SQLException e) {
      throw refusal(e);
    }
  }

  /**
   * Rolls back if it fails, since Spring would go on to commit the rest by restoring auto-commit.
   */
  private void writeForCommit() throws SQLException {
    Work waiting = work;
    try {
      if (failure != null) {
        throw refusal(failure);
      }
      work = null;
      if (waiting != null) {
        writeLast(waiting);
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

  private static void writeLast(Work waiting) throws SQLException {
    try {
      waiting.writeLast();
    } catch (SQLException e) {
      throw waiting.mayHaveReachedCommit() ? e : refusal(e);
    }
  }

  /**
   * The application must not take the failure for one of its own statement, such as a duplicate key
   * that it expects. Conflicts and lost connections stay as they are, for those who retry them.
   */
  private static SQLException refusal(SQLException cause) {
    String state = String.valueOf(cause.getSQLState());
    return state.startsWith("40") || state.startsWith("08")
        ? cause
        : new SQLTransactionRollbackException(
            "The transaction cannot commit, because a send or an acknowledgement in it could not"
                + " be written: "
                + cause.getMessage(),
            "40000",
            cause);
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
      writeFirst();
    }

    /** {@code doubtful} says that if it fails, nothing tells whether it has rolled back. */
    final @Nullable Object rollBack(Method method, Object[] values, boolean doubtful)
        throws Throwable {
      try {
        Object result = forward(method, values);
        discard();
        return result;
      } catch (SQLException e) {
        if (doubtful) {
          discard();
          failure = e;
        }
        throw e;
      }
    }
  }

  private final class OnConnection extends Calls {

    OnConnection(Connection connection) {
      super(connection);
    }

    @Override
    @Nullable Object watch(@Nullable Object wrapped) {
      return wrapped instanceof Connection inner
          ? Watcher.proxy(inner, new OnConnection(inner))
          : null;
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
            ? Watcher.proxy(statement, new OnStatement(statement, proxy, text(values, "")))
            : result;
      }
      if (name.equals("rollback")) {
        return rollBack(method, values, values.length == 0);
      }
      if (name.equals("commit") || (name.equals("setAutoCommit") && values[0].equals(true))) {
        writeForCommit();
      } else {
        writeFirst();
      }
      return forward(method, values);
    }
  }

  private static String text(Object[] values, String otherwise) {
    return values.length > 0 && values[0] instanceof String sql ? sql : otherwise;
  }

  private final class OnStatement extends Calls {

    private final Statement statement;
    private final Object connection;

    /** Empty for a statement that was not prepared. */
    private final String prepared;

    private boolean hidesFailures;

    OnStatement(Statement statement, Object connection, String prepared) {
      super(statement);
      this.statement = statement;
      this.connection = connection;
      this.prepared = prepared;
    }

    @Override
    @Nullable Object call(Object proxy, Method method, Object[] values) throws Throwable {
      String name = method.getName();
      if (name.equals("getConnection")) {
        return connection;
      }
      if (hidesFailures && name.equals("close")) {
        hidesFailures = false;
        hidingFailures--;
      }
      if (!name.startsWith("execute")) {
        return forward(method, values);
      }
      // A batch reports only one of its failures. Rows that are streamed or updated fail later.
      if (!hidesFailures
          && (name.endsWith("Batch")
              || statement.getFetchSize() != 0
              || statement.getResultSetConcurrency() == ResultSet.CONCUR_UPDATABLE)) {
        hidesFailures = true;
        hidingFailures++;
      }
      return isIdle() ? forward(method, values) : execute(method, values);
    }

    private @Nullable Object execute(Method method, Object[] values) throws Throwable {
      String sql = text(values, prepared);
      StatementKind kind = StatementKind.of(sql);
      if (kind == StatementKind.ROLLBACK) {
        return rollBack(method, values, StatementKind.mayBeSeveral(sql));
      }
      if (kind == StatementKind.OTHER
          || (work != null && ((hidesFailures && work.mayBeUndone()) || work.mustPrecede(sql)))) {
        writeFirst();
      }
      overtaken = true;
      try {
        return forward(method, values);
      } catch (SQLException e) {
        if (work != null && work.isUndoneBy(e)) {
          discard();
        }
        throw e;
      }
    }
  }
}
