package io.reliablemessaging.internal.admin;

import io.reliablemessaging.ErrorGroup;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Shows messages without touching them. */
record Listings(Engine engine) {

  private static final Set<MessageState> UNDELIVERED =
      Set.of(MessageState.PENDING, MessageState.DELAYED, MessageState.IN_FLIGHT);

  private static final List<State> ORDER =
      List.of(
          State.CLAIMED,
          State.READY,
          State.PARKED,
          State.RETRYING,
          State.DELAYED,
          State.DELIVERED,
          State.AWAITING,
          State.SCHEDULED);
  private static final int READS_PER_PAGE = 50_000;
  private static final int MOST_GROUPS = 500;

  MessagePage messages(QueueEntry queue, MessageFilter filter, @Nullable String after, int limit) {
    if (limit < 1 || limit > QueueAdmin.MAX_PAGE_SIZE) {
      throw new IllegalArgumentException(
          "The limit is %d, and must be from 1 to %d.".formatted(limit, QueueAdmin.MAX_PAGE_SIZE));
    }
    if (filter.state() == MessageState.SCHEDULED) {
      // A schedule that was just sent then shows its first tick, and no longer the one before it.
      engine.schedules().takeIn(queue);
    }
    var choice = new Choice(engine, queue, filter, UNDELIVERED);
    var scan = choice.scan(ORDER, true);
    if (after != null) {
      scan.seek(after);
    }
    List<MessagePage.Entry> entries = new ArrayList<>();
    int read = 0;
    for (var page = scan.next(limit + 1); page != null; page = scan.next(Scan.PAGE)) {
      for (StoredMessage stored : page.messages()) {
        if (entries.size() == limit || read >= READS_PER_PAGE) {
          return new MessagePage(entries, scan.positionOf(stored));
        }
        read += choice.readsMessages() ? 1 + stored.size() / 4096 : 1;
        if (choice.takes(page.range(), stored)) {
          entries.add(entry(choice, page.range(), stored));
        }
      }
    }
    return new MessagePage(entries, null);
  }

  private MessagePage.Entry entry(Choice choice, Scan.Range range, StoredMessage stored) {
    RmMessage message = engine.messages().read(range, stored);
    MessageState state = choice.stateOf(stored);
    QueueEntry origin = engine.catalog().known(stored.history().originQueueId());
    boolean delivered = state == MessageState.DELETE_PENDING;
    return new MessagePage.Entry(
        message == null ? null : message.getJMSMessageID(),
        Words.of(state),
        message != null ? Previews.type(message) : delivered ? "not-retained" : "unreadable",
        stored.size(),
        stored.priority(),
        stored.history().deliveries() + (delivered || state == MessageState.IN_FLIGHT ? 1 : 0),
        Instant.ofEpochMilli(stored.sentAt()),
        hasDueTime(stored, state) ? Instant.ofEpochMilli(stored.time()) : null,
        stored.expiresAt() == 0 ? null : Instant.ofEpochMilli(stored.expiresAt()),
        origin == null ? null : origin.name(),
        reason(stored),
        Previews.values(message, stored.history().lastError()));
  }

  private static boolean hasDueTime(StoredMessage stored, MessageState state) {
    return state == MessageState.SCHEDULED
        ? stored.time() != StoredMessage.NEW_SCHEDULE
        : state == MessageState.DELAYED && stored.state() != State.AWAITING;
  }

  List<ErrorGroup> errors(QueueEntry queue) {
    var choice =
        new Choice(engine, queue, MessageFilter.all().in(MessageState.DEAD_LETTER), UNDELIVERED);

    record Key(String reason, String error) {}
    Map<Key, Long> counts = new HashMap<>();
    for (Scan.Page page : choice.scan(ORDER, false).pages(Scan.PAGE)) {
      for (StoredMessage stored : page.messages()) {
        if (choice.takes(page.range(), stored)) {
          var key = new Key(Objects.requireNonNullElse(reason(stored), ""), Choice.errorOf(stored));
          boolean fits = counts.size() < MOST_GROUPS || counts.containsKey(key);
          counts.merge(fits ? key : new Key(key.reason, "(other errors)"), 1L, Long::sum);
        }
      }
    }
    return counts.entrySet().stream()
        .map(group -> new ErrorGroup(group.getKey().reason, group.getKey().error, group.getValue()))
        .sorted(Comparator.comparing(ErrorGroup::count).reversed().thenComparing(ErrorGroup::error))
        .toList();
  }

  private static @Nullable String reason(StoredMessage stored) {
    DeadReason reason = stored.history().deadReason();
    return reason == null ? null : reason.word();
  }
}
