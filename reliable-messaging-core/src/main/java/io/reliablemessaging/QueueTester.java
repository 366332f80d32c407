package io.reliablemessaging;

import jakarta.jms.Message;
import java.time.Duration;
import java.util.List;

/** Lets an application's tests do without sleeps. It exists only with a temporary store. */
public interface QueueTester {

  /** Waits as {@link #awaitIdle(Duration, String...)} does, for up to ten seconds. */
  default void awaitIdle(String... queues) {
    awaitIdle(Duration.ofSeconds(10), queues);
  }

  /**
   * Waits until the queues have nothing pending and nothing in flight, so their listeners have
   * finished and committed. Messages that wait for a delay, a retry or their parts do not count.
   *
   * @param queues names of queues or topics; none means every queue that has a consumer or a
   *     started listener
   * @throws AssertionError after the time-out, with what is left
   * @throws UnknownQueueException for a name that nothing has used
   */
  void awaitIdle(Duration timeout, String... queues);

  /**
   * Returns what this application has sent to a queue since the last {@link #reset()}, in the order
   * of the commits, whether or not it has been consumed. For a topic, it returns what reached at
   * least one subscription.
   *
   * @throws UnknownQueueException for a name that nobody has declared, sent to or listens on
   * @throws IllegalStateException if more than 100,000 messages or 64 MB were sent in all
   */
  List<Message> sent(String destination);

  /**
   * Returns the payloads of {@link #sent(String)}, read with the application's converter.
   *
   * @throws org.springframework.jms.support.converter.MessageConversionException if one is not of
   *     this type
   */
  <T> List<T> sent(String destination, Class<T> type);

  /**
   * Returns the payloads that the calling thread's open transaction has sent, as in a {@code
   * Transactional} test. What was rolled back to one of Spring's savepoints is left out.
   *
   * @throws IllegalStateException if the thread has no open transaction
   */
  <T> List<T> staged(String destination, Class<T> type);

  /**
   * Ends the delivery delays, retry delays and outage of a queue, or of a topic's subscriptions,
   * and makes each schedule's next tick now.
   *
   * @return how many messages became due
   */
  long makeDue(String destination);

  /**
   * Deletes all waiting messages, dead letters and schedules but those in the settings, resumes all
   * queues and forgets what was sent.
   */
  void reset();
}
