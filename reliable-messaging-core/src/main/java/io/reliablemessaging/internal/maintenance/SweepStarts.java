package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.State;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where each queue's delete-pending messages start. Asking the store may walk over messages that
 * were removed since an old snapshot, so while that is costly a sweep goes on from where the last
 * one ended. One thread at a time uses it.
 */
final class SweepStarts {

  private final MessageStore store;
  private final Clock clock;
  private final Pacing looks = Pacing.stretching(Duration.ofSeconds(3));
  private final Map<Long, Head> known = new HashMap<>();
  private long nextLookNanos;

  SweepStarts(MessageStore store, Clock clock) {
    this.store = store;
    this.clock = clock;
    this.nextLookNanos = clock.nanos();
  }

  List<Head> exactly() {
    long start = clock.nanos();
    if (looks.isStretched()) {
      // Stands if the look times out.
      nextLookNanos = start + looks.restNanos();
    }
    List<Head> heads = store.heads(State.DELIVERED, State.DELIVERED);
    long end = clock.nanos();
    looks.took(end - start);
    nextLookNanos = end - start < Tuning.SWEEP_COSTLY_LOOK_NANOS ? end : end + looks.restNanos();
    known.clear();
    heads.forEach(head -> known.put(head.queueId(), head));
    return heads;
  }

  /** May leave out other queues, and acknowledgements that committed late, until the next look. */
  List<Head> cheaply() {
    return clock.nanos() - nextLookNanos >= 0 ? exactly() : List.copyOf(known.values());
  }

  void reached(long queueId, long time) {
    known.put(queueId, new Head(State.DELIVERED, queueId, time));
  }
}
