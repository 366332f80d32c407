package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What operators and browsers do with a table. */
record RowInspection(Table table) implements Inspection {

  @Override
  public List<Row> page(long queueId, State state, Position from, int limit, int inline) {
    var range = new Bounds.Range(from.major(), from.minor(), Long.MAX_VALUE);
    return table.use(
        Mode.SLOW_READ, rows -> Bundles.page(rows, state, queueId, range, limit, inline));
  }

  @Override
  public byte @Nullable [] data(StoredMessage message) {
    if (message.data() != null) {
      return message.data();
    }
    List<RowKey> key = List.of(((Row) message).key());
    List<Row> found = table.use(Mode.READ, rows -> rows.read(key, Integer.MAX_VALUE));
    return found.isEmpty() ? null : found.get(0).data();
  }

  @Override
  public int apply(Action action, QueueEntry queue, List<? extends StoredMessage> messages) {
    List<Row> own = messages.stream().map(Row.class::cast).toList();
    Mode mode = action == Action.REMOVE_EXPIRY ? Mode.SLOW_TRANSACTION : Mode.TRANSACTION;
    return own.isEmpty() ? 0 : table.use(mode, rows -> apply(rows, action, queue, own));
  }

  private int apply(Rows rows, Action action, QueueEntry queue, List<Row> messages) {
    if (action == Action.REMOVE_EXPIRY) {
      rows.removeExpiry(
          messages.stream()
              .map(row -> Objects.requireNonNullElse(row.bundle(), row.key()))
              .distinct()
              .toList());
      return messages.size();
    }
    long now = table.now();
    int inline = action == Action.REPLAY ? Rows.DROPPED_DATA_BYTES : 0;
    boolean claimed = messages.get(0).state() == State.CLAIMED;
    // Before any row is locked, since the gate's holder may wait for rows.
    long turn =
        action == Action.PURGE || claimed
            ? 0
            : rows.gates().awaitTurn(queue.id(), now, Tuning.FROZEN_HOLDER_NANOS);
    List<Row> locked = new ArrayList<>(Bundles.lock(rows, messages, inline, false));
    switch (action) {
      case RELEASE -> Move.all(rows, locked, row -> released(queue, row, turn, now));
      case REDRIVE ->
          Move.all(
              rows,
              locked,
              row -> Move.afresh(row, queue.id(), turn, now, row.history().redriven()));
      case REPLAY -> {
        locked.removeIf(row -> row.data() == null && row.size() <= inline);
        Move.all(
            rows, locked, row -> Move.afresh(row, queue.id(), turn, now, row.history().replayed()));
      }
      default -> {
        List<Row> purged = new Replacing(rows, messages.get(0).key().queueId()).survivors(locked);
        FanOuts.drop(rows, purged);
        return purged.size();
      }
    }
    return locked.size();
  }

  @Override
  public int move(
      QueueEntry from,
      QueueEntry to,
      List<? extends StoredMessage> messages,
      Map<Long, Keys.WideKey> keys) {
    List<Row> own = messages.stream().map(Row.class::cast).toList();
    return table.use(
        Mode.TRANSACTION, rows -> new Mover(rows, from, to, table.now()).move(own, keys));
  }

  @Override
  public Matches labelled(Set<Keys.WideKey> keys, long correlationKey, int limit) {
    return new Finder(table).labelled(keys, correlationKey, limit);
  }

  @Override
  public Matches withId(String messageId, long sentAt, long delay) {
    return new Finder(table).withId(messageId, sentAt, delay);
  }

  @Override
  public long nextProbeAt(QueueEntry queue, long outageSince) {
    return table.use(
        Mode.READ,
        rows ->
            new Limits(rows, queue, queue.policy(), outageSince, table.now()).nextProbeMicros()
                / 1000);
  }

  private static Move released(QueueEntry queue, Row row, long turn, long now) {
    return row.state() == State.CLAIMED
        ? Move.givenBack(row, queue.isSerial(), row.history().seen())
        : Move.due(row, queue.isSerial(), turn, now);
  }
}
