package io.reliablemessaging.internal.jms;

import jakarta.jms.ConnectionConsumer;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.QueueConnection;
import jakarta.jms.ServerSessionPool;
import jakarta.jms.Topic;
import jakarta.jms.TopicConnection;

/** Refuses the optional facilities for application servers (specification, chapter 11). */
abstract class WithoutConnectionConsumers implements QueueConnection, TopicConnection {

  static final String OUT_OF_SCOPE =
      "The facilities for application servers (ConnectionConsumer, a session's own listener, XA)"
          + " are out of scope for Reliable Messaging. Set a MessageListener on a MessageConsumer,"
          + " or use a listener container.";

  @Override
  public ConnectionConsumer createConnectionConsumer(
      Destination destination, String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    throw new IllegalStateException(OUT_OF_SCOPE);
  }

  @Override
  public ConnectionConsumer createConnectionConsumer(
      Queue queue, String selector, ServerSessionPool pool, int maxMessages) throws JMSException {
    throw new IllegalStateException(OUT_OF_SCOPE);
  }

  @Override
  public ConnectionConsumer createConnectionConsumer(
      Topic topic, String selector, ServerSessionPool pool, int maxMessages) throws JMSException {
    throw new IllegalStateException(OUT_OF_SCOPE);
  }

  @Override
  public ConnectionConsumer createSharedConnectionConsumer(
      Topic topic, String name, String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    throw new IllegalStateException(OUT_OF_SCOPE);
  }

  @Override
  public ConnectionConsumer createDurableConnectionConsumer(
      Topic topic, String name, String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    throw new IllegalStateException(OUT_OF_SCOPE);
  }

  @Override
  public ConnectionConsumer createSharedDurableConnectionConsumer(
      Topic topic, String name, String selector, ServerSessionPool pool, int maxMessages)
      throws JMSException {
    throw new IllegalStateException(OUT_OF_SCOPE);
  }
}
