package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.selector.Selector;
import jakarta.jms.JMSException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A receiver of a non-persistent queue. The durable store may have messages for it too: from before
 * it was made so, or from a node where it is persistent. Those go first and stay stored until they
 * are acknowledged. The receiver asks for them only once the node has seen some.
 */
final class TwoStoreReceiver extends Receiver {

  private final Consumers durable;
  private final @Nullable Selector selector;

  private volatile @Nullable Receiver stored;

  /** The {@code QueueEntry.storedSighting()} at which it last asked the durable store. */
  private volatile long lastSighting;

  TwoStoreReceiver(Feed memory, Consumers durable, @Nullable Selector selector) {
    super(memory);
    this.durable = durable;
    this.selector = selector;
  }

  @Override
  public @Nullable Delivery take(long timeoutMillis) throws JMSException {
    long start = durable.clock().nanos();
    long left = timeoutMillis < 0 ? Long.MAX_VALUE : timeoutMillis;
    while (true) {
      Delivery delivery = takeStored();
      if (delivery == null) {
        delivery = super.take(Math.min(left, Tuning.MEMORY_WAIT_MILLIS));
      }
      if (delivery != null
          || left <= Tuning.MEMORY_WAIT_MILLIS
          || closed
          || feed.consumers.closed) {
        return delivery;
      }
      if (timeoutMillis > 0) {
        left =
            Math.max(
                1, timeoutMillis - TimeUnit.NANOSECONDS.toMillis(durable.clock().nanos() - start));
      }
    }
  }

  private @Nullable Delivery takeStored() throws JMSException {
    long sighting = queue().storedSighting();
    if (sighting != 0 && sighting != lastSighting) {
      openStored(sighting);
    }
    Receiver from = stored;
    if (from == null) {
      return null;
    }
    Delivery delivery = null;
    try {
      delivery = from.take(0);
      return delivery;
    } finally {
      if (delivery == null) {
        closeStored();
      }
    }
  }

  private synchronized void openStored(long sighting) {
    if (started) {
      lastSighting = sighting;
      if (stored == null) {
        Receiver opened = durable.receiver(queue().stored(), selector, durable);
        opened.start();
        stored = opened;
      }
    }
  }

  /** Closing gives back what was prefetched, so that the next sighting finds it. */
  private synchronized void closeStored() {
    Receiver open = stored;
    stored = null;
    if (open != null) {
      open.close();
    }
  }

  @Override
  public List<Delivery> takeFresh(int max) {
    Receiver from = stored;
    return from == null ? super.takeFresh(max) : from.takeFresh(max);
  }

  @Override
  public synchronized void stop() {
    super.stop();
    lastSighting = 0;
    closeStored();
  }

  @Override
  public synchronized void close() {
    super.close();
    closeStored();
  }
}
