package io.reliablemessaging.internal.store;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTransientConnectionException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/** The application's DataSource as the provider's pool sees it: a source of {@link Loan}s. */
final class Lender extends AbstractDataSource {

  private final DataSource application;
  private final Templates templates;
  private final boolean direct;
  private final Set<Loan> loans = ConcurrentHashMap.newKeySet();
  private volatile String place = "";
  private volatile boolean closed;

  Lender(DataSource application, Templates templates, boolean direct) {
    this.application = application;
    this.templates = templates;
    this.direct = direct;
  }

  /** One thread at a time asks. */
  @Override
  public Connection getConnection() throws SQLException {
    Connection lent = application.getConnection();
    Loan loan;
    try {
      String found = Sessions.place(lent, templates.dialect());
      // The store only moves, as in a failover, once every connection to its old place has ended.
      if (direct && !loans.isEmpty() && !found.equals(place)) {
        throw new SQLTransientConnectionException(
            "The DataSource leads to another database than the one that holds the queues. Give the"
                + " queues a DataSource of their own with @ReliableMessagingDataSource.");
      }
      place = found;
      loan = new Loan(lent, templates, direct, loans::remove);
    } catch (SQLException | RuntimeException e) {
      JdbcUtils.closeConnection(lent);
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
