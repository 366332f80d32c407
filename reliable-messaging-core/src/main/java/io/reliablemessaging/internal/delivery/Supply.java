package io.reliablemessaging.internal.delivery;

import jakarta.jms.JMSException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where one consumer takes its messages: from a {@link Receiver}, or from one in each shard. */
public interface Supply extends AutoCloseable {

  /** The next message, or null on time-out or close. A negative time waits for ever. */
  @Nullable Delivery take(long timeoutMillis) throws JMSException;

  /** Up to so many first deliveries that can share a batch with the last one taken. */
  List<Delivery> takeFresh(int max);

  void start();

  /** Takes go on waiting, but get nothing. */
  void stop();

  /** Ends any take. */
  @Override
  void close();
}
