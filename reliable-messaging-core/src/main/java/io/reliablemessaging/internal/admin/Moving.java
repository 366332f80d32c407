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
import java.util.Comparator;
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
    if (!parkedFrom(parked, Inspection.Position.FIRST, 1).isEmpty()) {
      targets.forEachPage(
          List.of(State.RETRYING, State.READY),
          page ->
              page.messages().stream()
                  .filter(one -> one.holdsUpGroup() && one.queueId() == parked.queue().id())
                  .forEach(first -> moveLine(List.of(first), first.groupKey(), parked, move)));
      // These lines' first messages are parked too, or stay.
      var next = parkedFrom(parked, Inspection.Position.FIRST, 1);
      while (!next.isEmpty()) {
        long group = next.get(0).groupKey();
        moveLine(List.of(), group, parked, move);
        next = parkedFrom(parked, new Inspection.Position(group, Long.MAX_VALUE), 1);
      }
    }
    targets.forEachPage(ORDER, move);
  }

  /**
   * A line goes as one page. Parked messages are read by id, which is not its order, and the first
   * of a part that stayed would become ready, and go after the rest.
   */
  private void moveLine(
      List<StoredMessage> first, long group, Scan.Range parked, Consumer<Scan.Page> move) {
    List<StoredMessage> line = new ArrayList<>(first);
    var from = Inspection.Position.ofGroup(group);
    // Most lines are short, and a page reads on into the next group's.
    for (int limit = 20; ; limit = Scan.PAGE) {
      List<? extends StoredMessage> page =
          parkedFrom(parked, from, limit).stream().filter(one -> one.groupKey() == group).toList();
      line.addAll(targets.among(new Scan.Page(parked, page)).messages());
      if (page.size() < limit) {
        break;
      }
      from = page.get(limit - 1).position().next();
    }
    line.sort(Comparator.comparingLong(StoredMessage::turn).thenComparingLong(StoredMessage::id));
    move.accept(new Scan.Page(parked, line));
  }

  /** Without their data, since a line may be long. */
  private static List<? extends StoredMessage> parkedFrom(
      Scan.Range parked, Inspection.Position from, int limit) {
    return parked.store().page(parked.queue().id(), State.PARKED, from, limit, 0);
  }

  /** A queue that passes its messages on could not wait for their parts. */
  boolean takes(StoredMessage message) {
    return message.state() != State.AWAITING || to.policy().keepsItsMessages();
  }

  int move(Scan.Range range, List<? extends StoredMessage> messages) {
    List<? extends StoredMessage> movable = messages.stream().filter(this::takes).toList();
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
    int moved = range.store().move(range.queue(), to, movable, keys);
    // A line arrives parked from its first message on.
    List<Long> lines =
        movable.stream()
            .filter(StoredMessage::holdsUpGroup)
            .map(StoredMessage::groupKey)
            .distinct()
            .toList();
    if (!lines.isEmpty() && to.hasTenants()) {
      targets.engine().lane(to).consumers().groupsFinished(to, lines);
    }
    return moved;
  }
}
