package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes new messages. Senders do nothing else, and take no lock. */
public final class Inserts {

  static final String INSERT =
      """
      INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, changed_at,
        transferred, expires_at, group_key, dedup_key, dedup_check, correlation_key, messages, data)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
      """;

  private Inserts() {}

  /**
   * The rows of one commit.
   *
   * @param offered for each row, whether a local consumer has room for it
   * @param bounds for each queue with an offered row, where ready rows may be
   */
  @SuppressWarnings("ArrayRecordComponent")
  public record Batch(
      List<NewRow> rows, boolean[] offered, Map<Long, Bounds> bounds, long owner, long now) {}

  /**
   * Inserts rows in order. An offered row is born claimed unless an older one is ready in its
   * queue. Returns, for each row, its key if it was born claimed and null otherwise.
   */
  public static @Nullable RowKey[] insert(Sql sql, Batch batch) throws SQLException {
    List<NewRow> rows = batch.rows();
    if (staysInSystem(rows)) {
      return sql.templates().health().inserting(sql, rows, own -> own.dialect().insert(own, batch));
    }
    // Writing to another system is rare enough for its neighbours to do without being born claimed.
    insertUnclaimed(sql, rows, batch.now());
    return new RowKey[rows.size()];
  }

  /** Whether all rows go to this system's own table. */
  public static boolean staysInSystem(List<NewRow> rows) {
    for (NewRow row : rows) {
      if (row.system() != null) {
        return false;
      }
    }
    return true;
  }

  /** Inserts rows for whoever claims them, and returns their number. */
  public static int insertUnclaimed(Sql sql, List<NewRow> rows, long now) throws SQLException {
    return sql.templates().health().inserting(sql, rows, own -> insertInSystems(own, rows, now));
  }

  private static int insertInSystems(Sql sql, List<NewRow> rows, long now) throws SQLException {
    if (staysInSystem(rows)) {
      sql.dialect().insertUnclaimed(sql, rows, now);
      return rows.size();
    }
    Map<Optional<String>, List<NewRow>> systems =
        rows.stream().collect(Collectors.groupingBy(row -> Optional.ofNullable(row.system())));
    for (Map.Entry<Optional<String>, List<NewRow>> part : systems.entrySet()) {
      Sql tables = part.getKey().map(system -> OtherSystem.tables(sql, system)).orElse(sql);
      sql.dialect().insertUnclaimed(tables, part.getValue(), now);
    }
    return rows.size();
  }

  /** Inserts one row as claimed, whatever is ready and also where sends are refused. */
  static RowKey insertClaimed(Sql sql, NewRow row, long owner, long now) throws SQLException {
    var batch = new Batch(List.of(row), new boolean[] {true}, Map.of(), owner, now);
    return Objects.requireNonNull(sql.dialect().insert(sql, batch)[0]);
  }

  /** For each row, the node that it is born claimed by, or 0. */
  static long[] owners(Sql sql, Batch batch) throws SQLException {
    Set<Long> behind = new HashSet<>();
    for (long queueId : batch.bounds().keySet()) {
      if (Heads.firstPlace(sql, State.READY, queueId, Long.MIN_VALUE) != Heads.NONE) {
        behind.add(queueId);
      }
    }
    long[] owners = new long[batch.rows().size()];
    Arrays.setAll(
        owners,
        i ->
            batch.offered()[i] && !behind.contains(batch.rows().get(i).queueId())
                ? batch.owner()
                : 0);
    return owners;
  }

  /** The parameters of {@link #INSERT}. */
  static @Nullable Object[] values(NewRow row, long owner, long now) {
    Keys.DedupKey dedup = row.dedupKey();
    return new Object[] {
      (owner == 0 ? row.state() : State.CLAIMED).code(),
      row.queueId(),
      owner == 0 ? row.place(now) : owner,
      row.priority(),
      row.size(),
      now,
      now,
      row.transferred(),
      Sql.orNull(row.expiresAt(now)),
      Sql.orNull(row.groupKey()),
      Sql.orNull(dedup == null ? 0 : dedup.key()),
      Sql.orNull(dedup == null ? 0 : dedup.check()),
      Sql.orNull(row.correlationKey()),
      row.messages(),
      row.data()
    };
  }
}
