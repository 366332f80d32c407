package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.selector.Selector;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import java.util.Enumeration;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** A browser. Each enumeration reads the queue anew, a page at a time. */
final class RmBrowser implements QueueBrowser {

  private final RmSession session;
  private final Engine engine;
  private final RmDestination queue;
  private final @Nullable Selector selector;
  private final Lifetime lifetime = new Lifetime("browser");

  RmBrowser(RmSession session, RmDestination queue, @Nullable String selector) throws JMSException {
    this.session = session;
    this.engine = session.engine();
    this.queue = queue;
    this.selector = Selector.parse(selector);
    engine.lookAt(queue.name());
  }

  @Override
  public Queue getQueue() throws JMSException {
    checkOpen();
    return (Queue) queue;
  }

  @Override
  public @Nullable String getMessageSelector() throws JMSException {
    checkOpen();
    return selector == null ? null : selector.text();
  }

  @Override
  public Enumeration<Message> getEnumeration() throws JMSException {
    checkOpen();
    Iterator<RmMessage> messages = engine.browse(engine.lookAt(queue.name()), selector);
    return new Enumeration<>() {
      @Override
      public boolean hasMoreElements() {
        return !lifetime.isOver() && Unchecked.get(() -> Engine.call(messages::hasNext));
      }

      @Override
      public Message nextElement() {
        return Unchecked.get(() -> Engine.call(messages::next));
      }
    };
  }

  @Override
  public void close() throws JMSException {
    lifetime.end(() -> {});
  }

  private void checkOpen() throws JMSException {
    lifetime.checkOpen();
    session.checkOpen();
  }
}
