package io.reliablemessaging;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.function.Consumer;

/**
 * Sends to queues, and changes what waits in them. Thread-safe.
 *
 * <pre>{@code
 * queues.to("reminders").key("order-17").after(Duration.ofDays(3)).send(new Remind(17));
 * queues.cancel("reminders", "order-17");
 * }</pre>
 *
 * <p>Every call joins the caller's transaction as a {@code JmsTemplate}'s send does, and converts
 * payloads and carries traces as the template does. Bad input throws {@link
 * IllegalArgumentException}, and nothing is stored. What a queue refuses, and a store that fails,
 * throw Spring's {@code JmsException}.
 *
 * <p>It sends to no topic. A publisher can set {@code JMS_RM_Key}, {@code JMS_RM_Replace}, {@code
 * JMS_RM_DeliverAt} and {@code JMS_RM_Tenant}, which then apply in each subscription.
 *
 * <p>The messages of a transfer or shared-send queue wait in another system. They can have a key
 * and a tenant, but cannot be replaced, cancelled, rescheduled or scheduled from here. On a
 * non-persistent queue, keys and tenants work within the node that holds the messages.
 */
public interface QueueClient {

  /** The most characters in a key. */
  int MAX_KEY_LENGTH = 200;

  /** Begins a send to a queue. */
  Sending to(String queue);

  /**
   * Removes the waiting messages and the schedule that have this key, those sent earlier in this
   * transaction too. Once the transaction has committed, none of them is delivered. Until it ends
   * no listener gets them, nor the later messages of their group or serial queue.
   *
   * <p>A message that a node has claimed for its listeners is not waiting. A cancelled message's
   * group goes on, and a cancelled part counts as failed. A dead letter is not found by its key.
   *
   * <p>With no Spring transaction it commits at once, in a transacted JMS session too. It waits for
   * another transaction that has changed the same messages, except on the embedded store and on a
   * non-persistent queue, where both count them.
   *
   * @return how many were removed
   * @throws org.springframework.jms.IllegalStateException in a transaction that is read-only, or on
   *     another database than the one that holds the queue
   */
  long cancel(String queue, String key);

  /**
   * Makes the waiting messages that have this key due at another time, as if they had been sent for
   * then: they give up their place in their group, and an expiry moves back with them. It finds and
   * holds them as {@link #cancel} does, but leaves schedules and messages that await parts alone.
   *
   * @return how many were moved
   */
  long reschedule(String queue, String key, Instant dueAt);

  /** The options of a send. Each method changes this object and returns it. Not thread-safe. */
  interface Sending {

    /** Names the message. Any number of messages may have the same key. */
    Sending key(String key);

    /** Delays the message. It joins its group when it is due. A negative delay is none. */
    Sending after(Duration delay);

    /**
     * Delays the message until a time on this node's clock. Of the messages that are due at one
     * instant, only those of one {@link #sendAll} keep their order.
     */
    Sending at(Instant dueAt);

    /**
     * Makes this message take the place of the older ones of its queue and key: while it waits,
     * none of them is delivered. It is last in its group, as any new message is. It needs a key,
     * and refuses a deduplication id, which might drop the one message that is left.
     */
    Sending replace();

    /**
     * Makes a schedule: one copy of the message for each tick, with {@code JMS_RM_ScheduledFor}. A
     * local time that a clock change skips or repeats fires once. It needs a key, and takes the
     * place of the queue's schedule with that key.
     *
     * <p>Group, tenant, priority and time to live apply to each copy. It refuses a delay, {@link
     * #replace}, {@link #afterAll}, a deduplication id and a non-persistent queue.
     *
     * @param expression in the six fields of Spring's {@code CronExpression}
     */
    Sending cron(String expression, ZoneId zone);

    /** Says what a schedule does after downtime. The default is {@link MissedTicks#ONE}. */
    Sending missed(MissedTicks missed);

    /**
     * Gives the message to a tenant. Within a priority, tenants that have messages ready take
     * turns. A group keeps its order within one tenant, as it does within one priority. A serial
     * queue keeps its one order, and ignores tenants.
     */
    Sending tenant(String tenant);

    /**
     * Makes a fan-out. The callback runs within {@link #send}, and what it sends through the client
     * that it is given are the parts. They are stored with the message, or nothing is. The message
     * is due once no part waits or is in flight, and has {@code JMS_RM_Parts} and {@code
     * JMS_RM_FailedParts}. A part has failed if it died, expired, was cancelled, replaced or
     * purged, or was a duplicate. A cancel within the callback does not reach the parts.
     *
     * <p>The message joins its group when it is due, and never expires. It refuses a delay, a time
     * to live and a deduplication id. Neither it nor a part can go to a non-persistent, temporary
     * or shared-send queue, and a part cannot be a schedule.
     */
    Sending afterAll(Consumer<QueueClient> parts);

    /** Sets {@code JMSXGroupID}: a group's messages are handled one at a time, in order. */
    Sending group(String group);

    /** Sets {@code JMS_RM_DeduplicationId}: of the messages with one id, the first is delivered. */
    Sending deduplicationId(String id);

    /** Sets the priority, from 0 to 9. The default is 4. */
    Sending priority(int priority);

    /** Sets how long after the send the message expires, which must be after it is due. */
    Sending timeToLive(Duration time);

    /** Sets a property to a string, a number or a boolean. */
    Sending property(String name, Object value);

    /**
     * Sends one message.
     *
     * @return its {@code JMSMessageID}
     */
    String send(Object payload);

    /**
     * Sends a message for each payload, and stores all or none. They are in memory together. It
     * refuses {@link #cron}, {@link #afterAll} and a deduplication id, which suit one message.
     */
    void sendAll(Iterable<?> payloads);
  }
}
