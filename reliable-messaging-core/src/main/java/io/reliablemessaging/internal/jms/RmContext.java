package io.reliablemessaging.internal.jms;

import jakarta.jms.Connection;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.Session;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * What is behind a JMSContext: one session, on a connection that closes with the last of its
 * contexts. {@link SimplifiedApi} calls the public methods, and sends all others to those two.
 */
final class RmContext implements SimplifiedApi.Targets {

  private final RmConnection connection;
  private final AtomicInteger openContexts;
  private final int sessionMode;
  private final Lifetime lifetime = new Lifetime("context");
  private boolean autoStart = true;

  /** Made on first use, because a client id can be set only before there is a session. */
  private volatile @Nullable RmSession session;

  /** {@code openContexts} counts the contexts that share the connection. */
  static JMSContext open(RmConnection connection, AtomicInteger openContexts, int sessionMode)
      throws JMSException {
    RmSession.checkMode(sessionMode);
    openContexts.incrementAndGet();
    return SimplifiedApi.proxy(
        JMSContext.class, new RmContext(connection, openContexts, sessionMode));
  }

  private RmContext(RmConnection connection, AtomicInteger openContexts, int sessionMode) {
    this.connection = connection;
    this.openContexts = openContexts;
    this.sessionMode = sessionMode;
  }

  @Override
  public Object target(Class<?> declaring) throws JMSException {
    if (declaring == Connection.class) {
      return connection();
    }
    return declaring == Session.class ? session() : this;
  }

  private RmConnection connection() throws JMSException {
    lifetime.checkOpen();
    return connection;
  }

  private RmSession session() throws JMSException {
    RmSession current = session;
    if (current == null) {
      current = connection().openSession(RmSession.Domain.BOTH, sessionMode);
      session = current;
    }
    return current;
  }

  /** Follows the creation of each consumer. */
  void startIfAutomatic() throws JMSException {
    if (autoStart) {
      connection().start();
    }
  }

  public JMSContext createContext(int mode) throws JMSException {
    return open(connection(), openContexts, mode);
  }

  public void close() throws JMSException {
    RmSession current = session;
    if (current != null) {
      current.checkNotInCallback("close its own context");
      current.close();
    }
    lifetime.end(
        () -> {
          if (openContexts.decrementAndGet() == 0) {
            connection.close();
          }
        });
  }

  public JMSProducer createProducer() throws JMSException {
    return SimplifiedApi.proxy(JMSProducer.class, new RmContextProducer(session()));
  }

  public void setAutoStart(boolean autoStart) throws JMSException {
    lifetime.checkOpen();
    this.autoStart = autoStart;
  }

  public boolean getAutoStart() throws JMSException {
    lifetime.checkOpen();
    return autoStart;
  }

  public int getSessionMode() throws JMSException {
    lifetime.checkOpen();
    return sessionMode;
  }

  public boolean getTransacted() throws JMSException {
    return getSessionMode() == Session.SESSION_TRANSACTED;
  }

  public void acknowledge() throws JMSException {
    session().acknowledge();
  }
}
