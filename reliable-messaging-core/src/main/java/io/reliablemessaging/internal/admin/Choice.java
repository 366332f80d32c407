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
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The messages that a filter means for one queue: where to look, and which to take. */
final class Choice {

  private static final Pattern NUMBERS =
      Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}|\\d+");
  private static final int LONGEST_ERROR = 200;

  private final Engine engine;
  final QueueEntry queue;
  private final MessageFilter filter;
  private final @Nullable Selector selector;
  private final Set<MessageState> states;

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
    this.now = engine.now();
  }

  private static @Nullable Selector parse(@Nullable String text) {
    try {
      return Selector.parse(text);
    } catch (InvalidSelectorException e) {
      throw new IllegalArgumentException("The selector is not valid. " + e.getMessage(), e);
    }
  }

  /** The last error's first line with # for each number, which is how dead letters are grouped. */
  static String errorOf(StoredMessage stored) {
    String error = stored.history().lastError();
    String line = error == null ? "" : error.lines().findFirst().orElse("");
    String general = NUMBERS.matcher(line).replaceAll("#");
    int characters = Math.min(general.codePointCount(0, general.length()), LONGEST_ERROR);
    return general.substring(0, general.offsetByCodePoints(0, characters));
  }

  /** The store's time when the choice was made. */
  long now() {
    return now;
  }

  boolean readsMessages() {
    return selector != null || filter.messageId() != null;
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

  MessageState stateOf(StoredMessage stored) {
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
    if (!states.contains(stateOf(stored))
        || (fromQueue && stored.history().originQueueId() != queue.id())
        || (filter.error() != null && !errorOf(stored).equals(filter.error()))) {
      return false;
    }
    if (!readsMessages()) {
      return true;
    }
    RmMessage message = engine.messages().read(range, stored);
    String id = filter.messageId();
    return message != null
        && (id == null || id.equals(message.getJMSMessageID()))
        && (selector == null || selector.matches(message));
  }
}
