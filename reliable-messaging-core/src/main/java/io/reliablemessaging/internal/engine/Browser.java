package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Spliterators;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads waiting messages a page at a time, without claiming any. */
final class Browser extends Spliterators.AbstractSpliterator<RmMessage> {

  private static final List<State> STATES =
      List.of(State.READY, State.RETRYING, State.PARKED, State.DELAYED);

  private final Engine engine;
  private final Scan scan;
  private final @Nullable Selector selector;
  private final Deque<StoredMessage> unread = new ArrayDeque<>();
  private Scan.@Nullable Page page;

  Browser(Engine engine, QueueEntry queue, @Nullable Selector selector) {
    super(Long.MAX_VALUE, ORDERED);
    this.engine = engine;
    this.scan = new Scan(engine.ranges(queue, STATES), true);
    this.selector = selector;
  }

  @Override
  public boolean tryAdvance(Consumer<? super RmMessage> action) {
    while (!unread.isEmpty()
        || ((page = scan.next(Tuning.BROWSE_PAGE)) != null && unread.addAll(page.messages()))) {
      Scan.Range range = Objects.requireNonNull(page).range();
      StoredMessage stored = unread.remove();
      long now = engine.lane(range.queue()).store().now();
      // A message is not there before its delivery time (section 7.9), and the rest are later.
      if (stored.state() == State.DELAYED && stored.time() > now) {
        unread.clear();
        scan.skipRange();
      } else if (!stored.isExpired(now)) {
        RmMessage message = engine.messages().read(range, stored);
        if (message != null && (selector == null || selector.matches(message))) {
          action.accept(message);
          return true;
        }
      }
    }
    return false;
  }
}
