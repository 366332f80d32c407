package io.reliablemessaging.internal.store.jdbc;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * A connection that the application's DataSource has prepared. It goes back exactly as it came, or
 * closed and marked as broken.
 */
final class Loan implements InvocationHandler {

  private static final Log log = LogFactory.getLog(Loan.class);
  private static final int RETURN_MILLIS = 2000;

  private final Connection lent;
  private final Connection physical;
  private final boolean autoCommit;
  private final boolean readOnly;
  private final int isolation;
  private final int networkTimeout;
  private final List<String> undo;
  private final Consumer<Loan> afterReturn;
  private final AtomicBoolean returned = new AtomicBoolean();

  /** Behind a pooler, where it is not {@code direct}, the provider makes no session settings. */
  Loan(Sql sql, boolean direct, Consumer<Loan> afterReturn) throws SQLException {
    this.lent = sql.link().connection();
    this.afterReturn = afterReturn;
    physical = sql.dialect().physical(lent);
    autoCommit = lent.getAutoCommit();
    // This commits what the DataSource has prepared, which a rollback would undo.
    lent.setAutoCommit(true);
    readOnly = lent.isReadOnly();
    isolation = lent.getTransactionIsolation();
    networkTimeout = lent.getNetworkTimeout();
    undo = direct ? sql.strings("undo-settings", sql.statements().channel()) : List.of();
  }

  Connection connection() {
    return (Connection)
        Proxy.newProxyInstance(
            Loan.class.getClassLoader(), new Class<?>[] {Connection.class}, this);
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public @Nullable Object invoke(Object proxy, Method method, Object[] values) throws Throwable {
    switch (method.getName()) {
      case "equals" -> {
        return proxy == values[0];
      }
      case "close", "abort" -> {
        giveBack(method.getName().equals("close"));
        return null;
      }
      default -> {
        if (method.getName().equals("unwrap") && values[0] == Connection.class) {
          return proxy;
        }
        if (returned.get() && method.getDeclaringClass() != Object.class) {
          if (method.getName().equals("isClosed")) {
            return true;
          }
          throw new SQLException("The connection is closed", "08003");
        }
        try {
          return method.invoke(lent, values);
        } catch (InvocationTargetException e) {
          throw e.getTargetException();
        }
      }
    }
  }

  void giveBack(boolean mayReuse) {
    if (returned.compareAndSet(false, true)) {
      try {
        if (!mayReuse || !restore()) {
          discard();
        }
      } finally {
        JdbcUtils.closeConnection(lent);
        afterReturn.accept(this);
      }
    }
  }

  private boolean restore() {
    try {
      lent.setNetworkTimeout(Runnable::run, RETURN_MILLIS);
      if (!lent.getAutoCommit()) {
        lent.rollback();
        lent.setAutoCommit(true);
      }
      if (lent.getTransactionIsolation() != isolation) {
        lent.setTransactionIsolation(isolation);
      }
      try (Statement statement = lent.createStatement()) {
        for (String one : undo) {
          statement.execute(one);
        }
      }
      lent.setReadOnly(readOnly);
      lent.setAutoCommit(autoCommit);
      lent.setNetworkTimeout(Runnable::run, networkTimeout);
      return true;
    } catch (SQLException e) {
      log.debug("A borrowed connection could not be restored, and is closed", e);
      return false;
    }
  }

  /** A pool that does not test its connections must be shown that this one is dead. */
  private void discard() {
    try {
      physical.abort(Runnable::run);
      physical.close();
      // HikariCP learns it from this failure, and DBCP asks by itself.
      lent.createStatement().close();
    } catch (SQLException expected) {
      // The connection is closed.
    }
    try {
      Class<?> tomcat = Class.forName("org.apache.tomcat.jdbc.pool.PooledConnection");
      tomcat.getMethod("setDiscarded", boolean.class).invoke(lent.unwrap(tomcat), true);
    } catch (ReflectiveOperationException | SQLException | RuntimeException e) {
      // The pool is not Tomcat's, which has to be told.
    }
  }
}
