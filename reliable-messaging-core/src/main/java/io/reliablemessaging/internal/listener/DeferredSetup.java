package io.reliablemessaging.internal.listener;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.engine.SessionWork;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.listener.AbstractMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/**
 * Stands in for a listener whose connection factory gave no connection at start-up, until its first
 * message shows who the provider is.
 */
final class DeferredSetup implements SessionAwareMessageListener<Message> {

  private final AbstractMessageListenerContainer container;
  final Object listener;
  private final Runnable setup;
  private final ReentrantLock lock = new ReentrantLock();

  /** What the setup threw. It came too late to stop start-up, so each message fails with it. */
  private @Nullable ConfigurationException refusal;

  /**
   * @param setup replaces this in the container, unless it again gets no connection
   */
  DeferredSetup(AbstractMessageListenerContainer container, Object listener, Runnable setup) {
    this.container = container;
    this.listener = listener;
    this.setup = setup;
  }

  @Override
  @SuppressWarnings("unchecked")
  public void onMessage(Message message, Session session) throws JMSException {
    Object current = resolve(SessionWork.of(message) != null);
    if (current instanceof SessionAwareMessageListener) {
      ((SessionAwareMessageListener<Message>) current).onMessage(message, session);
    } else {
      ((MessageListener) current).onMessage(message);
    }
  }

  private Object resolve(boolean ours) {
    lock.lock();
    try {
      if (refusal != null) {
        throw refusal;
      }
      if (container.getMessageListener() == this) {
        if (ours) {
          setup.run();
        } else {
          container.setMessageListener(listener);
        }
      }
      return container.getMessageListener() instanceof GuardedListener guard ? guard : listener;
    } catch (ConfigurationException e) {
      refusal = e;
      throw e;
    } finally {
      lock.unlock();
    }
  }
}
