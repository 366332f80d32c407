package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.Shards;
import jakarta.jms.ExceptionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Opens the connections of one node, and holds what they share. */
public final class Connections {

  private static final Log log = LogFactory.getLog(Connections.class);

  final Shards shards;

  /** For completion and exception listeners, which must never hold up the engine's threads. */
  final ThreadPoolExecutor callbackThreads;

  private final Callbacks reports;

  /** Only connections with something to give up, so that one made for a send touches no set. */
  private final Set<RmConnection> tracked = ConcurrentHashMap.newKeySet();

  private volatile @Nullable BiPredicate<@Nullable String, @Nullable String> credentialCheck;
  private volatile @Nullable ExceptionListener exceptionListener;
  private volatile boolean closing;
  private volatile boolean closed;

  public Connections(Shards shards) {
    this.shards = shards;
    // Every node tidies the subscriptions of dead ones, whether or not it uses topics.
    shards.follow(Topics::of);
    CustomizableThreadFactory threads = new CustomizableThreadFactory("rm-callback-");
    threads.setDaemon(true);
    this.callbackThreads =
        new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), threads);
    this.reports =
        new Callbacks(
            callbackThreads, "The connection factory's ExceptionListener", shards.clock());
  }

  public void setExceptionListener(@Nullable ExceptionListener listener) {
    this.exceptionListener = listener;
  }

  /** Reports the failure of a connection that has no ExceptionListener, such as a template's. */
  void report(JMSException failure) {
    ExceptionListener listener = exceptionListener;
    log.warn("A connection had a failure: " + failure);
    if (listener != null) {
      reports.add(false, () -> listener.onException(failure));
    }
  }

  public void setCredentialCheck(@Nullable BiPredicate<@Nullable String, @Nullable String> check) {
    this.credentialCheck = check;
  }

  public RmConnection open(@Nullable String userName, @Nullable String password)
      throws JMSException {
    checkOpen();
    BiPredicate<@Nullable String, @Nullable String> check = credentialCheck;
    if (check != null && !check.test(userName, password)) {
      throw new JMSSecurityException(
          "The connection factory's credential check refused this user name and password");
    }
    return new RmConnection(this);
  }

  /** For the node's own client, which needs no credentials. */
  RmConnection openOwn() throws JMSException {
    checkOpen();
    return new RmConnection(this);
  }

  public JMSContext openContext(
      @Nullable String userName, @Nullable String password, int sessionMode) {
    return Unchecked.get(
        () -> RmContext.open(open(userName, password), new AtomicInteger(), sessionMode));
  }

  public void close() {
    closing = true;
    for (RmConnection connection : tracked) {
      try {
        connection.close();
      } catch (JMSException e) {
        log.warn("A connection did not close cleanly", e);
      }
    }
    closed = true;
    shards.engines().forEach(engine -> Topics.of(engine).presences().close());
    // Not a shutdown: a failure that the engine reports while it closes still needs a thread.
    callbackThreads.setKeepAliveTime(1, TimeUnit.MILLISECONDS);
  }

  boolean isClosing() {
    return closing;
  }

  void checkOpen() throws IllegalStateException {
    if (closed) {
      throw new IllegalStateException("The connection factory is closed");
    }
  }

  void track(RmConnection connection) {
    tracked.add(connection);
  }

  void forget(RmConnection connection) {
    tracked.remove(connection);
  }
}
