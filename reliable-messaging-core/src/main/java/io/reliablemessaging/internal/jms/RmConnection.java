package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.jms.RmSession.Domain;
import io.reliablemessaging.internal.message.JmsAction;
import io.reliablemessaging.internal.topics.Presences;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.ExceptionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSException;
import jakarta.jms.QueueSession;
import jakarta.jms.Session;
import jakarta.jms.TopicSession;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A connection. Making one does no I/O and starts no thread. */
public final class RmConnection extends WithoutConnectionConsumers {

  final Connections node;
  private final Lifetime lifetime = new Lifetime("connection");
  private final Callbacks reports;
  private final List<RmSession> sessions = new CopyOnWriteArrayList<>();

  /** See {@link #whileOpen}. It is never held while waiting for a listener. */
  private final ReentrantLock lock = new ReentrantLock();

  private boolean used;
  private volatile @Nullable Map<Engine, TemporaryDestinations> temporaries;
  private volatile @Nullable String clientId;
  private volatile @Nullable ClientIdHolds clientIdHolds;
  private volatile @Nullable String origin;
  private volatile @Nullable ExceptionListener exceptionListener;
  private volatile boolean tracked;
  private volatile boolean started;
  private volatile boolean failed;

  RmConnection(Connections node) {
    this.node = node;
    this.reports = new Callbacks(node.callbackThreads, "An ExceptionListener", node.shards.clock());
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
    checkOpen();
    RmSession session = new RmSession(this, domain, sessionMode);
    whileOpen(() -> sessions.add(session));
    return session;
  }

  @Override
  public @Nullable String getClientID() throws JMSException {
    checkOpen();
    return clientId;
  }

  @Override
  public void setClientID(@Nullable String id) throws JMSException {
    whileOpen(
        () -> {
          if (used) {
            throw new IllegalStateException(
                "A client id can be set only once, before the connection is used");
          }
          if (id == null || id.isEmpty()) {
            throw new InvalidClientIDException("A client id must not be empty");
          }
          var holds = new ClientIdHolds(id, this::fail);
          if (!node.shards.isSplit()) {
            holds.takeIn(node.shards.current());
          }
          clientIdHolds = holds;
          origin = Presences.originOf(id);
          clientId = id;
          track();
        });
  }

  @Override
  public ConnectionMetaData getMetaData() throws JMSException {
    checkOpen();
    return new ProviderMetaData(node.shards);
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
    for (RmSession session : sessions) {
      session.consumers.checkNotInListener("stop its own connection");
    }
    setStarted(false);
    sessions.forEach(session -> session.consumers.awaitListener());
  }

  private void setStarted(boolean value) throws JMSException {
    whileOpen(
        () -> {
          if (started != value) {
            started = value;
            sessions.forEach(session -> session.consumers.followConnection());
          }
        });
  }

  /** Makes a change that a close cannot miss. After any change it is too late for a client id. */
  private void whileOpen(JmsAction change) throws JMSException {
    lock.lock();
    try {
      checkOpen();
      change.run();
      used = true;
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void close() throws JMSException {
    for (RmSession session : sessions) {
      session.checkNotInCallback("close its own connection");
    }
    // Running listeners keep the full use of the connection until they return (section 6.1.8).
    started = false;
    sessions.forEach(RmSession::halt);
    lifetime.end(this::release);
  }

  private void release() throws JMSException {
    // Waits for a change that found the connection open.
    lock.lock();
    lock.unlock();
    try {
      for (RmSession session : sessions) {
        session.close();
      }
      if (temporaries != null) {
        temporaries.keySet().removeIf(Engine::isClosed);
        TemporaryDestinations.deleteAll(temporaries.values());
      }
    } finally {
      if (clientIdHolds != null) {
        clientIdHolds.release();
      }
      if (tracked) {
        node.forget(this);
      }
    }
  }

  void remove(RmSession session) {
    sessions.remove(session);
  }

  /** Reports a failure that no caller is waiting for. */
  void report(JMSException failure) {
    if (exceptionListener == null) {
      node.report(failure);
    } else {
      reports.add(false, () -> tell(failure));
    }
  }

  /** Ends a connection that cannot go on, as a broker's does when its socket breaks. */
  void fail(JMSException failure) {
    reports.add(
        false,
        () -> {
          if (!lifetime.isOver()) {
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

  synchronized TemporaryDestinations temporaries(Engine engine) {
    if (temporaries == null) {
      temporaries = new ConcurrentHashMap<>();
      track();
    }
    if (!temporaries.containsKey(engine)) {
      // Those of a shard that has left ended with this node's lease there.
      temporaries.keySet().removeIf(Engine::isClosed);
    }
    return temporaries.computeIfAbsent(engine, TemporaryDestinations::new);
  }

  /** A store's subscriptions, once this connection has its client id there. */
  Presences presences(Engine engine) throws JMSException {
    ClientIdHolds holds = clientIdHolds;
    if (holds != null) {
      holds.takeIn(engine);
    }
    return Topics.of(engine).presences();
  }

  /** Names this connection to noLocal subscriptions. Null while none could be ignoring it. */
  @Nullable String origin() {
    return origin;
  }

  /** Gives the connection an origin, for a noLocal subscription to ignore. */
  synchronized String requireOrigin() {
    if (origin == null) {
      origin = UUID.randomUUID().toString();
    }
    return origin;
  }

  /** Has the factory close this connection when it closes itself. */
  void track() {
    if (!tracked) {
      tracked = true;
      node.track(this);
    }
  }

  void checkOpen() throws IllegalStateException {
    lifetime.checkOpen();
    node.checkOpen();
  }

  /** Whether a close may come at any moment, without the application's having asked for it. */
  boolean isClosedByProvider() {
    return failed || node.isClosing();
  }

  boolean isStarted() {
    return started;
  }
}
