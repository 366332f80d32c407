package io.reliablemessaging.internal.admin;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Shows messages without touching them. */
record Listings(Engine engine) {

  static final Set<MessageState> UNDELIVERED =
      Set.of(MessageState.PENDING, MessageState.DELAYED, MessageState.IN_FLIGHT);

  static final List<State> ORDER =
      List.of(
          State.CLAIMED,
          State.READY,
          State.PARKED,
          State.RETRYING,
          State.DELAYED,
          State.DELIVERED,
          State.AWAITING,
          State.SCHEDULED);

  private static final Set<MessageState> KEPT =
      Set.of(
          MessageState.PENDING,
          MessageState.DELAYED,
          MessageState.IN_FLIGHT,
          MessageState.DELETE_PENDING);

  /** After so many reads a page ends as soon as it holds a message. */
  private static final int READS_PER_PAGE = 50_000;

  MessagePage messages(QueueEntry queue, MessageFilter filter, @Nullable String after, int limit) {
    if (limit < 1 || limit > QueueAdmin.MAX_PAGE_SIZE) {
      throw new IllegalArgumentException(
          "The limit is %d, and must be from 1 to %d.".formatted(limit, QueueAdmin.MAX_PAGE_SIZE));
    }
    if (filter.state() == MessageState.SCHEDULED) {
      // A schedule that was just sent then shows its first tick, and no longer the one before it.
      engine.schedules().takeIn(queue);
    }
    boolean retained =
        filter.state() == null && Choice.isSearch(filter) && !queue.policy().retention().isZero();
    var choice = new Choice(engine, queue, filter, retained ? KEPT : UNDELIVERED);
    var scan = choice.scan(ORDER, true);
    if (after != null) {
      scan.seek(after);
    }
    var shown = new Entries(engine, choice.now());
    List<MessagePage.Entry> entries = new ArrayList<>();
    long read = 0;
    for (var page = scan.next(limit + 1); page != null; page = scan.next(Scan.PAGE)) {
      for (StoredMessage stored : page.messages()) {
        boolean taken = choice.takes(page.range(), stored);
        if ((taken && entries.size() == limit) || (read >= READS_PER_PAGE && !entries.isEmpty())) {
          return new MessagePage(entries, scan.positionOf(stored));
        }
        read += choice.readsMessages() ? 1 + stored.size() / 4096 : 1;
        if (taken) {
          entries.add(shown.of(page.range(), stored));
        }
      }
    }
    return new MessagePage(entries, null);
  }
}
