package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.delivery.StoredMessages;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.State;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** Reads a queue's waiting messages a page at a time, without claiming any. */
final class Browser implements Iterator<RmMessage> {

  private static final int PAGE = 100;
  private static final int INLINE = 64 << 10;

  private final Database database;
  private final StoredMessages messages;
  private final long queueId;
  private final @Nullable Selector selector;
  private final Deque<State> states =
      new ArrayDeque<>(List.of(State.READY, State.RETRYING, State.PARKED, State.DELAYED));
  private final Deque<Row> page = new ArrayDeque<>();
  private @Nullable Row last;
  private @Nullable RmMessage next;

  Browser(Database database, StoredMessages messages, long queueId, @Nullable Selector selector) {
    this.database = database;
    this.messages = messages;
    this.queueId = queueId;
    this.selector = selector;
  }

  @Override
  public boolean hasNext() {
    while (next == null && (!page.isEmpty() || readPage())) {
      next = visible(page.remove());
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
    while (page.isEmpty() && !states.isEmpty()) {
      State state = states.element();
      for (Row row :
          database.readPatiently(
              sql -> ReadyRows.peekAfter(sql, state, queueId, last, PAGE, INLINE))) {
        // A message is not there before its delivery time (section 7.9).
        if (state != State.DELAYED || row.place() <= database.now()) {
          page.add(row);
        }
      }
      last = page.peekLast();
      if (last == null) {
        states.remove();
      }
    }
    return !page.isEmpty();
  }

  private @Nullable RmMessage visible(Row row) {
    if (row.expiresAt() != 0 && row.expiresAt() <= database.now()) {
      return null;
    }
    byte[] data =
        row.data() != null ? row.data() : database.lookUp(sql -> ReadyRows.data(sql, row));
    try {
      RmMessage message = data == null ? null : messages.read(row, data);
      return message != null && (selector == null || selector.matches(message)) ? message : null;
    } catch (UnreadableMessageException e) {
      return null;
    }
  }
}
