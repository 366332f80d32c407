package io.reliablemessaging.store;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's two hot statements, both of which read the ready rows from their lower bounds. */
final class PostgresQueues {

  /**
   * Where a range starts: at its bound, or lower if a transaction that might have written below it
   * has ended in this statement's snapshot.
   */
  private static final String FROM_BOUND =
      """
      (place, id) >= (range.from_place, least(range.from_id, (
        SELECT min(late.from_id) FROM (SELECT unnest(?::bigint[]), unnest(?::bigint[])) late (xid, from_id)
        WHERE pg_visible_in_snapshot(late.xid::text::xid8, pg_current_snapshot()))))
      AND place <= range.to_place
      """;

  /** The nested loop is lazy, so no more rows are locked than the outer limit takes. */
  private static final String LOCK_READY =
      """
      SELECT ready.* FROM (SELECT unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]))
        range (from_place, from_id, to_place),
      LATERAL (
        SELECT %s FROM rm_message WHERE state = {ready} AND queue_id = ? AND %s
        ORDER BY place, id LIMIT ? %s) ready
      LIMIT ?
      """;

  private static final String LOCK_WAITING =
      LOCK_READY.formatted(Row.COLUMNS, FROM_BOUND, "{forUpdate}");
  private static final String LOCK_SKIPPING =
      LOCK_READY.formatted(Row.COLUMNS, FROM_BOUND, "{skipLocked}");

  /** A row with an owner is born claimed unless its queue has a ready row, which is older. */
  private static final String INSERT =
      """
      INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, changed_at,
        transferred, expires_at, group_key, dedup_key, dedup_check, correlation_key, data)
      SELECT CASE WHEN offered AND queue_id <> ALL (behind) THEN {claimed} ELSE state END, queue_id,
        CASE WHEN offered AND queue_id <> ALL (behind) THEN owner ELSE place END, priority,
        octet_length(data), now, now, transferred, nullif(expires_at, 0), nullif(group_key, 0),
        nullif(dedup_key, 0), nullif(dedup_check, 0), nullif(correlation_key, 0), data
      FROM (
        SELECT ?::bigint, ?::bigint, ARRAY(
          SELECT range.queue_id
          FROM (SELECT unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]),
            unnest(?::bigint[])) range (queue_id, from_place, from_id, to_place),
          LATERAL (
            SELECT FROM rm_message WHERE state = {ready} AND queue_id = range.queue_id AND %s
            ORDER BY place, id LIMIT 1) ready)
      ) batch (owner, now, behind), (
        SELECT unnest(?::boolean[]), unnest(?::boolean[]), unnest(?::bigint[]), unnest(?::bigint[]),
          unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]),
          unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bytea[])
      ) sent (offered, transferred, state, queue_id, place, priority, expires_at, group_key,
        dedup_key, dedup_check, correlation_key, data)
      RETURNING id, CASE WHEN state = {claimed} THEN ctid END
      """
          .formatted(FROM_BOUND);

  private PostgresQueues() {}

  static List<Row> lockReady(
      Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return sql.list(
        wait ? LOCK_WAITING : LOCK_SKIPPING,
        Row::read,
        column(bounds.ranges(), Bounds.Range::fromPlace),
        column(bounds.ranges(), Bounds.Range::fromId),
        column(bounds.ranges(), Bounds.Range::toPlace),
        inline,
        queueId,
        column(bounds.late(), Bounds.Late::transaction),
        column(bounds.late(), Bounds.Late::fromId),
        limit,
        limit);
  }

  static @Nullable RowKey[] insert(Sql sql, Inserts.Batch batch) throws SQLException {
    List<Long> queues = new ArrayList<>();
    List<Bounds.Range> ranges = new ArrayList<>();
    List<Bounds.Late> late = new ArrayList<>();
    batch
        .bounds()
        .forEach(
            (queueId, bounds) -> {
              queues.addAll(Collections.nCopies(bounds.ranges().size(), queueId));
              ranges.addAll(bounds.ranges());
              late.addAll(bounds.late());
            });
    List<NewRow> rows = batch.rows();
    long now = batch.now();
    boolean[] transferred = new boolean[rows.size()];
    byte[][] data = new byte[rows.size()][];
    for (int i = 0; i < data.length; i++) {
      transferred[i] = rows.get(i).transferred();
      data[i] = rows.get(i).data();
    }
    List<RowKey> inserted =
        sql.list(
            INSERT,
            row -> new RowKey.Bare(row.getLong(1), row.getString(2)),
            batch.owner(),
            now,
            column(queues, Long::longValue),
            column(ranges, Bounds.Range::fromPlace),
            column(ranges, Bounds.Range::fromId),
            column(ranges, Bounds.Range::toPlace),
            column(late, Bounds.Late::transaction),
            column(late, Bounds.Late::fromId),
            batch.offered(),
            transferred,
            column(rows, row -> row.state().code()),
            column(rows, NewRow::queueId),
            column(rows, row -> row.place(now)),
            column(rows, NewRow::priority),
            column(rows, row -> row.expiresAt(now)),
            column(rows, NewRow::groupKey),
            column(rows, row -> row.dedupKey() == null ? 0 : row.dedupKey().key()),
            column(rows, row -> row.dedupKey() == null ? 0 : row.dedupKey().check()),
            column(rows, NewRow::correlationKey),
            data);
    // Ids are drawn in the order of the arrays, whatever order RETURNING has.
    inserted.sort(Comparator.comparingLong(RowKey::id));
    @Nullable RowKey[] keys = new RowKey[rows.size()];
    for (int i = 0; i < keys.length; i++) {
      keys[i] = inserted.get(i).locator() == null ? null : inserted.get(i);
    }
    return keys;
  }

  private static <T> long[] column(List<T> items, ToLongFunction<T> value) {
    long[] column = new long[items.size()];
    for (int i = 0; i < column.length; i++) {
      column[i] = value.applyAsLong(items.get(i));
    }
    return column;
  }
}
