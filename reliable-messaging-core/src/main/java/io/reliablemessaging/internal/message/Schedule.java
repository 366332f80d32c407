package io.reliablemessaging.internal.message;

import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.internal.policy.Cron;
import io.reliablemessaging.internal.policy.Words;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import java.time.ZoneId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What makes a message recur. It is kept in properties of that message, which its ticks do not
 * have.
 *
 * @param timeToLiveMillis that of each tick, or 0
 */
public record Schedule(String expression, ZoneId zone, MissedTicks missed, long timeToLiveMillis) {

  private static final String CRON = "JMS_RM_Cron";
  private static final String ZONE = "JMS_RM_Zone";
  private static final String MISSED = "JMS_RM_Missed";
  private static final String TIME_TO_LIVE = "JMS_RM_TickTimeToLive";
  private static final String SCHEDULED_FOR = "JMS_RM_ScheduledFor";

  /** Makes a schedule of a message that has a key. */
  public Outgoing stamp(RmMessage message, RmDestination queue, int priority) throws JMSException {
    Map<String, @Nullable Object> properties = message.properties();
    properties.put(CRON, expression);
    properties.put(ZONE, zone.getId());
    properties.put(MISSED, Words.of(missed));
    if (timeToLiveMillis != 0) {
      properties.put(TIME_TO_LIVE, timeToLiveMillis);
    }
    Outgoing outgoing = Outgoing.stamp(message, queue, DeliveryMode.PERSISTENT, priority, 0, 0);
    if (outgoing.delayMillis() != 0
        || outgoing.deduplicationId() != null
        || outgoing.marks().replaces()) {
      throw new MessageFormatException(
          "A schedule's message has a property that delays, replaces or deduplicates it. Remove that property.");
    }
    return outgoing.with(outgoing.marks().asSchedule());
  }

  /** Reads the schedule of a stored message, and takes it off that message. */
  public static Schedule takeFrom(RmMessage message) {
    Map<String, @Nullable Object> properties = message.properties();
    return new Schedule(
        String.valueOf(properties.remove(CRON)),
        ZoneId.of(String.valueOf(properties.remove(ZONE))),
        Words.parse(MissedTicks.class, MISSED, String.valueOf(properties.remove(MISSED))),
        properties.remove(TIME_TO_LIVE) instanceof Long millis ? millis : 0);
  }

  public Cron cron() {
    return Cron.of(expression, zone);
  }

  /** The copy for one tick of the message that this was taken from. */
  public Outgoing tick(RmMessage message, RmDestination queue, long time) throws JMSException {
    message.properties().put(SCHEDULED_FOR, time);
    return Outgoing.stamp(
        message, queue, DeliveryMode.PERSISTENT, message.getJMSPriority(), timeToLiveMillis, 0);
  }
}
