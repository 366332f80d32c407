package io.reliablemessaging.internal.message;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageNotWriteableException;
import java.net.URI;
import java.net.URL;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Currency;
import java.util.Date;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.springframework.core.MethodParameter;
import org.springframework.jms.support.JmsHeaders;
import org.springframework.jms.support.SimpleJmsHeaderMapper;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.messaging.MessageHeaders;
import org.springframework.util.MimeType;

/** Sends each header of a Spring message or refuses it. Spring's own mapper skips in silence. */
public final class StrictHeaderMapper extends SimpleJmsHeaderMapper {

  /** Values whose {@code toString} is their standard text form. */
  private static final List<Class<?>> TEXTUAL =
      List.of(
          CharSequence.class,
          Character.class,
          Number.class,
          UUID.class,
          TemporalAccessor.class,
          TemporalAmount.class,
          ZoneId.class,
          URI.class,
          URL.class,
          Locale.class,
          Currency.class,
          MimeType.class);

  /** What Spring's projects add for use inside the process. These travel if they can. */
  private static final Pattern SPRINGS_OWN =
      Pattern.compile(
          "conversionHint|(reply|error)Channel|nativeHeaders|history|sequenceDetails|routingSlip"
              + "|closeableResource|acknowledgmentCallback|sourceData|lookupDestination|correlationId"
              + "|(simp|stomp)[A-Z].*|(amqp|kafka|mqtt|http|file|mail|ip|json|redis|scst)_.*");

  /** The send decides these. A message that is passed on has them from its receipt. */
  private static final Set<String> SET_BY_THE_SEND =
      Set.of(
          JmsHeaders.PRIORITY,
          JmsHeaders.EXPIRATION,
          JmsHeaders.DELIVERY_MODE,
          JmsHeaders.DESTINATION,
          JmsHeaders.REDELIVERED,
          JmsHeaders.TIMESTAMP,
          JmsHeaders.MESSAGE_ID);

  /**
   * A second header that holds the very String of a received deduplication id. It is copied along
   * with the id, and so tells a copy from an id that the application sets. No mapper sends it.
   */
  private static final String RECEIVED_ID = JmsHeaders.PREFIX + "receivedDeduplicationId";

  @Override
  public MessageHeaders toHeaders(Message message) {
    MessageHeaders headers = super.toHeaders(message);
    Object id = headers.get(PropertyRules.DEDUPLICATION_ID);
    if (id == null) {
      return headers;
    }
    Map<String, Object> marked = new HashMap<>(headers);
    marked.put(RECEIVED_ID, id);
    return new MessageHeaders(marked);
  }

  @Override
  public void fromHeaders(MessageHeaders headers, Message message) {
    boolean passedOn =
        headers.containsKey(JmsHeaders.MESSAGE_ID) || headers.containsKey(JmsHeaders.DESTINATION);
    for (Map.Entry<String, Object> header : headers.entrySet()) {
      String name = header.getKey();
      Object value = header.getValue();
      if (value == null
          || name.equals(MessageHeaders.ID)
          || name.equals(RECEIVED_ID)
          || (name.equals(PropertyRules.DEDUPLICATION_ID) && value == headers.get(RECEIVED_ID))
          || (passedOn && SET_BY_THE_SEND.contains(name))) {
        continue;
      }
      try {
        set(message, name, value, passedOn);
      } catch (JMSException | IllegalArgumentException e) {
        if (!SPRINGS_OWN.matcher(name).matches()
            && !value.getClass().getName().startsWith("org.springframework.")) {
          throw new MessageConversionException(
              "The header '" + name + "' cannot be sent. " + e.getMessage(), e);
        }
      }
    }
  }

  private void set(Message message, String name, Object value, boolean passedOn)
      throws JMSException {
    if (SET_BY_THE_SEND.contains(name)) {
      throw new IllegalArgumentException(
          "The send decides it; use JmsClient's withPriority, withTimeToLive or withDeliveryPersistent, or the template's settings");
    }
    switch (name) {
      case JmsHeaders.CORRELATION_ID -> {
        if (value instanceof byte[] bytes) {
          message.setJMSCorrelationIDAsBytes(bytes);
        } else {
          message.setJMSCorrelationID(propertyValue(name, value).toString());
        }
      }
      case JmsHeaders.TYPE -> message.setJMSType(propertyValue(name, value).toString());
      case JmsHeaders.REPLY_TO -> {
        if (!(value instanceof Destination destination)) {
          throw new IllegalArgumentException("Give a Destination, as from Session.createQueue");
        }
        message.setJMSReplyTo(destination);
      }
      case MessageHeaders.CONTENT_TYPE, CONTENT_TYPE_PROPERTY, PropertyRules.PAYLOAD_TYPE -> {
        // A header copied from a received message describes that body, so the converter's wins.
        if (!passedOn || !message.propertyExists(fromHeaderName(name))) {
          setProperty(message, fromHeaderName(name), propertyValue(name, value));
        }
      }
      default -> {
        // Spring adds the listener's return type to each reply. Refusing it would be slow.
        if (!(value instanceof MethodParameter)) {
          setProperty(message, name, propertyValue(name, value));
        }
      }
    }
  }

  private static Object propertyValue(String name, Object value) throws JMSException {
    if (PropertyRules.isValue(value)) {
      return value;
    }
    if (value instanceof Enum<?> constant) {
      return constant.name();
    }
    if (value instanceof Date date) {
      return Instant.ofEpochMilli(date.getTime()).toString();
    }
    if (TEXTUAL.stream().noneMatch(type -> type.isInstance(value))) {
      PropertyRules.checkValue(name, value);
    }
    return value.toString();
  }

  /** The payload may be a received message, whose properties are read-only until cleared. */
  private static void setProperty(Message message, String name, Object value) throws JMSException {
    try {
      message.setObjectProperty(name, value);
    } catch (MessageNotWriteableException readOnly) {
      if (name.equals(MessageHeaders.TIMESTAMP)) {
        return;
      }
      if (message instanceof RmMessage own) {
        // Copying the properties would make its old deduplication id count as set anew.
        own.markPropertiesWritable();
        own.setObjectProperty(name, value);
        return;
      }
      Map<String, Object> all = new LinkedHashMap<>();
      for (Enumeration<?> names = message.getPropertyNames(); names.hasMoreElements(); ) {
        String kept = (String) names.nextElement();
        all.put(kept, message.getObjectProperty(kept));
      }
      all.put(name, value);
      message.clearProperties();
      for (Map.Entry<String, Object> property : all.entrySet()) {
        message.setObjectProperty(property.getKey(), property.getValue());
      }
    }
  }
}
