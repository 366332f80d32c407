package io.reliablemessaging.internal.admin;

import static java.util.stream.Collectors.groupingBy;

import io.reliablemessaging.BulkAction;
import io.reliablemessaging.DryRun;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.Inspection.Action;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Changes many messages: each page is read without locks, and then changed in one commit. */
record BulkActions(Engine engine) {

  private static final Log log = LogFactory.getLog(BulkActions.class);

  /** Few, since an application's open transaction may keep a schedule locked for long. */
  private static final int SCHEDULE_PASSES = 8;

  /** Changes messages of one range in one commit, and returns how many. */
  private interface Step {
    int apply(Scan.Range range, List<? extends StoredMessage> messages);
  }

  DryRun dryRun(BulkAction action, QueueEntry queue, MessageFilter filter) {
    return new DryRuns(engine).count(queue, Targets.of(engine, action, queue, filter), any -> true);
  }

  DryRun dryRunMove(QueueEntry queue, MessageFilter filter, QueueEntry to) {
    var moving = new Moving(Targets.of(engine, BulkAction.MOVE, queue, filter), to);
    return new DryRuns(engine).count(queue, moving.targets(), moving::takes);
  }

  /** A schedule that ticks between the read and the commit has moved, and is looked for again. */
  long purge(QueueEntry queue, MessageFilter filter) {
    var missedSome = new AtomicBoolean(true);
    Step purge =
        (range, messages) -> {
          int purged = range.store().apply(Action.PURGE, queue, messages);
          missedSome.compareAndSet(false, purged < messages.size());
          return purged;
        };
    int passes = filter.state() == MessageState.SCHEDULED ? SCHEDULE_PASSES : 1;
    long count = 0;
    for (int pass = 0; pass < passes && missedSome.getAndSet(false); pass++) {
      LockSupport.parkNanos(pass == 0 ? 0 : Tuning.FIRST_PAUSE_NANOS << pass);
      count += run("Purged", Targets.of(engine, BulkAction.PURGE, queue, filter), purge);
    }
    return count;
  }

  long replay(QueueEntry queue, MessageFilter filter) {
    Step replay =
        (range, messages) -> wake(queue, range.store().apply(Action.REPLAY, queue, messages));
    return run("Replayed", Targets.of(engine, BulkAction.REPLAY, queue, filter), replay);
  }

  long release(QueueEntry queue, MessageFilter filter) {
    return run("Released", Targets.of(engine, BulkAction.RELEASE, queue, filter), this::release);
  }

  private int release(Scan.Range range, List<? extends StoredMessage> messages) {
    QueueEntry queue = range.queue();
    if (range.state() == State.CLAIMED) {
      messages.forEach(one -> engine.lane(queue).consumers().holdings().revoke(one.id()));
    }
    return wake(queue, range.store().apply(Action.RELEASE, queue, messages));
  }

  long redrive(QueueEntry queue, MessageFilter filter) {
    var targets = Targets.of(engine, BulkAction.REDRIVE, queue, filter);
    return run("Redrove", targets, (range, messages) -> redrive(targets, range, messages));
  }

  private int redrive(Targets targets, Scan.Range range, List<? extends StoredMessage> messages) {
    int count = 0;
    var byOrigin = messages.stream().collect(groupingBy(one -> one.history().originQueueId()));
    for (var alike : byOrigin.values()) {
      QueueEntry origin = targets.origin(alike.get(0));
      if (origin != null) {
        count += wakeStored(origin, range.store().apply(Action.REDRIVE, origin, alike));
      }
    }
    return count;
  }

  long move(QueueEntry queue, MessageFilter filter, QueueEntry to) {
    var moving = new Moving(Targets.of(engine, BulkAction.MOVE, queue, filter), to);
    Step step = (range, messages) -> wakeStored(to, moving.move(range, messages));
    return run("Moved to " + to, queue, moving::forEachPage, step);
  }

  private long run(String done, Targets targets, Step step) {
    return run(done, targets.choice().queue, targets::forEachPage, step);
  }

  private long run(String done, QueueEntry queue, Consumer<Consumer<Scan.Page>> pages, Step step) {
    var count = new AtomicLong();
    String ending = ", and then failed";
    // They wait for the end, or consumers would get messages that the action has yet to reach.
    Map<QueueEntry, Set<Long>> groups = new HashMap<>();
    try {
      pages.accept(
          page -> {
            List<? extends StoredMessage> chosen = page.messages();
            Set<Long> own = groups.computeIfAbsent(page.range().queue(), any -> new HashSet<>());
            chosen.stream()
                .filter(StoredMessage::holdsUpGroup)
                .forEach(one -> own.add(one.groupKey()));
            count.addAndGet(chosen.isEmpty() ? 0 : commit(step, page.range(), chosen));
            chosen.forEach(
                one -> engine.durable().consumers().followUps().partEnded(one.labels().fanOut()));
            if (own.size() >= Tuning.GROUPS_KEPT_WAITING) {
              letGo(groups);
            }
          });
      ending = "";
      return count.get();
    } finally {
      letGo(groups);
      log.info("%s %d message(s) of queue %s%s".formatted(done, count.get(), queue, ending));
    }
  }

  private void letGo(Map<QueueEntry, Set<Long>> groups) {
    groups.values().removeIf(Set::isEmpty);
    groups.forEach((queue, own) -> engine.lane(queue).consumers().groupsFinished(queue, own));
    groups.clear();
  }

  /** Halves what is too large for one commit, or for the room that is left on the disk. */
  private static int commit(Step step, Scan.Range range, List<? extends StoredMessage> messages) {
    int half = messages.size() / 2;
    long bytes = messages.stream().mapToLong(StoredMessage::size).sum();
    try {
      if (half == 0 || bytes <= Tuning.COMMIT_MAX_BYTES) {
        return step.apply(range, messages);
      }
    } catch (StoreException e) {
      if (half == 0 || !e.isFull()) {
        throw e;
      }
    }
    return commit(step, range, messages.subList(0, half))
        + commit(step, range, messages.subList(half, messages.size()));
  }

  private int wake(QueueEntry queue, int ready) {
    if (ready > 0) {
      engine.lane(queue).consumers().stored(queue, 0);
    }
    return ready;
  }

  /** They are stored even for a non-persistent queue, whose consumers may be on another node. */
  private int wakeStored(QueueEntry queue, int ready) {
    queue.noteStored(true);
    return wake(queue.stored(), ready);
  }
}
