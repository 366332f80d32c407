package io.reliablemessaging.internal.admin;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import jakarta.jms.InvalidSelectorException;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The messages that a filter means for one queue: where to look, and which to take. */
final class Choice {

  private final Engine engine;
  final QueueEntry queue;
  private final MessageFilter filter;
  private final @Nullable Selector selector;
  private final Set<MessageState> states;
  private final Predicate<StoredMessage> inErrorGroup;
  private final BiPredicate<Scan.Range, StoredMessage> counted;

  /** Whether it means the queue's dead letters, which lie in a dead-letter queue. */
  private final boolean fromQueue;

  private final long now;

  /** {@code usual} are the states meant by a filter that names none. */
  Choice(Engine engine, QueueEntry queue, MessageFilter filter, Set<MessageState> usual) {
    this.engine = engine;
    this.queue = queue;
    this.filter = filter;
    this.selector = parse(filter.selector());
    MessageState state = filter.state();
    boolean deadLetters = state == MessageState.DEAD_LETTER;
    this.states = state == null || deadLetters ? usual : Set.of(state);
    this.fromQueue = deadLetters && queue.policy().kind() != QueueKind.DEAD_LETTER;
    this.inErrorGroup = new ErrorGroups(engine).test(queue, filter);
    this.counted =
        filter.upTo() == null
            ? (range, any) -> true
            : new DryRuns(engine).find(queue, filter.upTo());
    this.now = engine.now();
  }

  private static @Nullable Selector parse(@Nullable String text) {
    try {
      return Selector.parse(text);
    } catch (InvalidSelectorException e) {
      throw new IllegalArgumentException("The selector is not valid. " + e.getMessage(), e);
    }
  }

  /** The store's time when the choice was made. */
  long now() {
    return now;
  }

  boolean readsMessages() {
    return isSearch(filter);
  }

  static boolean isSearch(MessageFilter filter) {
    return filter.selector() != null || filter.messageId() != null || filter.text() != null;
  }

  /** Walks all that can hold such messages, with the stored states in the order given. */
  Scan scan(List<State> order, boolean withData) {
    List<QueueEntry> holders =
        !fromQueue
            ? List.of(queue)
            : engine.catalog().known().stream()
                .filter(other -> other.policy().kind() == QueueKind.DEAD_LETTER)
                .sorted(Comparator.comparing(QueueEntry::name))
                .toList();
    List<State> wanted =
        order.stream()
            .filter(
                state ->
                    states.contains(shown(state, true)) || states.contains(shown(state, false)))
            .toList();
    var ranges = holders.stream().flatMap(holder -> engine.ranges(holder, wanted).stream());
    return new Scan(ranges.toList(), withData);
  }

  static MessageState stateOf(StoredMessage stored, long now) {
    return shown(stored.state(), stored.time() <= now);
  }

  private static MessageState shown(State state, boolean due) {
    return switch (state) {
      case READY, PARKED -> MessageState.PENDING;
      case DELAYED, RETRYING -> due ? MessageState.PENDING : MessageState.DELAYED;
      case AWAITING -> MessageState.DELAYED;
      case SCHEDULED -> MessageState.SCHEDULED;
      case CLAIMED -> MessageState.IN_FLIGHT;
      case DELIVERED -> MessageState.DELETE_PENDING;
    };
  }

  boolean takes(Scan.Range range, StoredMessage stored) {
    if (!states.contains(stateOf(stored, now))
        || (fromQueue && stored.history().originQueueId() != queue.id())
        || !counted.test(range, stored)
        || !inErrorGroup.test(stored)) {
      return false;
    }
    if (!readsMessages()) {
      return true;
    }
    RmMessage message = engine.messages().read(range, stored);
    String id = filter.messageId();
    String text = filter.text();
    return message != null
        && (id == null || id.equals(message.getJMSMessageID()))
        && (selector == null || selector.matches(message))
        && (text == null || Previews.holds(message, stored.history().lastError(), text));
  }
}
