package io.reliablemessaging.internal.message;

import static io.reliablemessaging.internal.message.PropertyRules.DEDUPLICATION_ID;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import org.jspecify.annotations.Nullable;

/**
 * A message that is ready to store. The sender may change {@code message} once the send returns;
 * {@code data} is what was sent.
 *
 * @param timeToLiveMillis counted from the send, or 0 for no limit
 */
@SuppressWarnings("ArrayRecordComponent") // Copying the bytes would double the cost of a send.
public record Outgoing(
    RmDestination destination,
    RmMessage message,
    byte[] data,
    int priority,
    long delayMillis,
    long timeToLiveMillis,
    @Nullable String groupId,
    @Nullable String deduplicationId,
    @Nullable String correlationId,
    Marks marks) {

  /** Ten thousand years: as good as for ever, and safe to add to any clock. */
  public static final long MAX_MILLIS = 10_000L * 365 * 24 * 60 * 60 * 1000;

  /** The time on the clock of every JMSTimestamp and message id, which no test moves. */
  public static long now() {
    return System.currentTimeMillis();
  }

  /** Sets the headers that a send assigns (section 3.4.11), and encodes the message. */
  public static Outgoing stamp(
      RmMessage message,
      RmDestination destination,
      int deliveryMode,
      int priority,
      long timeToLive,
      long deliveryDelay)
      throws JMSException {
    checkDeliveryMode(deliveryMode);
    checkPriority(priority);
    checkTimeToLive(timeToLive);
    long now = now();
    long delay = bounded(Math.max(deliveryDelay, BrokerScheduling.delay(message, now)));
    long life = bounded(timeToLive);
    if (message.getJMSReplyTo() != null) {
      message.setJMSReplyTo(RmDestination.from(message.getJMSReplyTo()));
    }
    message.setJMSMessageID(MessageId.next(now, delay));
    message.setJMSDestination(destination);
    message.setJMSDeliveryMode(deliveryMode);
    message.setJMSPriority(priority);
    message.setJMSTimestamp(now);
    message.setJMSDeliveryTime(now + delay);
    message.setJMSExpiration(life == 0 ? 0 : now + life);
    String id = message.sendsProperty(DEDUPLICATION_ID) ? text(message, DEDUPLICATION_ID) : null;
    return of(message, destination, MessageCodec.encode(message), delay, life, id);
  }

  /** A message that another system stamped and encoded, with what is left of its delay and life. */
  public static Outgoing transferred(
      RmMessage message, RmDestination destination, byte[] data, long delay, long life)
      throws JMSException {
    checkPriority(message.getJMSPriority());
    return of(
        message, destination, data, bounded(delay), bounded(life), text(message, DEDUPLICATION_ID));
  }

  private static Outgoing of(
      RmMessage message,
      RmDestination destination,
      byte[] data,
      long delay,
      long life,
      @Nullable String id)
      throws JMSException {
    return new Outgoing(
        destination,
        message,
        data,
        message.getJMSPriority(),
        delay,
        life,
        text(message, PropertyRules.GROUP_ID),
        id,
        message.getJMSCorrelationID(),
        Marks.of(message, id));
  }

  public Outgoing with(Marks changed) {
    return new Outgoing(
        destination,
        message,
        data,
        priority,
        delayMillis,
        timeToLiveMillis,
        groupId,
        deduplicationId,
        correlationId,
        changed);
  }

  public static void checkDeliveryMode(int deliveryMode) throws JMSException {
    if (deliveryMode != DeliveryMode.PERSISTENT && deliveryMode != DeliveryMode.NON_PERSISTENT) {
      throw new JMSException(
          "The delivery mode is "
              + deliveryMode
              + "; use DeliveryMode.PERSISTENT or NON_PERSISTENT");
    }
  }

  public static void checkPriority(int priority) throws JMSException {
    if (priority < 0 || priority > 9) {
      throw new JMSException("The priority is " + priority + "; use 0 to 9");
    }
  }

  /** A caller who computes the time left to a past deadline must not get "never expires". */
  public static void checkTimeToLive(long millis) throws JMSException {
    if (millis < 0) {
      throw new JMSException(
          "The time to live is " + millis + " ms; use a positive time, or 0 for no limit");
    }
  }

  private static long bounded(long millis) {
    return Math.max(0, Math.min(millis, MAX_MILLIS));
  }

  /** A property, of which the empty string is none. */
  static @Nullable String text(RmMessage message, String property) {
    String value = message.getStringProperty(property);
    return value == null || value.isEmpty() ? null : value;
  }
}
