package io.reliablemessaging.internal.message;

import jakarta.jms.MessageFormatException;

/** Reads the properties that delay a message: ours, and those of ActiveMQ Classic and Artemis. */
final class BrokerScheduling {
  static final String DELAY = "AMQ_SCHEDULED_DELAY";
  static final String DELIVERY_TIME = "_AMQ_SCHED_DELIVERY";

  private BrokerScheduling() {}

  /** The longest delay that the message's properties ask for, in milliseconds, or 0. */
  static long delay(RmMessage message, long now) throws MessageFormatException {
    long delay = 0;
    for (String name : message.properties().keySet()) {
      if (name.equals(DELAY)) {
        delay = Math.max(delay, millis(message, name));
      } else if (name.equals(DELIVERY_TIME) || name.equals(PropertyRules.DELIVER_AT)) {
        delay = Math.max(delay, millis(message, name) - now);
      } else if (name.startsWith("AMQ_SCHEDULE") || name.startsWith("_AMQ_SCHED")) {
        throw new MessageFormatException(
            "The scheduling property "
                + name
                + " is not supported: a message is delivered once. Delay it with setDeliveryDelay or "
                + DELAY
                + ", and repeat it with QueueClient's cron");
      }
    }
    return delay;
  }

  private static long millis(RmMessage message, String name) throws MessageFormatException {
    try {
      return Math.max(0, Conversions.asLong(message.getObjectProperty(name)));
    } catch (NumberFormatException | MessageFormatException e) {
      throw Conversions.malformed(
          "Property " + name + " must be a whole number of milliseconds", e);
    }
  }
}
