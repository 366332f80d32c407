package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.StoreException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;

/** Turns a driver's errors into the store's. */
public final class Errors {

  private Errors() {}

  public static StoreException translate(Dialect dialect, SQLException e, boolean outcomeUnknown) {
    StoreException.Kind own = dialect.kindOf(e);
    StoreException.Kind usual =
        e instanceof SQLTimeoutException ? StoreException.Kind.TIMEOUT : StoreException.Kind.OTHER;
    StoreException.Kind kind =
        endsConnection(dialect, e)
            ? StoreException.Kind.UNAVAILABLE
            : Objects.requireNonNullElse(own, usual);
    return new StoreException(e.getMessage(), e, kind, outcomeUnknown);
  }

  /** A server that dies of an error, as of a failed sync, reports that error first. */
  static boolean endsConnection(Dialect dialect, SQLException failure) {
    return Stream.iterate(failure, Objects::nonNull, SQLException::getNextException)
        .anyMatch(
            e ->
                e instanceof SQLTransientConnectionException
                    || e instanceof SQLNonTransientConnectionException
                    || e instanceof SQLRecoverableException
                    || String.valueOf(e.getSQLState()).startsWith("08")
                    || dialect.kindOf(e) == StoreException.Kind.UNAVAILABLE);
  }

  /** An exception's message, with that of its root cause if it adds something. */
  static String describe(Exception e) {
    Throwable root = NestedExceptionUtils.getMostSpecificCause(e);
    String message = String.valueOf(e.getMessage());
    return message.contains(String.valueOf(root.getMessage()))
        ? message
        : message + " (" + root + ")";
  }
}
