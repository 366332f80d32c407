package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.Bounds;
import io.reliablemessaging.internal.store.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The consuming side of a node, as the sending side sees it. */
public interface Arrivals {

  /**
   * Asks whether local consumers want messages that are about to be inserted. The thread that gets
   * an offer must finish it.
   */
  @Nullable Offer offer(QueueEntry queue, int count, long bytes);

  /** Whether local consumers, if there are any, would settle the messages of a bundle together. */
  boolean takesBundles(QueueEntry queue);

  /**
   * Says that messages were committed for whoever claims them.
   *
   * @param dueAt when the first is due, or 0 if any is ready
   */
  void stored(QueueEntry queue, long dueAt);

  /** Room in a prefetch buffer, kept for one commit. */
  interface Offer {

    int room();

    Bounds bounds();

    /** Hands over the rows that were born claimed; none if the commit failed. */
    void finish(List<Row> claimed, long owner);
  }
}
