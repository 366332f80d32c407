package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.MessageState.DEAD_LETTER;
import static io.reliablemessaging.MessageState.DELAYED;
import static io.reliablemessaging.MessageState.DELETE_PENDING;
import static io.reliablemessaging.MessageState.IN_FLIGHT;
import static io.reliablemessaging.MessageState.PENDING;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueKind;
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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntBiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Changes many messages: each page is read without locks, and then changed in one commit. */
record BulkActions(Engine engine) {

  private static final Log log = LogFactory.getLog(BulkActions.class);

  private static final Set<MessageState> WAITING = Set.of(PENDING, DELAYED);

  /** Messages move towards ready, so one that moves meanwhile is still ahead of the scan. */
  private static final List<State> ORDER =
      List.of(
          State.CLAIMED, State.DELAYED, State.RETRYING, State.PARKED, State.READY, State.DELIVERED);

  /** Covers the difference between two nodes' readings of the store's clock. */
  private static final long CLOCK_MARGIN_MILLIS = 100;

  long purge(QueueEntry queue, MessageFilter filter) {
    // No consumer holds what a transfer queue has in flight, and its target may be gone for good.
    if (!isTransfer(queue)) {
      requireState("purge", filter, PENDING, DELAYED, DELETE_PENDING, DEAD_LETTER);
    }
    return run(
        "Purged",
        queue,
        new Choice(engine, queue, filter, WAITING),
        (range, some) -> range.store().apply(Action.PURGE, queue, some));
  }

  long replay(QueueEntry queue, MessageFilter filter) {
    requireState("replay", filter, DELETE_PENDING);
    if (queue.policy().retention().isZero()) {
      throw new IllegalArgumentException(
          "Queue " + queue + " keeps no delivered messages to replay. Give it a retention.");
    }
    var choice = new Choice(engine, queue, filter, Set.of(DELETE_PENDING));
    return run(
        "Replayed",
        queue,
        choice,
        (range, messages) -> {
          // A replayed message is soon delivered again, and must not be met a second time.
          List<StoredMessage> earlier =
              messages.stream().filter(one -> one.time() <= choice.now()).toList();
          return wake(queue, range.store().apply(Action.REPLAY, queue, earlier));
        });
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
    return run("Released", queue, new Choice(engine, queue, filter, usual), this::release);
  }

  private int release(Scan.Range range, List<StoredMessage> messages) {
    QueueEntry queue = range.queue();
    if (range.state() == State.CLAIMED) {
      messages.forEach(one -> engine.lane(queue).consumers().holdings().revoke(one.id()));
    }
    return wake(queue, range.store().apply(Action.RELEASE, queue, messages));
  }

  long redrive(QueueEntry queue, MessageFilter filter) {
    requireState("redrive", filter, DEAD_LETTER, PENDING);
    var choice = new Choice(engine, queue, filter.in(DEAD_LETTER), WAITING);
    return run("Redrove", queue, choice, this::redrive);
  }

  /** A dead letter whose queue has been deleted stays where it is. */
  private int redrive(Scan.Range range, List<StoredMessage> messages) {
    int count = 0;
    for (Map.Entry<Long, List<StoredMessage>> group :
        messages.stream()
            .collect(Collectors.groupingBy(one -> one.history().originQueueId()))
            .entrySet()) {
      QueueEntry origin = engine.catalog().find(group.getKey());
      if (origin == null || origin.isDeleted()) {
        continue;
      }

      // Stored even for a non-persistent queue, whose consumers may be on another node.
      count += wake(origin.stored(), range.store().apply(Action.REDRIVE, origin, group.getValue()));
      origin.noteStored(true);
    }
    return count;
  }

  private long run(
      String done,
      QueueEntry queue,
      Choice choice,
      ToIntBiFunction<Scan.Range, List<StoredMessage>> action) {
    var scan = new Scan(choice.ranges(ORDER), choice.readsMessages());
    long count = 0;
    boolean finished = false;
    try {
      for (Scan.Page page : scan.pages(Scan.PAGE)) {
        for (List<StoredMessage> messages : chosen(choice, page)) {
          count += apply(action, page.range(), messages);
        }
      }
      finished = true;
      return count;
    } finally {
      log.info(
          "%s %d message(s) of queue %s%s"
              .formatted(done, count, queue, finished ? "" : ", and then failed"));
    }
  }

  /** On a full disk, a lot may be too large for one commit. */
  private static int apply(
      ToIntBiFunction<Scan.Range, List<StoredMessage>> action,
      Scan.Range range,
      List<StoredMessage> messages) {
    try {
      return action.applyAsInt(range, messages);
    } catch (StoreException e) {
      if (messages.size() == 1 || !e.isFull()) {
        throw e;
      }
      int half = messages.size() / 2;
      return apply(action, range, messages.subList(0, half))
          + apply(action, range, messages.subList(half, messages.size()));
    }
  }

  /** The page's chosen messages, in lots that are light enough for one commit. */
  private static List<List<StoredMessage>> chosen(Choice choice, Scan.Page page) {
    List<List<StoredMessage>> lots = new ArrayList<>();
    long bytes = Tuning.COMMIT_MAX_BYTES;
    for (StoredMessage one : page.messages()) {
      if (one.sentAt() <= choice.now() + CLOCK_MARGIN_MILLIS && choice.takes(page.range(), one)) {
        if (bytes >= Tuning.COMMIT_MAX_BYTES) {
          lots.add(new ArrayList<>());
          bytes = 0;
        }
        lots.get(lots.size() - 1).add(one);
        bytes += one.size();
      }
    }
    return lots;
  }

  private int wake(QueueEntry queue, int ready) {
    if (ready > 0) {
      engine.lane(queue).consumers().stored(queue, 0);
    }
    return ready;
  }

  static boolean isTransfer(QueueEntry queue) {
    return queue.policy().kind() == QueueKind.TRANSFER;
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
