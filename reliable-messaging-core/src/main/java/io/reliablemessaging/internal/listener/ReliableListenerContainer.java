package io.reliablemessaging.internal.listener;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.reliablemessaging.internal.engine.WakeableConsumer;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/**
 * Spring's container, changed to subscribe as it starts, to take no shared lock for each message,
 * and to stop at once.
 */
public final class ReliableListenerContainer extends DefaultMessageListenerContainer {

  /** How many messages a consumer takes before it looks at the container's state again. */
  private static final int RUN_LENGTH = 64;

  /** A longer time-out is waited in steps of this, each followed by a check that it still runs. */
  private static final long LONGEST_WAIT_MILLIS = 1000;

  /** Waking hundreds of idle threads every second would cost more than all else on an idle node. */
  private static final long IDLE_WAIT_MILLIS = 30_000;

  /** A busy task executor or a hung store holds up the start for no longer than this. */
  private static final long SUBSCRIBE_WAIT_MILLIS = 5000;

  private final Set<WakeableConsumer> waitingIdly = ConcurrentHashMap.newKeySet();
  private final CountDownLatch triedToConsume = new CountDownLatch(1);
  private volatile boolean fullyScaled;

  /** Spring subscribes on another thread, and would miss what is published just after the start. */
  @Override
  public void start() {
    super.start();
    if (isActive() && (isPubSubDomain() || getDestination() instanceof Topic)) {
      try {
        if (!triedToConsume.await(SUBSCRIBE_WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
          logger.warn(
              "The listener on '%s' has not subscribed yet, and may miss what is published now. Check its task executor and the store."
                  .formatted(getDestinationDescription()));
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  protected MessageConsumer createListenerConsumer(Session session) throws JMSException {
    MessageConsumer consumer = super.createListenerConsumer(session);
    triedToConsume.countDown();
    return consumer;
  }

  @Override
  protected void handleListenerSetupFailure(Throwable failure, boolean alreadyRecovered) {
    triedToConsume.countDown();
    super.handleListenerSetupFailure(failure, alreadyRecovered);
  }

  @Override
  protected boolean receiveAndExecute(
      Object invoker, @Nullable Session session, @Nullable MessageConsumer consumer)
      throws JMSException {
    fullyScaled = getScheduledConsumerCount() - getPausedTaskCount() >= getMaxConcurrentConsumers();
    int limit = getMaxMessagesPerTask() < 0 ? RUN_LENGTH : 1;
    int received = 0;
    while (received < limit && isRunning() && super.receiveAndExecute(invoker, session, consumer)) {
      received++;
    }
    return received > 0;
  }

  @Override
  protected void scheduleNewInvokerIfAppropriate() {
    if (!fullyScaled) {
      super.scheduleNewInvokerIfAppropriate();
    }
  }

  /** Spring makes a session proxy for each message, even when its observation is switched off. */
  @Override
  @SuppressWarnings("rawtypes")
  protected void doInvokeListener(
      SessionAwareMessageListener listener, Session session, Message message) throws JMSException {
    if (listener instanceof GuardedListener guard && isExposeListenerSession() && !isObserved()) {
      guard.onMessage(message, session);
    } else {
      super.doInvokeListener(listener, session, message);
    }
  }

  @Override
  protected void invokeErrorHandler(Throwable thrown) {
    GuardedListener.restoringThread(super::invokeErrorHandler).handleError(thrown);
  }

  private boolean isObserved() {
    ObservationRegistry registry = getObservationRegistry();
    Observation current = registry == null ? null : registry.getCurrentObservation();
    return current != null && !current.isNoop();
  }

  @Override
  protected @Nullable Message receiveMessage(MessageConsumer consumer) throws JMSException {
    // Drops a late interrupt of the last call. A shutdown stops the container before it interrupts.
    Thread.interrupted();
    if (consumer instanceof WakeableConsumer patient && patient.isIdle() && mayWaitIdly()) {
      waitingIdly.add(patient);
      try {
        return patient.receiveWhile(this::isRunning, IDLE_WAIT_MILLIS);
      } finally {
        waitingIdly.remove(patient);
      }
    }
    long timeout = getReceiveTimeout();
    long left = timeout == RECEIVE_TIMEOUT_INDEFINITE_WAIT ? Long.MAX_VALUE : timeout;
    Message message;
    do {
      message = receiveFromConsumer(consumer, Math.min(left, LONGEST_WAIT_MILLIS));
      left -= LONGEST_WAIT_MILLIS;
    } while (message == null && left > 0 && isRunning());
    return message;
  }

  /**
   * A receive may outlast the container's time-out unless Spring needs it to return: to end a
   * transaction, to retire a thread, or to close a consumer that it does not cache.
   */
  private boolean mayWaitIdly() {
    return getTransactionManager() == null
        && getMaxMessagesPerTask() < 0
        && getCacheLevel() >= CACHE_CONSUMER
        && getScheduledConsumerCount() <= getConcurrentConsumers();
  }

  /**
   * Spring leaves the callback to the last consumer that stops. Straight after a restart none may
   * have woken yet, so none would stop, and a closing context would wait out its time-out.
   */
  @Override
  public void stop(Runnable callback) {
    var called = new AtomicBoolean();
    Runnable once =
        () -> {
          if (called.compareAndSet(false, true)) {
            callback.run();
          }
        };
    super.stop(once);
    if (getActiveConsumerCount() == 0) {
      once.run();
    }
  }

  /** A connection that others share goes on running, so its stop would wake nobody. */
  @Override
  protected void stopSharedConnection() {
    waitingIdly.forEach(WakeableConsumer::wake);
    super.stopSharedConnection();
  }

  @Override
  protected void doShutdown() throws JMSException {
    GuardedListener.prepareShutdown(this);
    super.doShutdown();
  }
}
