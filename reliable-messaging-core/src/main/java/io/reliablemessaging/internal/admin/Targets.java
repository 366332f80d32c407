package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.MessageState.DEAD_LETTER;
import static io.reliablemessaging.MessageState.DELAYED;
import static io.reliablemessaging.MessageState.DELETE_PENDING;
import static io.reliablemessaging.MessageState.IN_FLIGHT;
import static io.reliablemessaging.MessageState.PENDING;

import io.reliablemessaging.BulkAction;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The messages that an action touches. Its dry run counts the same. */
record Targets(Engine engine, BulkAction action, Choice choice) {

  private static final Set<MessageState> WAITING = Set.of(PENDING, DELAYED);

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

  /** Refuses a filter that does not suit the action. */
  static Targets of(Engine engine, BulkAction action, QueueEntry queue, MessageFilter filter) {
    Set<MessageState> usual =
        switch (action) {
          case PURGE -> purged(queue, filter);
          case REPLAY -> replayed(queue, filter);
          case RELEASE -> released(queue, filter);
          case REDRIVE -> require(action, filter, WAITING, DEAD_LETTER, PENDING);
          case MOVE -> moved(queue, filter);
        };
    if (filter.state() == MessageState.SCHEDULED) {
      // Otherwise a changed schedule could count twice, or leave the one before it behind.
      engine.schedules().takeIn(queue);
    }
    MessageFilter meant = action == BulkAction.REDRIVE ? filter.in(DEAD_LETTER) : filter;
    return new Targets(engine, action, new Choice(engine, queue, meant, usual));
  }

  private static Set<MessageState> purged(QueueEntry queue, MessageFilter filter) {
    // No consumer holds what a forwarder has in flight, and its target may be gone for good.
    return queue.policy().forwards()
        ? WAITING
        : require(
            BulkAction.PURGE,
            filter,
            WAITING,
            PENDING,
            DELAYED,
            DELETE_PENDING,
            DEAD_LETTER,
            MessageState.SCHEDULED);
  }

  private static Set<MessageState> replayed(QueueEntry queue, MessageFilter filter) {
    Set<MessageState> usual =
        require(BulkAction.REPLAY, filter, Set.of(DELETE_PENDING), DELETE_PENDING);
    if (queue.policy().retention().isZero()) {
      throw new IllegalArgumentException(
          "Queue " + queue + " keeps no delivered messages to replay. Give it a retention.");
    }
    return usual;
  }

  private static Set<MessageState> released(QueueEntry queue, MessageFilter filter) {
    Set<MessageState> usual =
        filter.messageId() == null ? Set.of(IN_FLIGHT) : Set.of(IN_FLIGHT, DELAYED);
    require(BulkAction.RELEASE, filter, usual, IN_FLIGHT, DELAYED);
    if (queue.policy().forwards() && filter.state() != DELAYED) {
      throw new IllegalArgumentException(
          "The target of queue %s may already have what is in flight, so releasing it could deliver it twice. It is resent until the target answers."
              .formatted(queue));
    }
    return usual;
  }

  private static Set<MessageState> moved(QueueEntry queue, MessageFilter filter) {
    if (!queue.policy().persistent() && filter.state() != DEAD_LETTER) {
      throw new IllegalArgumentException(
          "Queue %s is not persistent, and only stored messages can be moved. Consume them instead."
              .formatted(queue));
    }
    return require(BulkAction.MOVE, filter, WAITING, PENDING, DELAYED, DEAD_LETTER);
  }

  private static Set<MessageState> require(
      BulkAction action, MessageFilter filter, Set<MessageState> usual, MessageState... allowed) {
    MessageState state = filter.state();
    if (state != null && !List.of(allowed).contains(state)) {
      throw new IllegalArgumentException(
          "'%s' works on messages in the states %s, and not on %s ones."
              .formatted(
                  Words.of(action), Stream.of(allowed).map(Words::of).toList(), Words.of(state)));
    }
    return usual;
  }

  /** Reads each page only when the one before is done. A page may be empty. */
  void forEachPage(List<State> order, Consumer<Scan.Page> use) {
    boolean withData =
        choice.readsMessages() || action == BulkAction.REPLAY || action == BulkAction.MOVE;
    Scan scan = choice.scan(order, withData);
    for (Scan.Page page = scan.next(Scan.PAGE); page != null; page = scan.next(Scan.PAGE)) {
      use.accept(among(page));
    }
  }

  void forEachPage(Consumer<Scan.Page> use) {
    forEachPage(ORDER, use);
  }

  Scan.Page among(Scan.Page page) {
    // Leaving out what was sent since the start lets the action end while messages arrive.
    long latest = choice.now() + Tuning.CLOCK_MARGIN_MILLIS;
    return new Scan.Page(
        page.range(),
        page.messages().stream()
            .filter(one -> one.sentAt() <= latest && suits(one) && choice.takes(page.range(), one))
            .toList());
  }

  private boolean suits(StoredMessage message) {
    return switch (action) {
      // A replayed message is soon delivered again, and must not be met a second time.
      case REPLAY ->
          message.time() <= choice.now()
              && (message.data() != null || message.size() > Scan.INLINE_BYTES);
      // Only the end of its parts makes it due.
      case RELEASE -> message.state() != State.AWAITING;
      case REDRIVE -> origin(message) != null;
      case PURGE, MOVE -> true;
    };
  }

  /** Null for a dead letter whose queue has been deleted. */
  @Nullable QueueEntry origin(StoredMessage deadLetter) {
    QueueEntry origin = engine.catalog().known(deadLetter.history().originQueueId());
    return origin == null || origin.isDeleted() ? null : origin;
  }
}
