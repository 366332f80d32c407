package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Matches;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Lane;
import io.reliablemessaging.internal.message.MessageId;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Looks for messages across queues. */
record Searches(Engine engine) {

  private static final int MOST = QueueAdmin.MAX_PAGE_SIZE;

  private static final Comparator<StoredMessage> OLDEST_FIRST =
      Comparator.comparingLong(StoredMessage::sentAt).thenComparingLong(StoredMessage::id);

  private record Found(Scan.Range range, StoredMessage message) {}

  Matches find(String text) {
    if (text.isBlank()) {
      throw new IllegalArgumentException(
          "There is nothing to find. Give a key, a correlation id or a message id.");
    }
    // A dead letter keeps the key that it had in its own queue, which may have been deleted.
    Set<Keys.WideKey> keys = new HashSet<>();
    engine.catalog().known().forEach(queue -> keys.add(Keys.wide(queue.id(), text)));
    MessageId id = MessageId.parse(text);
    List<Found> found = new ArrayList<>();
    boolean complete = true;
    for (Lane lane : engine.lanes()) {
      Inspection store = lane.store().inspection();
      List<Inspection.Matches> looks = new ArrayList<>();
      looks.add(store.labelled(keys, Keys.of(text), MOST + 1));
      if (id != null) {
        // The sender's clock is likelier to agree with this node's than with the database's.
        long sentAt = id.time() + lane.store().now() - Outgoing.now();
        looks.add(store.withId(text, sentAt, id.delay()));
      }
      Map<Long, StoredMessage> byId = new HashMap<>();
      for (Inspection.Matches look : looks) {
        look.messages().forEach(one -> byId.put(one.id(), one));
        complete &= look.complete();
      }
      for (StoredMessage one : byId.values()) {
        QueueEntry queue = engine.catalog().known(one.queueId());
        if (queue != null && StoreAdmin.isListed(queue)) {
          found.add(new Found(new Scan.Range(queue, store, one.state()), one));
        }
      }
    }
    return first(found, OLDEST_FIRST, complete);
  }

  Matches schedules(List<QueueEntry> queues) {
    List<QueueEntry> holders = holding(queues, State.SCHEDULED);
    // A schedule that was just sent then shows its first tick, and no longer the one before it.
    holders.forEach(engine.schedules()::takeIn);
    return first(
        inState(holders, State.SCHEDULED), Comparator.comparingLong(StoredMessage::time), true);
  }

  Matches fanOuts(List<QueueEntry> queues) {
    return first(inState(holding(queues, State.AWAITING), State.AWAITING), OLDEST_FIRST, true);
  }

  private List<QueueEntry> holding(List<QueueEntry> queues, State state) {
    Set<Long> ids =
        engine.store().messages().heads(state, state).stream()
            .map(MessageStore.Head::queueId)
            .collect(Collectors.toSet());
    return queues.stream().filter(queue -> ids.contains(queue.id())).toList();
  }

  private List<Found> inState(List<QueueEntry> queues, State state) {
    Inspection store = engine.store().messages().inspection();
    List<Found> found = new ArrayList<>();
    for (QueueEntry queue : queues) {
      var range = new Scan.Range(queue, store, state);
      store
          .page(queue.id(), state, Inspection.Position.FIRST, MOST + 1, Scan.INLINE_BYTES)
          .forEach(one -> found.add(new Found(range, one)));
    }
    return found;
  }

  private Matches first(List<Found> found, Comparator<StoredMessage> order, boolean complete) {
    var entries = new Entries(engine, engine.now());
    return new Matches(
        found.stream()
            .sorted(Comparator.comparing(Found::message, order))
            .limit(MOST)
            .map(one -> entries.of(one.range, one.message))
            .toList(),
        complete && found.size() <= MOST);
  }
}
