package io.reliablemessaging.internal.admin;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.message.PropertyRules;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Scan;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The messages that go to another queue, in an order that keeps that of each group. */
record Moving(Targets targets, QueueEntry to) {

  /** The messages that hold up a group come before the fresh ones of that group. */
  private static final List<State> ORDER =
      List.of(State.AWAITING, State.RETRYING, State.PARKED, State.READY, State.DELAYED);

  Moving {
    QueueKind kind = to.policy().kind();
    if (to.id() == targets.choice().queue.id()) {
      throw new IllegalArgumentException(
          "The messages are of queue %s already. Name another, or redrive dead letters."
              .formatted(to));
    }
    if (kind == QueueKind.DEAD_LETTER
        || kind == QueueKind.SHARED_SEND
        || !to.policy().persistent()) {
      throw new IllegalArgumentException(
          "Queue %s cannot take moved messages. Name a persistent queue that is not of the kind dead-letter or shared-send."
              .formatted(to));
    }
  }

  /** The first message of a group goes with those parked behind it. Then come all the rest. */
  void forEachPage(Consumer<Scan.Page> move) {
    Scan.Range parked =
        targets.engine().ranges(targets.choice().queue, List.of(State.PARKED)).get(0);
    if (new Scan(List.of(parked), false).next(1) != null) {
      targets.forEachPage(
          List.of(State.RETRYING, State.READY),
          page ->
              page.messages().stream()
                  .filter(one -> one.holdsUpGroup() && one.queueId() == parked.queue().id())
                  .forEach(first -> moveLine(first, parked, move)));
    }
    targets.forEachPage(ORDER, move);
  }

  /** Were the first to go alone, the next would become ready, and go after the rest of its line. */
  private void moveLine(StoredMessage first, Scan.Range parked, Consumer<Scan.Page> move) {
    List<StoredMessage> together = new ArrayList<>(List.of(first));
    var from = Inspection.Position.ofGroup(first.groupKey());
    // Most lines are short, and a page reads on into the next group's.
    for (int limit = 20; ; limit = Scan.PAGE) {
      List<? extends StoredMessage> line =
          parked
              .store()
              .page(first.queueId(), State.PARKED, from, limit, Scan.INLINE_BYTES)
              .stream()
              .filter(one -> one.groupKey() == first.groupKey())
              .toList();
      together.addAll(targets.among(new Scan.Page(parked, line)).messages());
      if (line.size() < limit || together.size() >= Scan.PAGE) {
        move.accept(new Scan.Page(parked, List.copyOf(together)));
        together.clear();
      }
      if (line.size() < limit) {
        return;
      }
      from = line.get(limit - 1).position().next();
    }
  }

  int move(Scan.Range range, List<? extends StoredMessage> messages) {
    List<StoredMessage> movable = new ArrayList<>(messages);
    movable.removeIf(one -> one.state() == State.AWAITING && !to.policy().keepsItsMessages());
    // A key is stored together with its queue's id.
    Map<Long, Keys.WideKey> keys = new HashMap<>();
    for (StoredMessage one : movable) {
      RmMessage message =
          one.labels().key() == null ? null : targets.engine().messages().read(range, one);
      String key = message == null ? null : message.getStringProperty(PropertyRules.KEY);
      if (key != null) {
        keys.put(one.id(), Keys.wide(to.id(), key));
      }
    }
    return range.store().move(range.queue(), to, movable, keys);
  }
}
