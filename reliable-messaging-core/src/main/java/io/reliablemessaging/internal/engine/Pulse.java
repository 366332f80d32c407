package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.background.Doze;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.ShardStore;
import io.reliablemessaging.internal.store.State;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Lets a shard doze while it has no work, and looks for work meanwhile. One thread runs it. */
final class Pulse {

  private final Engine engine;
  private final Doze doze;
  private int quiet = Tuning.QUIET_PULSES;
  private int dozed = ThreadLocalRandom.current().nextInt(Tuning.PULSES_PER_ROUND / 2);
  private long revision = -1;
  private long messages;
  private int light = Tuning.QUIET_PULSES;

  Pulse(Engine engine) {
    this.engine = engine;
    this.doze = engine.scheduler().doze();
  }

  void run() {
    boolean stirred = doze.takeStirred();
    ShardStore store = engine.store().shard();
    followTraffic(store);
    ShardStore.Pulse found = look(store);
    if (found.revision() != revision) {
      // Before any claim, since the change may be a pause.
      engine.catalog().refresh();
      revision = found.revision();
      doze.runOnce();
    }
    if (found.work() || holdsMessagesInMemory()) {
      quiet = 0;
      doze.stir();
    } else if (stirred) {
      quiet = 0;
    } else if (++quiet >= Tuning.QUIET_PULSES) {
      quiet = Tuning.QUIET_PULSES;
      doze.begin();
      engine.schedules().noteNoneDue();

      engine.catalog().endPauses();
      if (++dozed % Tuning.PULSES_PER_ROUND == 0) {
        doze.runOnce();
      }
    }
  }

  private void followTraffic(ShardStore store) {
    long before = messages;
    messages =
        engine.catalog().known().stream()
            .map(QueueEntry::counters)
            .mapToLong(own -> own.sent().sum() + own.acknowledged().sum() + own.redelivered().sum())
            .sum();
    light = messages - before < Tuning.LEAN_MESSAGES ? Math.min(light + 1, Tuning.QUIET_PULSES) : 0;
    doze.setLean(light == Tuning.QUIET_PULSES);
    if (doze.isLean()) {
      store.shrink();
    }
  }

  private ShardStore.Pulse look(ShardStore store) {
    List<QueueEntry> queues = List.copyOf(engine.catalog().known());
    return store.pulse(
        queues.stream().map(QueueEntry::id).toList(),
        engine.durable().consumers().consumed(),
        queues.stream()
            .filter(queue -> queue.policy().retention().isZero())
            .map(QueueEntry::id)
            .toList(),
        // It is then awake when the time comes.
        engine.now() + TimeUnit.NANOSECONDS.toMillis(2 * Tuning.PULSE_NANOS));
  }

  private boolean holdsMessagesInMemory() {
    return engine.lanes().stream()
        .map(Lane::store)
        .anyMatch(
            store -> !store.isDurable() && !store.heads(State.AWAITING, State.CLAIMED).isEmpty());
  }
}
