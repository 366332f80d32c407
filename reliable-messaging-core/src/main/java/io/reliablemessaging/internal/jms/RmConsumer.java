package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.delivery.Supply;
import io.reliablemessaging.internal.engine.Feeding;
import io.reliablemessaging.internal.engine.WakeableConsumer;
import io.reliablemessaging.internal.message.ConvertingReceive;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.selector.Selector;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageListener;
import jakarta.jms.Queue;
import jakarta.jms.QueueReceiver;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import jakarta.jms.TopicSubscriber;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A consumer of a queue, or of the queue behind a subscription. */
final class RmConsumer implements QueueReceiver, TopicSubscriber, WakeableConsumer {

  private static final long NO_WAIT = 0;
  private static final long FOR_EVER = -1;

  /**
   * Stopping the connection completes a receive that has no more than this left to wait. Listener
   * containers poll with such time-outs, and would otherwise sit them out at shutdown.
   */
  private static final long NEARLY_OVER_MILLIS = 1000;

  private interface Take {
    @Nullable RmMessage from(Supply receiver, long waitMillis) throws JMSException;
  }

  private final RmSession session;
  private final RmDestination destination;
  private final Feeding feeding;
  private final @Nullable Selector selector;
  private final boolean noLocal;
  private final Runnable onClose;
  private final Lifetime lifetime = new Lifetime("consumer");

  /** Held during a receive or a listener call, so that a close can wait for it. */
  final ReentrantLock busy = new ReentrantLock();

  /** Guards changes to the fields below. It is taken last, and never held while waiting. */
  private final ReentrantLock state = new ReentrantLock();

  private volatile Supply receiver;
  private volatile @Nullable MessageListener listener;
  private volatile boolean halted;

  // Only the receiving thread uses this.
  private boolean idle;

  RmConsumer(
      RmSession session,
      RmDestination destination,
      @Nullable Selector selector,
      boolean noLocal,
      Feeding feeding,
      Runnable onClose) {
    this.session = session;
    this.destination = destination;
    this.feeding = feeding;
    this.selector = selector;
    this.noLocal = noLocal;
    this.onClose = onClose;
    this.receiver = newReceiver();
  }

  private Supply newReceiver() {
    return feeding.newSupply(listener != null);
  }

  /** Translates the API's time-out, where 0 means for ever, into the engine's. */
  private static long waitFor(long timeout) {
    return timeout == 0 ? FOR_EVER : Math.max(timeout, NO_WAIT);
  }

  @Override
  public @Nullable Message receive() throws JMSException {
    return receive(0);
  }

  @Override
  public @Nullable Message receive(long timeout) throws JMSException {
    return await(waitFor(timeout), this::take);
  }

  @Override
  public @Nullable Message receiveNoWait() throws JMSException {
    return await(NO_WAIT, this::take);
  }

  private @Nullable RmMessage take(Supply from, long waitMillis) throws JMSException {
    return session.work.receive(from, waitMillis, ConvertingReceive::accept);
  }

  @Override
  public boolean isIdle() {
    return idle;
  }

  @Override
  public @Nullable Message receiveWhile(BooleanSupplier wanted, long timeoutMillis)
      throws JMSException {
    return await(
        timeoutMillis,
        (from, wait) -> wanted.getAsBoolean() ? session.work.receive(from, wait) : null);
  }

  @Override
  public void wake() {
    state.lock();
    try {
      if (listener == null) {
        replaceReceiver();
      }
    } finally {
      state.unlock();
    }
  }

  /** This and the next two are JMSConsumer's, and {@link SimplifiedApi} calls them. */
  public <T> @Nullable T receiveBody(Class<T> type) throws JMSException {
    return awaitBody(type, FOR_EVER);
  }

  public <T> @Nullable T receiveBody(Class<T> type, long timeout) throws JMSException {
    return awaitBody(type, waitFor(timeout));
  }

  public <T> @Nullable T receiveBodyNoWait(Class<T> type) throws JMSException {
    return awaitBody(type, NO_WAIT);
  }

  /** A message with the wrong body goes back unseen, in the modes that acknowledge each one. */
  private <T> @Nullable T awaitBody(Class<T> type, long waitMillis) throws JMSException {
    int mode = session.getAcknowledgeMode();
    boolean automatic = mode == Session.AUTO_ACKNOWLEDGE || mode == Session.DUPS_OK_ACKNOWLEDGE;
    Message message =
        automatic
            ? await(waitMillis, (r, wait) -> session.work.receive(r, wait, m -> hasBody(m, type)))
            : await(waitMillis, session.work::receive);
    if (message == null) {
      return null;
    }
    T body = message.getBody(type);
    if (body == null) {
      throw new MessageFormatException("The next message has no body; use receive for it");
    }
    return body;
  }

  private static boolean hasBody(RmMessage message, Class<?> type) {
    try {
      return message.getBody(type) != null;
    } catch (JMSException e) {
      return false;
    }
  }

  private @Nullable RmMessage await(long waitMillis, Take take) throws JMSException {
    checkOpen();
    if (listener != null) {
      throw new IllegalStateException("A consumer with a MessageListener cannot also receive");
    }
    Clock clock = session.shards().clock();
    long began = clock.nanos();
    busy.lock();
    try {
      long left = waitMillis;
      while (true) {
        Supply current = receiver;
        RmMessage message = take.from(current, left);
        idle = message == null;
        if (message != null || halted || listener != null || current == receiver) {
          return message;
        }
        if (waitMillis != FOR_EVER) {
          left = waitMillis - TimeUnit.NANOSECONDS.toMillis(clock.nanos() - began);
          if (left <= NEARLY_OVER_MILLIS) {
            return null;
          }
        }
      }
    } finally {
      busy.unlock();
    }
  }

  @Override
  public void setMessageListener(@Nullable MessageListener newListener) throws JMSException {
    checkOpen();
    state.lock();
    try {
      boolean wasListening = listener != null;
      listener = newListener;
      if (wasListening && newListener == null) {
        replaceReceiver();
      } else if (!wasListening && newListener != null) {
        if (session.shards().isSplit()) {
          // A listener serves every shard.
          replaceReceiver();
        }
        new ListenerLoop(session, this, receiver, destination.name()).start();
      }
    } finally {
      state.unlock();
    }
  }

  /** Starts or stops delivery to match the connection. */
  void followConnection() {
    state.lock();
    try {
      if (session.connection.isStarted()) {
        receiver.start();
      } else if (listener == null && busy.isLocked()) {
        replaceReceiver();
      } else {
        receiver.stop();
      }
    } finally {
      state.unlock();
    }
  }

  /** Closing the old receiver ends a wait on it, even one that is only about to begin. */
  private void replaceReceiver() {
    if (halted) {
      return;
    }
    Supply old = receiver;
    receiver = newReceiver();
    old.close();
    if (session.connection.isStarted()) {
      receiver.start();
    }
  }

  /** Ends delivery for good, and waits for a receive or a listener on another thread. */
  void halt() {
    state.lock();
    try {
      halted = true;
      receiver.close();
    } finally {
      state.unlock();
    }
    busy.lock();
    busy.unlock();
  }

  @Override
  public void close() throws JMSException {
    halt();
    lifetime.end(
        () -> {
          onClose.run();
          feeding.release();
          session.consumers.remove(this);
        });
  }

  /** The listener to call with what {@code from} yields, or null if that receiver is done with. */
  @Nullable MessageListener listenerFor(Supply from) {
    return halted || from != receiver ? null : listener;
  }

  @Override
  public @Nullable MessageListener getMessageListener() throws JMSException {
    checkOpen();
    return listener;
  }

  @Override
  public @Nullable String getMessageSelector() throws JMSException {
    checkOpen();
    return selector == null ? null : selector.text();
  }

  @Override
  public Queue getQueue() throws JMSException {
    checkOpen();
    return (Queue) destination;
  }

  @Override
  public Topic getTopic() throws JMSException {
    checkOpen();
    return (Topic) destination;
  }

  @Override
  public boolean getNoLocal() throws JMSException {
    checkOpen();
    return noLocal;
  }

  private void checkOpen() throws JMSException {
    lifetime.checkOpen();
    session.checkOpen();
  }
}
