package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.topics.Presence;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.ExceptionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.QueueSession;
import jakarta.jms.Session;
import jakarta.jms.TopicSession;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** A connection. Making one does no I/O and starts no thread. */
public final class RmConnection extends WithoutConnectionConsumers {

  private static final Log log = LogFactory.getLog(RmConnection.class);
  private static final CompletableFuture<Void> NO_REPORTS = CompletableFuture.completedFuture(null);

  private final Connections node;

  /** Guards the fields below. It is never held while waiting for a listener. */
  private final ReentrantLock lock = new ReentrantLock();

  private final List<RmSession> sessions = new ArrayList<>(1);
  private CompletableFuture<Void> lastReport = NO_REPORTS;
  private @Nullable TemporaryDestinations temporaries;
  private boolean used;
  private volatile @Nullable String clientId;
  private volatile @Nullable Presence clientIdHold;
  private volatile @Nullable String origin;
  private volatile @Nullable ExceptionListener exceptionListener;
  private volatile boolean tracked;
  private volatile boolean started;
  private volatile boolean failed;
  private volatile boolean closed;

  RmConnection(Connections node) {
    this.node = node;
  }

  @Override
  public Session createSession() throws JMSException {
    return createSession(Session.AUTO_ACKNOWLEDGE);
  }

  @Override
  public Session createSession(int sessionMode) throws JMSException {
    return openSession(Domain.BOTH, sessionMode);
  }

  @Override
  public Session createSession(boolean transacted, int acknowledgeMode) throws JMSException {
    return openSession(Domain.BOTH, sessionMode(transacted, acknowledgeMode));
  }

  @Override
  public QueueSession createQueueSession(boolean transacted, int acknowledgeMode)
      throws JMSException {
    return openSession(Domain.QUEUES, sessionMode(transacted, acknowledgeMode));
  }

  @Override
  public TopicSession createTopicSession(boolean transacted, int acknowledgeMode)
      throws JMSException {
    return openSession(Domain.TOPICS, sessionMode(transacted, acknowledgeMode));
  }

  private static int sessionMode(boolean transacted, int acknowledgeMode) {
    if (transacted) {
      return Session.SESSION_TRANSACTED;
    }
    // Much code passes (false, 0) to mean "no transaction".
    return acknowledgeMode == Session.SESSION_TRANSACTED
        ? Session.AUTO_ACKNOWLEDGE
        : acknowledgeMode;
  }

  RmSession openSession(Domain domain, int sessionMode) throws JMSException {
    lock.lock();
    try {
      checkOpen();
      RmSession session = new RmSession(this, domain, sessionMode);
      used = true;
      sessions.add(session);
      return session;
    } finally {
      lock.unlock();
    }
  }

  @Override
  public @Nullable String getClientID() throws JMSException {
    checkOpen();
    return clientId;
  }

  @Override
  public void setClientID(@Nullable String id) throws JMSException {
    lock.lock();
    try {
      checkOpen();
      if (used || clientId != null) {
        throw new IllegalStateException(
            "A client id can be set only once, before the connection is used");
      }
      Presence hold = node.topics().takeClientId(id, this::fail);
      clientIdHold = hold;
      origin = hold.origin();
      clientId = id;
      track();
    } finally {
      lock.unlock();
    }
  }

  @Override
  public ConnectionMetaData getMetaData() throws JMSException {
    checkOpen();
    return new ProviderMetaData(node.engine());
  }

  @Override
  public @Nullable ExceptionListener getExceptionListener() throws JMSException {
    checkOpen();
    return exceptionListener;
  }

  @Override
  public void setExceptionListener(@Nullable ExceptionListener listener) throws JMSException {
    checkOpen();
    exceptionListener = listener;
  }

  @Override
  public void start() throws JMSException {
    setStarted(true);
  }

  @Override
  public void stop() throws JMSException {
    List<RmSession> open = openSessions();
    for (RmSession session : open) {
      session.consumers().checkNotInListener("stop its own connection");
    }
    setStarted(false);
    for (RmSession session : open) {
      session.consumers().awaitListener();
    }
  }

  private void setStarted(boolean value) throws JMSException {
    lock.lock();
    try {
      checkOpen();
      used = true;
      if (started != value) {
        started = value;
        for (RmSession session : sessions) {
          session.consumers().followConnection();
        }
      }
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void close() throws JMSException {
    List<RmSession> open = openSessions();
    for (RmSession session : open) {
      session.checkNotInCallback("close its own connection");
    }
    // Running listeners keep the full use of the connection until they return (section 6.1.8).
    started = false;
    for (RmSession session : open) {
      session.quiesce();
    }
    lock.lock();
    try {
      if (closed) {
        return;
      }
      closed = true;
    } finally {
      lock.unlock();
    }
    release();
  }

  private void release() throws JMSException {
    Closing closing = new Closing();
    for (RmSession session : openSessions()) {
      closing.step(session::close);
    }
    if (temporaries != null) {
      temporaries.deleteAll(closing);
    }
    Presence hold = clientIdHold;
    if (hold != null) {
      hold.release();
    }
    if (tracked) {
      node.forget(this);
    }
    closing.finish();
  }

  private List<RmSession> openSessions() {
    lock.lock();
    try {
      return sessions.isEmpty() ? List.of() : List.copyOf(sessions);
    } finally {
      lock.unlock();
    }
  }

  void remove(RmSession session) {
    lock.lock();
    try {
      sessions.remove(session);
    } finally {
      lock.unlock();
    }
  }

  /** Reports a failure that no caller is waiting for. */
  void report(JMSException failure) {
    if (exceptionListener == null) {
      node.report(failure);
    } else {
      inBackground(() -> tell(failure));
    }
  }

  /** Ends a connection that cannot go on, as a broker's does when its socket breaks. */
  void fail(JMSException failure) {
    inBackground(
        () -> {
          if (!closed) {
            failed = true;
            try {
              close();
            } finally {
              tell(failure);
            }
          }
        });
  }

  private void tell(JMSException failure) {
    ExceptionListener listener = exceptionListener;
    if (listener == null) {
      node.report(failure);
    } else {
      listener.onException(failure);
    }
  }

  /** Tasks run one at a time, as an ExceptionListener may expect (section 6.1.7). */
  private void inBackground(Unchecked.Action task) {
    lock.lock();
    try {
      lastReport =
          lastReport
              .thenRunAsync(() -> Unchecked.run(task), node.callbacks())
              .exceptionally(
                  e -> {
                    log.warn("A connection's failure could not be reported", e);
                    return null;
                  });
    } finally {
      lock.unlock();
    }
  }

  TemporaryDestinations temporaries() {
    lock.lock();
    try {
      if (temporaries == null) {
        temporaries = new TemporaryDestinations(node.engine());
        track();
      }
      return temporaries;
    } finally {
      lock.unlock();
    }
  }

  /** Who this connection's publishes come from, if a noLocal subscription could ask. */
  @Nullable String origin() {
    return origin;
  }

  /** Gives the connection an origin, for a noLocal subscription to ignore. */
  String requireOrigin() {
    lock.lock();
    try {
      if (origin == null) {
        origin = UUID.randomUUID().toString();
      }
      return origin;
    } finally {
      lock.unlock();
    }
  }

  /** Has the factory close this connection when it closes itself. */
  void track() {
    if (!tracked) {
      tracked = true;
      node.track(this);
    }
  }

  void checkOpen() throws IllegalStateException {
    if (closed) {
      throw new IllegalStateException("The connection is closed");
    }
    node.checkOpen();
  }

  /** Whether a close may come at any moment, without the application's having asked for it. */
  boolean isClosedByProvider() {
    return failed || node.isClosing();
  }

  boolean isStarted() {
    return started;
  }

  Connections node() {
    return node;
  }
}
