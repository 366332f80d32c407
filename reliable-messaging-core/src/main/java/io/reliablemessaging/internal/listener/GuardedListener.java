package io.reliablemessaging.internal.listener;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.SessionWork;
import io.reliablemessaging.internal.transaction.ThreadState;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.AbstractPollingMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import org.springframework.jms.listener.adapter.ListenerExecutionFailedException;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.util.Assert;
import org.springframework.util.ErrorHandler;

/**
 * What a container calls in place of the application's listener. It tells the session what the
 * outcome means; the container then commits or rolls back the session as it always does.
 */
final class GuardedListener implements SessionAwareMessageListener<Message> {

  /** How long a listener may go on after Spring has stopped waiting for it at shutdown. */
  private static final long GRACE_MILLIS = 1000;

  private final AbstractMessageListenerContainer container;
  private final ListenerCall listener;
  private final int batchSize;
  private final boolean acceptsWhileStopping;
  private final Runnable onShutdown;

  private GuardedListener(
      AbstractMessageListenerContainer container,
      ListenerCall listener,
      int batchSize,
      Runnable onShutdown) {
    this.container = container;
    this.listener = listener;
    this.batchSize = batchSize;
    this.acceptsWhileStopping = container.isAcceptMessagesWhileStopping();
    this.onShutdown = onShutdown;
  }

  static void install(
      AbstractMessageListenerContainer container,
      ErrorHandler logging,
      ListenerCall listener,
      int batchSize,
      Runnable onShutdown) {
    ErrorHandler own = container.getErrorHandler();
    if (own == null) {
      container.setErrorHandler(logging);
    } else if (!(container instanceof ReliableListenerContainer)) {
      container.setErrorHandler(restoringThread(own));
    }
    container.setMessageListener(new GuardedListener(container, listener, batchSize, onShutdown));
    // A stopping container would roll the message back, which uses an attempt. See giveBack.
    container.setAcceptMessagesWhileStopping(true);
  }

  static ErrorHandler restoringThread(ErrorHandler handler) {
    return thrown -> {
      ThreadState before = ThreadState.beforeCall();
      try {
        handler.handleError(thrown);
      } finally {
        before.restore();
      }
    };
  }

  /**
   * Puts back the container's own {@code acceptMessagesWhileStopping}, since Spring never
   * interrupts a stuck listener while that is true.
   */
  static void allowInterrupts(AbstractMessageListenerContainer container) {
    if (container.getMessageListener() instanceof GuardedListener guard) {
      container.setAcceptMessagesWhileStopping(guard.acceptsWhileStopping);
    }
  }

  /**
   * Spring waits one receive time-out before it interrupts a stuck listener, so this shortens it.
   */
  static void prepareShutdown(AbstractMessageListenerContainer container) {
    allowInterrupts(container);
    if (container.getMessageListener() instanceof GuardedListener guard) {
      if (container instanceof AbstractPollingMessageListenerContainer polling) {
        long timeout = SpringInternals.receiveTimeout(polling);
        polling.setReceiveTimeout(timeout > 0 ? Math.min(timeout, GRACE_MILLIS) : GRACE_MILLIS);
      }
      guard.onShutdown.run();
    }
  }

  @Override
  public void onMessage(Message message, Session session) throws JMSException {
    SessionWork work = SessionWork.of(message);
    Assert.state(
        work != null,
        "A wrapper of the connection factory has replaced the message with an object of its own. Give the listener's container factory the rmConnectionFactory bean.");
    if (container.isAcknowledgeAfterListener()) {
      work.runInContainer();
    }
    if (!container.isRunning() && !acceptsWhileStopping && giveBack(work, session)) {
      return;
    }
    ThreadState before = ThreadState.beforeCall();
    // A failed batch comes back as redelivered messages, and each of those goes alone.
    boolean batch = batchSize > 1 && !message.getJMSRedelivered();
    var invocation =
        new Invocation(work, session, message, batch ? work.receiveMore(batchSize - 1) : List.of());
    try {
      work.inShard(
          () -> {
            invocation.begun = true;
            listener.call(invocation);
          });
      before.checkTransactionEnded();
      if (invocation.isRolledBack()) {
        throw new UnexpectedRollbackException(
            "The listener returned, but its transaction rolled back, so the message comes again");
      }
    } catch (RuntimeException | Error thrown) {
      fail(invocation, thrown);
      throw thrown;
    } catch (Throwable checked) {
      // A container reconnects all its consumers on a JMSException. On any other checked exception,
      // which Kotlin and Lombok throw undeclared, it does not even roll back.
      fail(invocation, checked);
      throw new ListenerExecutionFailedException("The listener threw an exception", checked);
    } finally {
      before.restore();
    }
    report(invocation.toReport);
  }

  /** Gives the error handler an exception that {@code noRollbackFor} let commit. */
  private void report(@Nullable Throwable tolerated) {
    ErrorHandler handler = container.getErrorHandler();
    if (tolerated == null || handler == null) {
      return;
    }
    observe(tolerated);
    try {
      restoringThread(handler).handleError(tolerated);
    } catch (RuntimeException e) {
      LogFactory.getLog(GuardedListener.class).warn("The error handler threw " + e);
    }
  }

  /**
   * Returns the message to its queue with no attempt used. Returns false if the session has
   * acknowledged it already, so that it must be processed.
   */
  private boolean giveBack(SessionWork work, Session session) throws JMSException {
    if (!session.getTransacted() && session.getAcknowledgeMode() != Session.CLIENT_ACKNOWLEDGE) {
      return false;
    }
    work.failWith(Failure.unseen());
    // Not through the session, which need not be the one that received the message.
    work.recover();
    return true;
  }

  private void fail(Invocation invocation, Throwable thrown) {
    observe(thrown);
    if (!invocation.isAcknowledged()) {
      invocation.work.failWith(
          invocation.begun && invocation.more.isEmpty()
              ? Failures.classify(thrown, !container.isRunning())
              : Failure.uncounted(Failures.ownException(thrown)));
    }
  }

  private void observe(Throwable thrown) {
    ObservationRegistry registry = container.getObservationRegistry();
    Observation observation = registry == null ? null : registry.getCurrentObservation();
    if (observation != null) {
      observation.error(Failures.ownException(thrown));
    }
  }
}
