package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/** What operators and browsers do with a table. */
record RowInspection(RowStore store) implements Inspection {

  private <T> T use(Mode mode, Function<Rows, T> work) {
    return store.table().use(mode, work);
  }

  @Override
  public List<Row> page(long queueId, State state, Position from, int limit, int inline) {
    var range = new Bounds.Range(from.major(), from.minor(), Long.MAX_VALUE);
    return use(Mode.SLOW_READ, rows -> Bundles.page(rows, state, queueId, range, limit, inline));
  }

  @Override
  public byte @Nullable [] data(StoredMessage message) {
    if (message.data() != null) {
      return message.data();
    }
    List<RowKey> key = List.of(((Row) message).key());
    List<Row> found = use(Mode.READ, rows -> rows.read(key, Integer.MAX_VALUE));
    return found.isEmpty() ? null : found.get(0).data();
  }

  @Override
  public int apply(Action action, QueueEntry queue, List<? extends StoredMessage> messages) {
    long now = store.now();
    return switch (action) {
      case PURGE -> change(messages, 0, RowInspection::delete);
      case RELEASE ->
          change(
              messages,
              0,
              (rows, locked) -> Move.all(rows, locked, row -> released(queue, row, now)));
      case REDRIVE ->
          change(
              messages,
              0,
              (rows, locked) ->
                  Move.all(
                      rows,
                      locked,
                      row -> Move.afresh(row, queue.id(), now, row.history().redriven())));
      case REMOVE_EXPIRY -> use(Mode.SLOW_TRANSACTION, rows -> removeExpiry(rows, messages));
      case REPLAY ->
          change(
              messages,
              Rows.DROPPED_DATA_BYTES,
              (rows, locked) ->
                  Move.all(
                      rows,
                      locked.stream()
                          .filter(row -> row.data() != null || row.size() > Rows.DROPPED_DATA_BYTES)
                          .toList(),
                      row -> Move.afresh(row, queue.id(), now, row.history().replayed())));
    };
  }

  private static int removeExpiry(Rows rows, List<? extends StoredMessage> messages) {
    rows.removeExpiry(
        messages.stream()
            .map(Row.class::cast)
            .map(row -> Objects.requireNonNullElse(row.bundle(), row.key()))
            .distinct()
            .toList());
    return messages.size();
  }

  private static Move released(QueueEntry queue, Row row, long now) {
    return row.state() == State.CLAIMED
        ? Move.ready(row, queue.isSerial(), 0, row.history().failed(false, null))
        : Move.ready(row, queue.isSerial() && row.state() == State.RETRYING, now, row.history());
  }

  private static int delete(Rows rows, List<Row> locked) {
    rows.delete(Row.keys(locked));
    return locked.size();
  }

  private int change(
      List<? extends StoredMessage> messages, int inline, ToIntBiFunction<Rows, List<Row>> change) {
    List<Row> own = messages.stream().map(Row.class::cast).toList();
    return own.isEmpty()
        ? 0
        : use(
            Mode.TRANSACTION,
            rows -> change.applyAsInt(rows, Bundles.lock(rows, own, inline, false)));
  }

  @Override
  public Undelivered undelivered(long queueId, int limit) {
    return use(Mode.SLOW_READ, rows -> rows.counts().undelivered(queueId, store.now(), limit));
  }

  @Override
  public Tally delivered(long queueId, int limit) {
    return use(Mode.SLOW_READ, rows -> rows.counts().inState(State.DELIVERED, queueId, limit));
  }

  @Override
  public Map<Long, Long> byOrigin(long queueId, int limit) {
    return use(Mode.SLOW_READ, rows -> rows.counts().byOrigin(queueId, limit));
  }

  @Override
  public List<Holder> holders(long queueId) {
    return use(Mode.SLOW_READ, rows -> rows.counts().holders(queueId));
  }
}
