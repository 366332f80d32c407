package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * One step of a run's schedule.
 *
 * @param seat which of the running nodes it strikes
 * @param delay how long after the run is ready for it
 */
record Fault(Kind kind, int seat, Duration delay) {

  static final List<Kind> KILLS = List.of(Kind.KILL);
  static final List<Kind> MIXED =
      List.of(
          Kind.KILL,
          Kind.KILL,
          Kind.FREEZE,
          Kind.FREEZE,
          Kind.FREEZE,
          Kind.CUT,
          Kind.CUT,
          Kind.STOP_DATABASE);

  /** Uses all of the deck's kinds, in random order, before it repeats, so a short run has each. */
  static List<Fault> schedule(long seed, List<Kind> deck, int count, int seats) {
    Random random = new Random(seed);
    List<Kind> kinds = new ArrayList<>(deck);
    List<Fault> faults = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      if (i % kinds.size() == 0) {
        Collections.shuffle(kinds, random);
      }
      Duration delay = Duration.ofMillis(random.nextInt(500));
      faults.add(new Fault(kinds.get(i % kinds.size()), random.nextInt(seats), delay));
    }
    return faults;
  }
}
