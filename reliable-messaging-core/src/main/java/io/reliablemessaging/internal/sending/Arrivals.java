package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.Claimer;
import io.reliablemessaging.internal.store.QueueEntry;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The consuming side of a node, as the sending side sees it. */
public interface Arrivals {

  /**
   * Asks whether local consumers have room for messages that are about to be stored. The thread
   * that gets an offer must finish it.
   */
  Offer offer(QueueEntry queue, int count, long bytes);

  /** Whether local consumers, if there are any, would settle neighbouring messages in one go. */
  boolean settlesTogether(QueueEntry queue);

  /**
   * Says that messages were committed for whoever claims them.
   *
   * @param dueAt when the first is due, or 0 if any is ready
   */
  void stored(QueueEntry queue, long dueAt);

  /** Lets the next message of each group go, whether or not this node consumes the queue. */
  void groupsFinished(QueueEntry queue, Collection<Long> groups);

  /**
   * Room in a prefetch buffer, kept for one commit.
   *
   * @param finish takes the messages that were stored already claimed; none if the commit failed
   */
  record Offer(int room, @Nullable Claimer claimer, Consumer<List<Claim>> finish) {

    public static final Offer NONE = new Offer(0, null, claims -> {});
  }
}
