package io.reliablemessaging.boot.listener;

import io.reliablemessaging.testing.TcpProxy;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.jdbc.core.JdbcTemplate;

/** Follows one of the connections through a proxy, to count its round trips or cut its commit. */
final class Wire {

  enum Cut {
    /** The server never gets the COMMIT. */
    REQUEST,

    /** The server commits, and its answer is lost. */
    ANSWER
  }

  private static final String MARK = "follow this connection";

  private final AtomicInteger marks = new AtomicInteger();
  private Object followed;
  private int roundTrips;
  private boolean answered;
  private Cut cut;
  private boolean committing;

  Wire(TcpProxy proxy) {
    proxy.tap(
        () -> {
          Object connection = new Object();
          return (toServer, bytes) -> pass(connection, toServer, bytes);
        });
  }

  /** Follows the connection of the thread's transaction. {@code how} is null to leave it whole. */
  void follow(JdbcTemplate jdbc, Cut how) {
    // A driver sends a text that it has often run only by its name.
    jdbc.queryForList("select '" + MARK + "', " + marks.incrementAndGet());
    synchronized (this) {
      roundTrips = 0;
      cut = how;
    }
  }

  synchronized int roundTrips() {
    return roundTrips;
  }

  private synchronized boolean pass(Object connection, boolean toServer, String bytes) {
    if (toServer && bytes.contains(MARK)) {
      followed = connection;
      cut = null;
      committing = false;
    }
    if (!connection.equals(followed)) {
      return true;
    }
    if (toServer && answered) {
      roundTrips++;
    }
    answered = !toServer;
    committing |= toServer && bytes.toUpperCase(Locale.ROOT).contains("COMMIT");
    return !committing || cut != (toServer ? Cut.REQUEST : Cut.ANSWER);
  }
}
