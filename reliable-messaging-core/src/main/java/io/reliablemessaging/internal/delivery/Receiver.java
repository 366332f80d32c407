package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.store.QueueEntry;
import jakarta.jms.JMSException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One consumer of a feed. Making one costs no I/O, and it holds no message itself. */
public class Receiver implements Supply {

  final Feed feed;

  // Changed under the feed's lock.
  volatile boolean started;
  volatile boolean closed;
  boolean hasAsked;
  boolean hasTaken;
  int batchSize = 1;

  Receiver(Feed feed) {
    this.feed = feed;
    feed.receivers.incrementAndGet();
    feed.queue.consumers().incrementAndGet();
  }

  public QueueEntry queue() {
    return feed.queue;
  }

  /**
   * The next message, or null on time-out or close. 0 does not wait for a message to be sent, and a
   * negative time waits for ever. The first take, and any with 0, asks the store before it gives
   * up.
   */
  @Override
  public @Nullable Delivery take(long timeoutMillis) throws JMSException {
    try {
      return feed.take(this, timeoutMillis);
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  static JMSException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    var exception = new JMSException("The wait for a message was interrupted", null, cause);
    exception.initCause(cause);
    return exception;
  }

  /** Up to so many first deliveries of those that are ready now, to fill a batch. */
  @Override
  public List<Delivery> takeFresh(int max) {
    return feed.takeFresh(this, max);
  }

  @Override
  public void start() {
    feed.change(this, true, false);
  }

  /** Takes go on waiting, but get nothing. */
  @Override
  public void stop() {
    feed.change(this, false, false);
  }

  /** Ends any take. The last receiver of a feed gives its prefetched messages back. */
  @Override
  public void close() {
    feed.change(this, false, true);
  }
}
