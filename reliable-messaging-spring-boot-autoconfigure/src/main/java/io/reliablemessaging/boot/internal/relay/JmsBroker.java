package io.reliablemessaging.boot.internal.relay;

import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.message.ForeignMessages;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.transfer.Broker;
import io.reliablemessaging.internal.transfer.Publication;
import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.support.JmsUtils;

/**
 * Publishes persistent messages to a destination of any provider. A batch is one transaction, so
 * the broker has all of it or none, and the commit waits even where sends do not.
 */
final class JmsBroker implements Broker {

  private static final Pattern NOT_IN_NAMES = Pattern.compile("\\P{javaJavaIdentifierPart}");

  /**
   * The standard has no exception for a message that is too large or a duplicate. These are
   * Artemis's codes for both, and ActiveMQ's words for the first.
   */
  private static final Pattern FINAL_ERRORS =
      Pattern.compile("AMQ149005|AMQ219022|DUPLICATE_ID_REJECTED|larger than max allowed");

  private final JmsTemplate template;
  private final String destination;
  private @Nullable Connection connection;
  private @Nullable Session session;
  private @Nullable MessageProducer producer;

  private JmsBroker(JmsTemplate template, String destination) {
    this.template = template;
    this.destination = destination;
  }

  static Function<String, Broker> maker(Lookup lookup) {
    JmsTemplate template =
        lookup.template(
            JmsTemplate.class,
            ConnectionFactory.class,
            JmsTemplate::new,
            one ->
                one.getConnectionFactory() != null
                    && Engines.find(one.getConnectionFactory()) == null);
    return destination -> new JmsBroker(template, destination);
  }

  @Override
  public void connect() throws JMSException {
    if (producer == null) {
      connection = Objects.requireNonNull(template.getConnectionFactory()).createConnection();
      session = connection.createSession(true, Session.SESSION_TRANSACTED);
      producer =
          session.createProducer(
              template
                  .getDestinationResolver()
                  .resolveDestinationName(session, destination, template.isPubSubDomain()));
    }
  }

  @Override
  public void publish(List<Publication> batch) throws JMSException, Refused {
    Session own = Objects.requireNonNull(session);
    List<Publication> sent = new ArrayList<>(batch.size());
    try {
      for (Publication one : batch) {
        Message copy = copy(own, one);
        if (copy != null) {
          int priority = one.message().getJMSPriority();
          Objects.requireNonNull(producer)
              .send(copy, DeliveryMode.PERSISTENT, priority, one.lifeMillis());
          sent.add(one);
        }
      }
      own.commit();
    } catch (JMSException | RuntimeException e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof MessageFormatException
            || FINAL_ERRORS.matcher(cause.toString()).find()) {
          throw new Refused(cause.toString(), e);
        }
      }
      throw e;
    }
    sent.forEach(Publication::confirm);
  }

  /** Refuses the message and returns null if the provider's own kind cannot hold it. */
  private static @Nullable Message copy(Session session, Publication one) throws JMSException {
    RmMessage message = one.message();
    try {
      Message copy = body(session, message);
      copy.setJMSCorrelationID(message.getJMSCorrelationID());
      copy.setJMSType(message.getJMSType());
      for (Map.Entry<String, Object> property : one.properties().entrySet()) {
        String name = NOT_IN_NAMES.matcher(property.getKey()).replaceAll("_");
        setProperty(copy, name, property.getValue());
      }
      copy.setStringProperty("RM_MessageId", one.id());
      return copy;
    } catch (MessageFormatException e) {
      one.refuse(e.toString());
      return null;
    }
  }

  /** Providers differ in what they throw for a name or a value that they reserve. */
  private static void setProperty(Message copy, String name, Object value) throws JMSException {
    try {
      copy.setObjectProperty(name, value);
    } catch (JMSException | RuntimeException e) {
      // One provider's own properties mean nothing to another.
      if (!name.startsWith("JMS_")) {
        throw new MessageFormatException("Property '" + name + "' cannot be set: " + e);
      }
    }
  }

  private static Message body(Session session, Message message) throws JMSException {
    if (message instanceof TextMessage text) {
      return session.createTextMessage(text.getText());
    }
    Message copy;
    if (message instanceof ObjectMessage) {
      copy = session.createObjectMessage();
    } else if (message instanceof BytesMessage) {
      copy = session.createBytesMessage();
    } else if (message instanceof MapMessage) {
      copy = session.createMapMessage();
    } else {
      copy =
          message instanceof StreamMessage
              ? session.createStreamMessage()
              : session.createMessage();
    }
    ForeignMessages.copyBody(message, copy);
    return copy;
  }

  /** The rollback is for a pool or a cache, which keeps the session open. */
  @Override
  public void disconnect() {
    try {
      if (session != null) {
        session.rollback();
      }
    } catch (JMSException | RuntimeException e) {
      // A session that is broken has rolled back by itself.
    }
    JmsUtils.closeMessageProducer(producer);
    JmsUtils.closeSession(session);
    JmsUtils.closeConnection(connection);
    producer = null;
    session = null;
    connection = null;
  }
}
