package io.reliablemessaging.internal.store.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/** The application's DataSource as the provider's pool sees it: a source of {@link Loan}s. */
final class Lender extends AbstractDataSource {

  private final DataSource application;
  private final Statements statements;
  private final boolean direct;
  private final Set<Loan> loans = ConcurrentHashMap.newKeySet();
  private volatile List<String> identity = List.of();
  private volatile boolean closed;

  Lender(DataSource application, Statements statements, boolean direct) {
    this.application = application;
    this.statements = statements;
    this.direct = direct;
  }

  /** One thread at a time asks. */
  @Override
  public Connection getConnection() throws SQLException {
    Connection lent = application.getConnection();
    Loan loan;
    try {
      var sql = new Sql(new Link(lent), statements);
      List<String> found = sql.dialect().identity(sql);
      // The store only moves, as in a failover, once every connection to its old place has ended.
      if (direct && !loans.isEmpty() && !found.equals(identity)) {
        throw new SQLTransientConnectionException(
            "The DataSource leads to another database than the one that holds the queues. Give the"
                + " queues a DataSource of their own with @ReliableMessagingDataSource.");
      }
      identity = found;
      loan = new Loan(sql, direct, loans::remove);
    } catch (SQLException | RuntimeException e) {
      JdbcUtils.closeConnection(lent);
      if (e instanceof Sql.Failure failure) {
        throw failure.cause;
      }
      throw e;
    }
    loans.add(loan);
    if (closed) {
      loan.giveBack(true);
    }
    return loan.connection();
  }

  /** A pool that closes forgets a connection that it is just opening. */
  void close() {
    closed = true;
    loans.forEach(loan -> loan.giveBack(true));
  }

  @Override
  public Connection getConnection(String username, String password) throws SQLException {
    throw new SQLFeatureNotSupportedException();
  }

  /** The provider's pool sets this, and the application's would take it for its longest wait. */
  @Override
  public void setLoginTimeout(int seconds) {}

  /** How long the provider's pool, as it closes, waits for a connection that is being borrowed. */
  @Override
  public int getLoginTimeout() {
    return 1;
  }
}
