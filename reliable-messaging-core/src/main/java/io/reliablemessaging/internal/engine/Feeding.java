package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.delivery.Supply;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.QueueEntry;
import jakarta.jms.JMSException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a consumer has joined. It outlasts the consumer's receivers, which come and go. */
public interface Feeding {

  /** One store's queue for a consumer, and the way to give up its subscription there. */
  record Source(QueueEntry queue, Runnable release) {}

  /** Finds a consumer's queue, or subscribes it, in one store. */
  interface Joiner {

    /** {@code onLoss} is told if the subscription is taken away, and must not block. */
    Source join(Engine engine, Consumer<JMSException> onLoss) throws JMSException;
  }

  /** {@code listening} says that it is for a MessageListener. */
  Supply newSupply(boolean listening);

  void release();

  /** For a node without shards. */
  static Feeding of(Engine engine, Source joined, @Nullable Selector selector) {
    return new Feeding() {
      @Override
      public Supply newSupply(boolean listening) {
        return engine.receiver(joined.queue(), selector);
      }

      @Override
      public void release() {
        joined.release().run();
      }
    };
  }
}
