package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.delivery.Delivery;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.transaction.SpringTransaction;
import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a session has sent and received since it last committed. Any thread may close the session,
 * so the lists are guarded; no method does I/O. Those that add return false once it is closed.
 */
final class Unsettled {

  private List<Send> sends = new ArrayList<>(0);
  private List<Delivery> deliveries = new ArrayList<>(0);
  private boolean closed;
  private boolean closedWithWork;

  /** The Spring transaction that fails if the session rolls back. For the session's own thread. */
  private @Nullable SpringTransaction joined;

  /** Where the sends and deliveries are. A session in shards has none before its first work. */
  private volatile @Nullable Engine engine;

  /** See {@link SessionSends#setHoldsSends}. For the session's own thread. */
  boolean holdsSends = true;

  Unsettled(@Nullable Engine engine) {
    this.engine = engine;
  }

  @Nullable Engine engine() {
    return engine;
  }

  boolean mayEnter(@Nullable Engine other) {
    return other == engine || holdsNothing();
  }

  private synchronized boolean holdsNothing() {
    return sends.isEmpty() && deliveries.isEmpty();
  }

  /** One commit settles all that is here, and no commit spans two shards. */
  void enter(Engine other) throws JMSException {
    if (other != engine) {
      if (!holdsNothing()) {
        throw new jakarta.jms.IllegalStateException(
            "This session has work in shard '%s' that it has not committed, so it cannot work in shard '%s' too. Commit it first, or use a transaction of that shard's own."
                .formatted(Objects.requireNonNull(engine).shard(), other.shard()));
      }
      engine = other;
    }
  }

  void join(@Nullable SpringTransaction transaction) {
    joined = transaction;
  }

  @Nullable SpringTransaction joined() {
    return joined;
  }

  synchronized boolean hold(List<Send> more) {
    if (!closed) {
      sends.addAll(more);
    }
    return !closed;
  }

  synchronized List<Send> sends() {
    return List.copyOf(sends);
  }

  synchronized boolean replaceSends(List<Send> changed) {
    if (!closed) {
      sends = changed;
    }
    return !closed;
  }

  synchronized boolean keep(Delivery delivery) {
    return !closed && deliveries.add(delivery);
  }

  synchronized boolean restore(List<Delivery> earlier) {
    if (!closed) {
      deliveries.addAll(0, earlier);
    }
    return !closed;
  }

  synchronized boolean hasDeliveries() {
    return !deliveries.isEmpty();
  }

  synchronized List<Delivery> deliveries() {
    return List.copyOf(deliveries);
  }

  synchronized List<Send> takeSends() {
    if (sends.isEmpty()) {
      return List.of();
    }
    List<Send> taken = sends;
    sends = new ArrayList<>(0);
    return taken;
  }

  synchronized List<Delivery> takeDeliveries() {
    List<Delivery> taken = deliveries;
    deliveries = new ArrayList<>(0);
    return taken;
  }

  synchronized void close() {
    closedWithWork = !isEmpty();
    closed = true;
  }

  /** Whether a commit has nothing to do, and would have had nothing before a close. */
  synchronized boolean isEmpty() {
    return !closedWithWork && sends.isEmpty() && deliveries.isEmpty();
  }

  synchronized boolean isClosed() {
    return closed;
  }

  void checkOpen() throws JMSException {
    if (isClosed()) {
      throw new jakarta.jms.IllegalStateException("The session is closed");
    }
  }
}
