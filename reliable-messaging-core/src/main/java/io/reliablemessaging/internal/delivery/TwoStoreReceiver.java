package io.reliablemessaging.internal.delivery;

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
public final class TwoStoreReceiver extends Receiver {

  /** A longer wait on memory is cut up, to notice stored messages. */
  private static final long SLICE_MILLIS = 250;

  private final Receiver memory;
  private final Consumers durable;
  private final @Nullable Selector selector;

  private volatile @Nullable Receiver stored;
  private volatile long lastSighting;
  private volatile boolean ended;

  // Guarded by this.
  private boolean running;

  public TwoStoreReceiver(Receiver memory, Consumers durable, @Nullable Selector selector) {
    super(memory.feed);
    this.memory = memory;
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
        delivery = memory.take(Math.min(left, SLICE_MILLIS));
      }
      if (delivery != null || left <= SLICE_MILLIS || ended || feed.consumers().isClosed()) {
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
    if (running) {
      lastSighting = sighting;
      if (stored == null) {
        Receiver opened = durable.receiver(queue().stored(), selector);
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
    return (from == null ? memory : from).takeFresh(max);
  }

  @Override
  public synchronized void start() {
    running = !ended;
    memory.start();
  }

  @Override
  public synchronized void stop() {
    running = false;
    lastSighting = 0;
    closeStored();
    memory.stop();
  }

  @Override
  public synchronized void close() {
    ended = true;
    running = false;
    closeStored();
    memory.close();
  }
}
