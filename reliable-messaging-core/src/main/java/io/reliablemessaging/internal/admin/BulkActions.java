package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.MessageState.DEAD_LETTER;
import static io.reliablemessaging.MessageState.DELAYED;
import static io.reliablemessaging.MessageState.DELETE_PENDING;
import static io.reliablemessaging.MessageState.IN_FLIGHT;
import static io.reliablemessaging.MessageState.PENDING;
import static java.util.stream.Collectors.groupingBy;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Inspection.Action;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Changes many messages: each page is read without locks, and then changed in one commit. */
record BulkActions(Engine engine) {

  private static final Log log = LogFactory.getLog(BulkActions.class);

  private static final Set<MessageState> WAITING = Set.of(PENDING, DELAYED);

  /** Few, since an application's open transaction may keep a schedule locked for long. */
  private static final int SCHEDULE_PASSES = 8;

  /** Messages move towards ready, so one that moves meanwhile is still ahead of the scan. */
  private static final List<State> ORDER =
      List.of(
          State.SCHEDULED,
          State.AWAITING,
          State.CLAIMED,
          State.DELAYED,
          State.RETRYING,
          State.PARKED,
          State.READY,
          State.DELIVERED);

  /** Changes messages of one range in one commit, and returns how many. */
  private interface Step {
    int apply(Scan.Range range, List<StoredMessage> messages);
  }

  long purge(QueueEntry queue, MessageFilter filter) {
    // No consumer holds what a transfer queue has in flight, and its target may be gone for good.
    if (!isTransfer(queue)) {
      requireState(
          "purge", filter, PENDING, DELAYED, DELETE_PENDING, DEAD_LETTER, MessageState.SCHEDULED);
    }
    if (filter.state() == MessageState.SCHEDULED) {
      return purgeSchedules(queue, filter);
    }
    Step purge = (range, messages) -> range.store().apply(Action.PURGE, queue, messages);
    return run("Purged", new Choice(engine, queue, filter, WAITING), purge);
  }

  /** A schedule that ticks between the read and the commit has moved, and is looked for again. */
  private long purgeSchedules(QueueEntry queue, MessageFilter filter) {
    // Otherwise a changed schedule could count twice, or leave the one before it behind.
    engine.schedules().takeIn(queue);
    var missedSome = new AtomicBoolean(true);
    Step purge =
        (range, messages) -> {
          int purged = range.store().apply(Action.PURGE, queue, messages);
          missedSome.compareAndSet(false, purged < messages.size());
          return purged;
        };
    long count = 0;
    for (int pass = 0; pass < SCHEDULE_PASSES && missedSome.getAndSet(false); pass++) {
      LockSupport.parkNanos(pass == 0 ? 0 : Tuning.FIRST_PAUSE_NANOS << pass);
      count += run("Purged", new Choice(engine, queue, filter, WAITING), purge);
    }
    return count;
  }

  long replay(QueueEntry queue, MessageFilter filter) {
    requireState("replay", filter, DELETE_PENDING);
    if (queue.policy().retention().isZero()) {
      throw new IllegalArgumentException(
          "Queue " + queue + " keeps no delivered messages to replay. Give it a retention.");
    }
    var choice = new Choice(engine, queue, filter, Set.of(DELETE_PENDING));
    Step replay =
        (range, messages) -> {
          // A replayed message is soon delivered again, and must not be met a second time.
          var earlier = messages.stream().filter(one -> one.time() <= choice.now()).toList();
          return wake(queue, range.store().apply(Action.REPLAY, queue, earlier));
        };
    return run("Replayed", choice, replay);
  }

  long release(QueueEntry queue, MessageFilter filter) {
    requireState("release", filter, IN_FLIGHT, DELAYED);
    if (isTransfer(queue) && filter.state() != DELAYED) {
      throw new IllegalArgumentException(
          "The target of queue %s may already have what is in flight, so releasing it could deliver it twice. It is resent until the target answers."
              .formatted(queue));
    }
    Set<MessageState> usual =
        filter.messageId() == null ? Set.of(IN_FLIGHT) : Set.of(IN_FLIGHT, DELAYED);
    return run("Released", new Choice(engine, queue, filter, usual), this::release);
  }

  private int release(Scan.Range range, List<StoredMessage> messages) {
    QueueEntry queue = range.queue();
    if (range.state() == State.AWAITING) {
      // Only the end of its parts makes it due.
      return 0;
    }
    if (range.state() == State.CLAIMED) {
      messages.forEach(one -> engine.lane(queue).consumers().holdings().revoke(one.id()));
    }
    return wake(queue, range.store().apply(Action.RELEASE, queue, messages));
  }

  long redrive(QueueEntry queue, MessageFilter filter) {
    requireState("redrive", filter, DEAD_LETTER, PENDING);
    var choice = new Choice(engine, queue, filter.in(DEAD_LETTER), WAITING);
    return run("Redrove", choice, this::redrive);
  }

  /** A dead letter whose queue has been deleted stays where it is. */
  private int redrive(Scan.Range range, List<StoredMessage> messages) {
    int count = 0;
    var byOrigin = messages.stream().collect(groupingBy(one -> one.history().originQueueId()));
    for (Map.Entry<Long, List<StoredMessage>> group : byOrigin.entrySet()) {
      QueueEntry origin = engine.catalog().find(group.getKey());
      if (origin != null && !origin.isDeleted()) {
        // Stored even for a non-persistent queue, whose consumers may be on another node.
        count +=
            wake(origin.stored(), range.store().apply(Action.REDRIVE, origin, group.getValue()));
        origin.noteStored(true);
      }
    }
    return count;
  }

  private long run(String done, Choice choice, Step step) {
    long count = 0;
    String ending = ", and then failed";
    // They wait for the end, or consumers would get messages that the action has yet to reach.
    Map<QueueEntry, Set<Long>> groups = new HashMap<>();
    try {
      for (Scan.Page page : choice.scan(ORDER, choice.readsMessages()).pages(Scan.PAGE)) {
        List<StoredMessage> chosen = new ArrayList<>(page.messages());
        // Leaving out what was sent since the start lets the action end while messages arrive.
        chosen.removeIf(one -> one.sentAt() > choice.now() + Tuning.CLOCK_MARGIN_MILLIS);
        chosen.removeIf(one -> !choice.takes(page.range(), one));
        Set<Long> own = groups.computeIfAbsent(page.range().queue(), any -> new HashSet<>());
        chosen.stream().filter(StoredMessage::holdsUpGroup).forEach(one -> own.add(one.groupKey()));
        count += chosen.isEmpty() ? 0 : commit(step, page.range(), chosen);
        chosen.forEach(
            one -> engine.durable().consumers().followUps().partEnded(one.labels().fanOut()));
        if (own.size() >= Tuning.GROUPS_KEPT_WAITING) {
          letGo(groups);
        }
      }
      ending = "";
      return count;
    } finally {
      letGo(groups);
      log.info("%s %d message(s) of queue %s%s".formatted(done, count, choice.queue, ending));
    }
  }

  private void letGo(Map<QueueEntry, Set<Long>> groups) {
    groups.values().removeIf(Set::isEmpty);
    groups.forEach((queue, own) -> engine.lane(queue).consumers().groupsFinished(queue, own));
    groups.clear();
  }

  /** Halves what is too large for one commit, or for the room that is left on the disk. */
  private static int commit(Step step, Scan.Range range, List<StoredMessage> messages) {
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

  static boolean isTransfer(QueueEntry queue) {
    return queue.policy().forwards();
  }

  private static void requireState(String action, MessageFilter filter, MessageState... allowed) {
    MessageState state = filter.state();
    if (state != null && !List.of(allowed).contains(state)) {
      throw new IllegalArgumentException(
          "'%s' works on messages in the states %s, and not on %s ones."
              .formatted(action, Stream.of(allowed).map(Words::of).toList(), Words.of(state)));
    }
  }
}
