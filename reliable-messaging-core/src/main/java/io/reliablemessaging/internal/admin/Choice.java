package io.reliablemessaging.internal.admin;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.State;
import jakarta.jms.InvalidSelectorException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The messages that a filter means for one queue: where to look, and which rows to take. */
final class Choice {

  private static final Pattern NUMBERS =
      Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}|\\d+");
  private static final int LONGEST_ERROR = 200;

  private final Engine engine;
  private final QueueEntry queue;
  private final MessageFilter filter;
  private final @Nullable Selector selector;
  private final Set<MessageState> states;

  /** Whether it means the dead letters that came from the queue, and lie in another. */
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
    this.now = engine.durable().database().now();
  }

  private static @Nullable Selector parse(@Nullable String text) {
    try {
      return Selector.parse(text);
    } catch (InvalidSelectorException e) {
      throw new IllegalArgumentException("The selector is not valid. " + e.getMessage(), e);
    }
  }

  /** What dead letters that failed alike have in common. */
  static String errorOf(Row row) {
    String error = row.lastError();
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

  /** The ranges that can hold such messages, with the stored states in the order given. */
  List<Scan.Range> ranges(List<State> order) {
    List<QueueEntry> holders =
        !fromQueue
            ? List.of(queue)
            : engine.catalog().known().stream()
                .filter(other -> other.policy().kind() == QueueKind.DEAD_LETTER)
                .sorted(Comparator.comparing(QueueEntry::name))
                .toList();
    List<Scan.Range> ranges = new ArrayList<>();
    for (QueueEntry holder : holders.stream().flatMap(one -> one.parts().stream()).toList()) {
      for (State state : order) {
        if (states.contains(shown(state, true)) || states.contains(shown(state, false))) {
          ranges.add(new Scan.Range(holder, engine.lane(holder).rowsOf(holder), state));
        }
      }
    }
    return ranges;
  }

  MessageState stateOf(Scan.Range range, Row row) {
    return shown(range.state(), row.place() <= now);
  }

  private static MessageState shown(State state, boolean due) {
    return switch (state) {
      case READY, PARKED -> MessageState.PENDING;
      case DELAYED, RETRYING -> due ? MessageState.PENDING : MessageState.DELAYED;
      case CLAIMED -> MessageState.IN_FLIGHT;
      case DELIVERED -> MessageState.DELETE_PENDING;
    };
  }

  boolean takes(Scan.Range range, Row row) {
    if (!states.contains(stateOf(range, row))
        || (fromQueue && row.originQueueId() != queue.id())
        || (filter.error() != null && !errorOf(row).equals(filter.error()))) {
      return false;
    }
    if (!readsMessages()) {
      return true;
    }
    RmMessage message = read(range, row);
    String id = filter.messageId();
    return message != null
        && (id == null || id.equals(message.getJMSMessageID()))
        && (selector == null || selector.matches(message));
  }

  /** Null when the message has moved on, was not retained, or cannot be decoded. */
  @Nullable RmMessage read(Scan.Range range, Row row) {
    byte[] data = row.data();
    if (data == null && row.size() > Scan.INLINE_BYTES) {
      data = range.database().lookUp(sql -> ReadyRows.data(sql, row));
    }
    try {
      return data == null ? null : engine.messages().read(row, data);
    } catch (UnreadableMessageException e) {
      return null;
    }
  }
}
