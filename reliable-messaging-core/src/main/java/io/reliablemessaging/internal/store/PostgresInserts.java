package io.reliablemessaging.internal.store;

import static io.reliablemessaging.internal.store.PostgresBounds.column;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Inserts a whole batch in one statement on PostgreSQL. */
final class PostgresInserts {

  /** A row with an owner is born claimed unless its queue has a ready row, which is older. */
  private static final String INSERT =
      """
      INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, changed_at,
        transferred, expires_at, group_key, dedup_key, dedup_check, correlation_key, messages, data)
      SELECT CASE WHEN offered AND queue_id <> ALL (behind) THEN {claimed} ELSE state END, queue_id,
        CASE WHEN offered AND queue_id <> ALL (behind) THEN owner ELSE place END, priority, size, now, now, transferred, nullif(expires_at, 0), nullif(group_key, 0),
        nullif(dedup_key, 0), nullif(dedup_check, 0), nullif(correlation_key, 0), messages, data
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
          unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]),
          unnest(?::bigint[]), unnest(?::bytea[])
      ) sent (offered, transferred, state, queue_id, place, priority, expires_at, group_key,
        dedup_key, dedup_check, correlation_key, size, messages, data)
      RETURNING id, CASE WHEN state = {claimed} THEN ctid END
      """
          .formatted(PostgresBounds.FROM_BOUND);

  /** The usual batch: one plain message or one bundle. It takes far less to start running. */
  private static final String INSERT_ONE =
      """
      INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, changed_at,
        transferred, expires_at, messages, data)
      SELECT CASE WHEN claimed THEN {claimed} ELSE {ready} END, ?,
        CASE WHEN claimed THEN ? ELSE ? END, ?, ?, ?, ?, ?, ?, ?, ?
      FROM (
        SELECT ?
          AND NOT EXISTS (
            SELECT FROM rm_message WHERE state = {ready} AND queue_id = ? AND place < ?)
          AND NOT EXISTS (
            SELECT FROM rm_message WHERE state = {ready} AND queue_id = ? AND (place, id) >= (?, ?))
        OFFSET 0) sent (claimed)
      RETURNING id, CASE WHEN state = {claimed} THEN ctid END
      """;

  private static final String INSERT_UNBUNDLED =
      """
      INSERT INTO rm_message (id, size, data, %1$s)
      SELECT message.id, octet_length(message.data), message.data, %1$s
      FROM (SELECT %1$s FROM rm_message WHERE {rows} LIMIT 1) bundle,
        (SELECT unnest(?::bigint[]), unnest(?::bytea[])) message (id, data)
      """
          .formatted(Bundles.SHARED_COLUMNS);

  private PostgresInserts() {}

  static void insertUnbundled(Sql sql, RowKey bundle, List<Row> messages) throws SQLException {
    sql.update(
        INSERT_UNBUNDLED,
        new Sql.RowSet(List.of(bundle)),
        column(messages, Row::id),
        messages.stream().map(Row::data).toArray(byte[][]::new));
  }

  static @Nullable RowKey[] insert(Sql sql, Inserts.Batch batch) throws SQLException {
    Bounds bounds = batch.bounds().getOrDefault(batch.rows().get(0).queueId(), Bounds.NONE);
    List<RowKey> inserted =
        isOnePlainRow(batch) && bounds.ranges().size() <= 2 && !bounds.hasLateTransactions()
            ? insertOne(sql, batch, bounds.ranges().get(bounds.ranges().size() - 1))
            : insertAny(sql, batch);
    // Ids are drawn in the order of the arrays, whatever order RETURNING has.
    inserted.sort(Comparator.comparingLong(RowKey::id));
    @Nullable RowKey[] keys = new RowKey[inserted.size()];
    for (int i = 0; i < keys.length; i++) {
      keys[i] = inserted.get(i).locator() == null ? null : inserted.get(i);
    }
    return keys;
  }

  private static boolean isOnePlainRow(Inserts.Batch batch) {
    NewRow first = batch.rows().get(0);
    if (batch.rows().size() > 1 || !first.isPlain() || first.correlationKey() != 0) {
      return false;
    }
    // With no bounds to check, an offered row is claimed whatever is ready.
    return !batch.offered()[0] || !batch.bounds().isEmpty();
  }

  private static List<RowKey> insertOne(Sql sql, Inserts.Batch batch, Bounds.Range last)
      throws SQLException {
    NewRow row = batch.rows().get(0);
    long queueId = row.queueId();
    long now = batch.now();
    return sql.list(
        INSERT_ONE,
        RowKey.Bare::read,
        queueId,
        batch.owner(),
        row.place(now),
        row.priority(),
        row.size(),
        now,
        now,
        row.transferred(),
        Sql.orNull(row.expiresAt(now)),
        row.messages(),
        row.data(),
        batch.offered()[0],
        queueId,
        last.fromPlace(),
        queueId,
        last.fromPlace(),
        last.fromId());
  }

  private static List<RowKey> insertAny(Sql sql, Inserts.Batch batch) throws SQLException {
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

    for (int i = 0; i < transferred.length; i++) {
      transferred[i] = rows.get(i).transferred();
    }
    List<Object> parameters =
        new ArrayList<>(List.of(batch.owner(), now, column(queues, Long::longValue)));
    parameters.addAll(PostgresBounds.ranges(ranges));
    parameters.addAll(PostgresBounds.late(late));
    Collections.addAll(
        parameters,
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
        column(rows, NewRow::size),
        column(rows, NewRow::messages),
        rows.stream().map(NewRow::data).toArray(byte[][]::new));
    return sql.list(INSERT, RowKey.Bare::read, parameters.toArray());
  }
}
