package io.reliablemessaging.internal.store.mysql;

import io.reliablemessaging.internal.store.jdbc.ChoosingRows;
import io.reliablemessaging.internal.store.jdbc.Columns;
import io.reliablemessaging.internal.store.jdbc.HeadProbes;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.ColumnMapRowMapper;

/**
 * Locks rows by their entries in the index. A locking scan would meet a sender's uncommitted row
 * and have InnoDB record its lock, which a rollback to a savepoint then turns into a lock on the
 * gap where others insert.
 */
final class MySqlRows extends ChoosingRows {

  private final MySqlServer server;

  MySqlRows(Sql sql, HeadProbes probes, MySqlServer server) {
    super(sql, probes);
    this.server = server;
  }

  @Override
  public List<Row> lock(List<RowKey> keys, int inline, boolean wait) {
    return lock(keys, keys.size(), inline, wait);
  }

  private List<Row> lock(List<RowKey> keys, int limit, int inline, boolean wait) {
    List<Row> rows = new ArrayList<>();
    for (List<RowKey> part : sql.parts(keys)) {
      if (rows.size() < limit) {
        RowKey any = part.get(0);
        var entries = part.stream().map(key -> new Object[] {key.place(), key.id()}).toList();
        rows.addAll(
            sql.list(
                wait ? "lock.waiting" : "lock",
                Columns::row,
                entries,
                any.state().code(),
                any.queueId(),
                limit - rows.size(),
                inline));
      }
    }
    rows.sort(Row.ORDER);
    return rows;
  }

  /** Reads further ahead while too many rows are taken. */
  @Override
  public @Nullable List<Row> lockFirst(
      long queueId, Bounds bounds, int limit, int inline, boolean wait, boolean mayPassBundle) {
    if (wait) {
      return super.lockFirst(queueId, bounds, limit, inline, true, mayPassBundle);
    }
    for (long reach = limit; ; reach *= 8) {
      List<RowKey> first = firstReady(queueId, reach);
      List<Row> rows = lock(first, limit, inline, false);
      Set<Long> locked = rows.stream().map(Row::id).collect(Collectors.toSet());
      if (!mayPassBundle
          && first.stream()
              .takeWhile(key -> rows.size() < limit || key.id() != rows.get(limit - 1).id())
              .anyMatch(key -> key.messages() > 1 && !locked.contains(key.id()))) {
        return null;
      }
      if (rows.size() == limit || first.size() < reach) {
        return rows;
      }
    }
  }

  @Override
  public @Nullable RowKey[] insert(
      List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now) {
    return new MySqlInserts(sql, server)
        .insert(rows, NewRow.owners(this, rows, bounds, owner), now);
  }

  @Override
  public List<RowKey> insertSplit(RowKey bundle, List<Row> messages) {
    Collection<@Nullable Object> shared =
        sql.list(
                "read-bundle", row -> new ColumnMapRowMapper().mapRow(row, 0).values(), bundle.id())
            .get(0);
    sql.update(
        "insert-split",
        messages.stream()
            .map(
                one ->
                    Stream.concat(shared.stream(), Stream.of(one.id(), one.size(), one.data()))
                        .toArray())
            .toList());
    return Row.keys(messages);
  }
}
