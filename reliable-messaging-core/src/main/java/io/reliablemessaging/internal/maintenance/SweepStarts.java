package io.reliablemessaging.internal.maintenance;

import io.reliablemessaging.internal.background.Pacing;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Heads;
import io.reliablemessaging.internal.store.State;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where each queue's delete-pending messages start. Asking the store walks over the deleted rows
 * that are not yet vacuumed, so while that is costly a sweep goes on from where the last one ended.
 * One thread at a time uses it.
 */
final class SweepStarts {

  /** A look that takes less is made for every sweep. */
  private static final long COSTLY_NANOS = 250_000_000;

  private final Database database;
  private final Pacing looks = Pacing.stretching(Duration.ofSeconds(3));
  private final Map<Long, Heads.Head> known = new HashMap<>();
  private long nextLookNanos = System.nanoTime();

  SweepStarts(Database database) {
    this.database = database;
  }

  List<Heads.Head> exactly() {
    long start = System.nanoTime();
    if (looks.isStretched()) {
      // Stands if the look times out.
      nextLookNanos = start + looks.restNanos();
    }
    List<Heads.Head> heads =
        database.readPatiently(sql -> Heads.between(sql, State.DELIVERED, State.DELIVERED));
    long end = System.nanoTime();
    looks.took(end - start);
    nextLookNanos = end - start < COSTLY_NANOS ? end : end + looks.restNanos();
    known.clear();
    heads.forEach(head -> known.put(head.queueId(), head));
    return heads;
  }

  /** May leave out other queues, and acknowledgements that committed late, until the next look. */
  List<Heads.Head> cheaply() {
    return System.nanoTime() - nextLookNanos >= 0 ? exactly() : List.copyOf(known.values());
  }

  void reached(long queueId, long place) {
    known.put(queueId, new Heads.Head(State.DELIVERED, queueId, place));
  }
}
