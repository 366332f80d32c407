package io.reliablemessaging.internal.sending;

import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Settlement;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.Times;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Writes one group in one commit, and tells consumers what arrived. */
record GroupWriter(MessageStore store, Lease lease, Arrivals arrivals) {

  private static final Log log = LogFactory.getLog(GroupWriter.class);

  /** Leaves each write's failure, if any, in the write. */
  void write(List<Write> group) {
    try {
      commit(group, store::commit);
    } catch (RuntimeException | Error e) {
      RuntimeException failure =
          e instanceof StoreException || e instanceof ClaimLostException
              ? (RuntimeException) e
              : StoreException.of(e, false);
      if (group.size() == 1 || (e instanceof StoreException own && own.isUnavailable())) {
        group.forEach(write -> write.failure = failure);
      } else {
        writeApart(group);
      }
    }
  }

  /** Nothing was committed, and one bad write must not fail its neighbours. */
  private void writeApart(List<Write> group) {
    boolean storeFails = false;
    for (Write write : group) {
      if (storeFails) {
        write.failure = StoreException.unavailable("it is not answering, so nothing was written");
      } else {
        write(List.of(write));
        storeFails =
            write.failure instanceof StoreException e && (e.isUnavailable() || e.isTimeout());
      }
    }
  }

  /** Whatever this throws, nothing was committed, unless a StoreException says otherwise. */
  void commit(List<Write> group, Function<Batch, List<Batch.Appended>> commit) {
    Map<QueueEntry, List<NewMessage>> queues = new LinkedHashMap<>(2);
    List<Settlement> settlements = new ArrayList<>(0);
    for (Write write : group) {
      for (Send send : write.sends) {
        queues.computeIfAbsent(send.queue(), queue -> new ArrayList<>()).add(send.message());
      }
      if (!write.acknowledged.isEmpty()) {
        settlements.add(write.settlement());
      }
    }
    List<Batch.Append> appends = new ArrayList<>(queues.size());
    Arrivals.@Nullable Offer[] offers = new Arrivals.Offer[queues.size()];
    List<Batch.Appended> stored = List.of();
    try {
      queues.forEach(
          (queue, messages) -> {
            Arrivals.Offer offer = offer(queue, messages);
            offers[appends.size()] = offer;
            boolean together = messages.size() > 1 && arrivals.settlesTogether(queue);
            appends.add(
                new Batch.Append(
                    queue,
                    messages,
                    offer == null ? 0 : offer.room(),
                    offer == null ? null : offer.claimer(),
                    together));
          });
      stored = commit.apply(new Batch(appends, settlements, lease.owner()));
    } finally {
      for (int i = 0; i < offers.length; i++) {
        try {
          if (offers[i] != null) {
            offers[i].finish(stored.isEmpty() ? List.of() : stored.get(i).handedOver());
          }
          if (!stored.isEmpty()) {
            announce(appends.get(i), stored.get(i).dueAt());
          }
        } catch (RuntimeException | Error e) {
          // The commit stands, and each other queue has an offer to finish.
          log.warn("Stored messages are left for the poll and for recovery to find", e);
        }
      }
    }
  }

  /** Handing over the first messages keeps the order only if none that follows outranks them. */
  private Arrivals.@Nullable Offer offer(QueueEntry queue, List<NewMessage> messages) {
    long bytes = 0;
    for (NewMessage message : messages) {
      if (!store.isDurable()
          || !message.isPlain()
          || message.priority() != messages.get(0).priority()) {
        return null;
      }
      bytes += message.data().length;
    }
    return arrivals.offer(queue, messages.size(), bytes);
  }

  private void announce(Batch.Append append, long dueAt) {
    append.queue().counters().sent().add(append.messages().size());
    if (dueAt != Times.NEVER) {
      arrivals.stored(append.queue(), dueAt);
    }
  }
}
