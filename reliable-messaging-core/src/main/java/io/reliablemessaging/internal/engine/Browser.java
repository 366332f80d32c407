package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads waiting messages a page at a time, without claiming any. */
final class Browser implements Iterator<RmMessage> {

  static final List<State> STATES =
      List.of(State.READY, State.RETRYING, State.PARKED, State.DELAYED);

  private static final int PAGE = 100;

  private final Engine engine;
  private final Scan scan;
  private final @Nullable Selector selector;
  private final Deque<StoredMessage> unread = new ArrayDeque<>();
  private Scan.@Nullable Range range;
  private @Nullable RmMessage next;

  Browser(Engine engine, Scan scan, @Nullable Selector selector) {
    this.engine = engine;
    this.scan = scan;
    this.selector = selector;
  }

  @Override
  public boolean hasNext() {
    while (next == null && (!unread.isEmpty() || readPage())) {
      next = visible(unread.remove());
    }
    return next != null;
  }

  @Override
  public RmMessage next() {
    RmMessage message = hasNext() ? next : null;
    if (message == null) {
      throw new NoSuchElementException();
    }
    next = null;
    return message;
  }

  private boolean readPage() {
    Scan.Page page = scan.next(PAGE);
    range = page == null ? null : page.range();
    return page != null && unread.addAll(page.messages());
  }

  private @Nullable RmMessage visible(StoredMessage stored) {
    long now = engine.lane(Objects.requireNonNull(range).queue()).store().now();
    // A message is not there before its delivery time (section 7.9), nor are those that follow it.
    if (stored.state() == State.DELAYED && stored.time() > now) {
      unread.clear();
      scan.skipRange();
      return null;
    }
    RmMessage message = stored.isExpired(now) ? null : engine.messages().read(range, stored);
    return message != null && (selector == null || selector.matches(message)) ? message : null;
  }
}
