package io.reliablemessaging.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A stored message. Numbers that may be absent are 0 then.
 *
 * @param deliveries how often it may have been seen
 * @param attempts the deliveries that count towards {@code max-deliveries}
 * @param recoveries how often a node died while holding it
 * @param data null when it was too large to be read along with others, or is not retained
 * @param bundle the row that holds the message, if it has none of its own
 */
@SuppressWarnings("ArrayRecordComponent")
public record Row(
    long id,
    @Nullable String locator,
    long place,
    int priority,
    int size,
    long sentAt,
    long expiresAt,
    int deliveries,
    int attempts,
    int recoveries,
    long groupKey,
    boolean holdsGroup,
    Keys.@Nullable DedupKey dedupKey,
    boolean transferred,
    long originQueueId,
    @Nullable String deadReason,
    @Nullable String lastError,
    byte @Nullable [] data,
    int messages,
    @Nullable RowKey bundle)
    implements RowKey {

  /** The order of the index within one state and queue. */
  static final Comparator<Row> ORDER =
      Comparator.comparingLong(Row::place).thenComparingLong(Row::id);

  /** The select list that {@link #read} reads. Its one parameter is the largest data to include. */
  static final String COLUMNS =
      """
      id, {locator}, place, priority, size, sent_at, expires_at, deliveries, attempts, recoveries,
      group_key, held_group, dedup_key, dedup_check, transferred, origin_queue_id, dead_reason,
      last_error, CASE WHEN size <= ? THEN {data} END, {messages}
      """;

  static Row read(ResultSet row) throws SQLException {
    // Each column costs a native call on SQLite, so those that must be empty are not read.
    int deliveries = row.getInt(8);
    long groupKey = row.getLong(11);
    long dedupKey = row.getLong(13);
    long origin = row.getLong(16);
    return new Row(
        row.getLong(1),
        row.getString(2),
        row.getLong(3),
        row.getInt(4),
        row.getInt(5),
        row.getLong(6),
        row.getLong(7),
        deliveries,
        deliveries == 0 ? 0 : row.getInt(9),
        deliveries == 0 ? 0 : row.getInt(10),
        groupKey,
        groupKey != 0 && row.getLong(12) != 0,
        dedupKey == 0 ? null : new Keys.DedupKey(dedupKey, row.getLong(14)),
        row.getBoolean(15),
        origin,
        origin == 0 ? null : row.getString(17),
        origin == 0 && deliveries == 0 ? null : Sql.utf8(row, 18),
        row.getBytes(19),
        row.getInt(20),
        null);
  }

  /** One message of this bundle. */
  Row bundled(RowKey inBundle, long messageId, byte[] messageData) {
    return message(messageId, inBundle.locator(), messageData, inBundle);
  }

  /** This message of a bundle, once it has a row of its own. */
  Row unbundled(RowKey key) {
    return message(id, key.locator(), Objects.requireNonNull(data), null);
  }

  private Row message(
      long ownId, @Nullable String ownLocator, byte[] ownData, @Nullable RowKey holder) {
    return new Row(
        ownId,
        ownLocator,
        place,
        priority,
        ownData.length,
        sentAt,
        expiresAt,
        deliveries,
        attempts,
        recoveries,
        0,
        false,
        null,
        transferred,
        originQueueId,
        deadReason,
        lastError,
        ownData,
        1,
        holder);
  }

  /** Whether only a claim that holds the queue's gate may hand this out. */
  public boolean needsGate() {
    return groupKey != 0 || dedupKey != null;
  }
}
