package io.reliablemessaging.internal.topics;

import io.reliablemessaging.internal.store.QueueEntry;
import jakarta.jms.JMSException;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One connection's use of a client id, or one consumer's use of a subscription. */
public final class Presence {

  /** The id of the subscription's queue, or the hash of the client id. */
  final long key;

  /** Whether this is a client id that other listener containers of this node may use as well. */
  final boolean shared;

  private final @Nullable QueueEntry queue;
  private final Consumer<JMSException> onLoss;

  Presence(long key, boolean shared, @Nullable QueueEntry queue, Consumer<JMSException> onLoss) {
    this.key = key;
    this.shared = shared;
    this.queue = queue;
    this.onLoss = onLoss;
  }

  /** The queue of the subscription. */
  public QueueEntry queue() {
    return Objects.requireNonNull(queue);
  }

  boolean isClientId() {
    return queue == null;
  }

  boolean isOfDeletedQueue() {
    return queue != null && queue.isDeleted();
  }

  void lost() {
    onLoss.accept(
        new JMSException(
            queue == null
                ? "The connection is closed: another took its client id while this node was silent"
                    + " for longer than rm.store.lease. Connect again."
                : "The connection is closed: "
                    + queue
                    + " was deleted, by an operator or because this node was silent for longer than"
                    + " rm.store.lease. Connect and subscribe again."));
  }
}
