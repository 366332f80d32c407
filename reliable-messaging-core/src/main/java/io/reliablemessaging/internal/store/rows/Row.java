package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Inspection;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of the message table, or one message of a bundle.
 *
 * @param turn when it joined its group's line, or 0 while it has not; see {@link Gates.Group}
 * @param bundle the row that holds the message, if it has none of its own
 */
@SuppressWarnings("ArrayRecordComponent")
public record Row(
    RowKey key,
    int priority,
    long sentAt,
    long expiresAt,
    long groupKey,
    long turn,
    Keys.@Nullable WideKey dedupKey,
    long correlationKey,
    Labels labels,
    boolean transferred,
    History history,
    byte @Nullable [] data,
    @Nullable RowKey bundle)
    implements StoredMessage {

  public static final Comparator<Row> ORDER = Comparator.comparing(Row::key);

  public static List<RowKey> keys(List<Row> rows) {
    return rows.stream().map(Row::key).toList();
  }

  @Override
  public long id() {
    return key.id();
  }

  @Override
  public State state() {
    return key.state();
  }

  @Override
  public long queueId() {
    return key.queueId();
  }

  @Override
  public long time() {
    return key.place();
  }

  @Override
  public Inspection.Position position() {
    return new Inspection.Position(key.place(), key.id());
  }

  @Override
  public int size() {
    return key.size();
  }

  @Override
  public boolean holdsUpGroup() {
    return turn != 0 && state() != State.DELIVERED;
  }

  public Row with(RowKey newKey, History past, byte @Nullable [] bytes, @Nullable RowKey holder) {
    return new Row(
        newKey,
        priority,
        sentAt,
        expiresAt,
        groupKey,
        turn,
        dedupKey,
        correlationKey,
        labels,
        transferred,
        past,
        bytes,
        holder);
  }

  /** One message of this bundle, as the row that a split would make. */
  Row part(int index, byte[] bytes, Labels own, long correlation) {
    long id = key.id() - key.messages() + index;
    return new Row(
        new RowKey(id, null, key.state(), key.queueId(), key.place(), bytes.length, 1),
        priority,
        sentAt,
        expiresAt,
        groupKey,
        turn,
        dedupKey,
        correlation,
        own,
        transferred,
        history,
        bytes,
        key);
  }

  boolean hasKey() {
    return labels.key() != null;
  }

  /** This row with another expiry, and out of its group's line. */
  public Row rescheduled(RowKey newKey, long newExpiresAt) {
    return new Row(
        newKey,
        priority,
        sentAt,
        newExpiresAt,
        groupKey,
        0,
        dedupKey,
        correlationKey,
        labels,
        transferred,
        history,
        data,
        null);
  }

  /** Whether only a claim that holds the queue's gate may hand this out. */
  boolean needsGate() {
    return groupKey != 0 || dedupKey != null || labels.role() == Labels.Role.REPLACEMENT;
  }

  /** This row without its deduplication id, and in its group's line, once a claim has met it. */
  public Row admitted(RowKey newKey, long claimTurn) {
    return new Row(
        newKey,
        priority,
        sentAt,
        expiresAt,
        groupKey,
        groupKey == 0 || turn != 0 ? turn : claimTurn,
        null,
        correlationKey,
        labels,
        transferred,
        history,
        data,
        null);
  }
}
