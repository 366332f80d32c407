package io.reliablemessaging.internal.topics;

import io.reliablemessaging.internal.store.QueueEntry;
import jakarta.jms.JMSException;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One connection's use of a client id, or one consumer's use of a subscription. */
public final class Presence {

  private final Presences presences;
  private final long key;
  private final @Nullable QueueEntry queue;
  private final Consumer<JMSException> onLoss;

  Presence(
      Presences presences, long key, @Nullable QueueEntry queue, Consumer<JMSException> onLoss) {
    this.presences = presences;
    this.key = key;
    this.queue = queue;
    this.onLoss = onLoss;
  }

  /** The queue of a held subscription. */
  public QueueEntry queue() {
    return Objects.requireNonNull(queue);
  }

  /** What a held client id's publishes are known by, on every node. */
  public String origin() {
    return Long.toHexString(key);
  }

  /** Never fails: what the store cannot be told now, it is told later. */
  public void release() {
    presences.release(this);
  }

  long key() {
    return key;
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
