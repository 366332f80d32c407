package io.reliablemessaging.internal.store;

import io.reliablemessaging.ErrorCodes;
import jakarta.jms.JMSException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;

/** A failure of the store. */
public final class StoreException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final boolean outcomeUnknown;

  StoreException(SQLException cause, boolean outcomeUnknown) {
    super(
        (outcomeUnknown
                ? "The store failed during a commit, which may or may not have taken effect: "
                : "The store failed: ")
            + cause.getMessage(),
        cause);
    this.outcomeUnknown = outcomeUnknown;
  }

  /** Nothing was written, because the store could not be had in time. */
  public static StoreException unavailable(String why) {
    return new StoreException(new SQLTransientConnectionException(why), false);
  }

  /** A write was ended by something other than the database, such as a lack of memory. */
  public static StoreException of(Throwable cause, boolean outcomeUnknown) {
    return new StoreException(new SQLException(cause.toString(), cause), outcomeUnknown);
  }

  /** A server that dies of an error, as of a failed sync, reports that error first. */
  static boolean isConnectionFailure(SQLException failure) {
    for (SQLException e = failure; e != null; e = e.getNextException()) {
      if (endsConnection(e)) {
        return true;
      }
    }
    return false;
  }

  private static boolean endsConnection(SQLException e) {
    String state = e.getSQLState();
    return e instanceof SQLTransientConnectionException
        || e instanceof SQLNonTransientConnectionException
        || e instanceof SQLRecoverableException
        || MySqlErrors.endsConnection(e)
        || (state != null
            && (state.startsWith("08") || state.startsWith("57P") || state.equals("25P03")));
  }

  /** The work may have committed, so it must not be repeated blindly. */
  public boolean isOutcomeUnknown() {
    return outcomeUnknown;
  }

  /** The store is at fault, not the work: other work would fail too. */
  public boolean isUnavailable() {
    return outcomeUnknown || (getCause() instanceof SQLException e && isConnectionFailure(e));
  }

  public boolean isTimeout() {
    return getCause() instanceof SQLException e
        && (e instanceof SQLTimeoutException
            || "57014".equals(e.getSQLState())
            || "55P03".equals(e.getSQLState())
            || MySqlErrors.isTimeout(e));
  }

  /** This failure for a caller of the Jakarta Messaging API. */
  public JMSException toJmsException() {
    var exception =
        new JMSException(
            getMessage(),
            outcomeUnknown ? ErrorCodes.OUTCOME_UNKNOWN : ErrorCodes.STORE_FAILED,
            this);
    exception.initCause(this);
    return exception;
  }
}
