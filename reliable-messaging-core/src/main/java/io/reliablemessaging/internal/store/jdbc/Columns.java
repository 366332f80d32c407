package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Trail;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.sql.JDBCType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The columns of a message, in the order in which the statements name them. */
public final class Columns {

  /** The number of the column that has the data. */
  public static final int DATA = 32;

  private Columns() {}

  public static MessageStore.Head head(ResultSet row) throws SQLException {
    return new MessageStore.Head(State.of(row.getInt(1)), row.getLong(2), row.getLong(3));
  }

  public static RowKey key(ResultSet row) throws SQLException {
    return new RowKey(
        row.getLong(1),
        row.getString(2),
        State.of(row.getInt(3)),
        row.getLong(4),
        row.getLong(5),
        row.getInt(6),
        row.getInt(7));
  }

  /** Skips the columns that are known to be NULL, since each read may be a native call. */
  public static Row row(ResultSet row) throws SQLException {
    long groupKey = row.getLong(11);
    long dedupKey = row.getLong(13);
    RowKey key = key(row);
    return new Row(
        key,
        row.getInt(8),
        row.getLong(9),
        row.getLong(10),
        groupKey,
        groupKey == 0 ? 0 : row.getLong(12),
        dedupKey == 0 ? null : new Keys.WideKey(dedupKey, row.getLong(14)),
        row.getLong(15),
        labels(row),
        row.getBoolean(16),
        history(row, key.state() == State.DELIVERED),
        row.getBytes(DATA),
        null);
  }

  private static Labels labels(ResultSet row) throws SQLException {
    long key = row.getLong(23);
    return Labels.of(
        key == 0 ? null : new Keys.WideKey(key, row.getLong(24)),
        key == 0 ? Labels.Role.PLAIN : Labels.Role.of(row.getInt(25)),
        row.getLong(26),
        row.getLong(27));
  }

  /** A message that has failures has been delivered, or is a dead letter. */
  private static History history(ResultSet row, boolean acknowledged) throws SQLException {
    int deliveries = row.getInt(17);
    long origin = row.getLong(20);
    int failedParts = row.getInt(29);
    if (deliveries == 0 && origin == 0 && failedParts == 0 && !acknowledged) {
      return History.NONE;
    }
    String reason = row.getString(21);
    return new History(
        deliveries,
        row.getInt(18),
        row.getInt(19),
        origin,
        reason == null ? null : DeadReason.of(reason),
        Sql.utf8(row, 22),
        row.getLong(28),
        failedParts,
        Trail.of(row.getBytes(30), row.getString(31)));
  }

  /**
   * The arguments of {@code insert}, for a row that is claimed unless the owner is 0. The data must
   * stay last.
   */
  public static @Nullable Object[] values(NewRow row, long owner, long now, boolean withData) {
    NewMessage message = row.message();
    RowKey key = row.key(0, owner, now);
    Keys.WideKey dedup = message.dedupKey();
    Labels labels = message.labels();
    return new Object[] {
      key.state().code(),
      key.queueId(),
      key.place(),
      message.priority(),
      key.size(),
      message.sentAt(now),
      message.transferred(),
      Sql.orNull(message.expiresAt(now)),
      Sql.orNull(message.groupKey()),
      Sql.orNull(dedup == null ? 0 : dedup.key()),
      Sql.orNull(dedup == null ? 0 : dedup.check()),
      Sql.orNull(message.correlationKey()),
      Sql.orNull(labels.storedKey()),
      Sql.orNull(labels.storedCheck()),
      Sql.orNull(labels.storedRole()),
      Sql.orNull(labels.tenant()),
      Sql.orNull(labels.fanOut()),
      row.messages(),
      withData ? row.data() : JDBCType.VARBINARY
    };
  }

  /** The columns in which the messages of a bundle may differ, beside id, size and data. */
  public static Stream<Object> own(Row message) {
    Labels labels = message.labels();
    return Stream.of(
        Sql.orNull(message.correlationKey()),
        Sql.orNull(labels.storedKey()),
        Sql.orNull(labels.storedCheck()),
        Sql.orNull(labels.storedRole()),
        Sql.orNull(labels.tenant()));
  }

  public static <T> long[] of(List<T> items, ToLongFunction<T> column) {
    long[] values = new long[items.size()];
    Arrays.setAll(values, i -> column.applyAsLong(items.get(i)));
    return values;
  }
}
