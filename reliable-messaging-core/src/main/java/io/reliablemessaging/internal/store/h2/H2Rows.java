package io.reliablemessaging.internal.store.h2;

import io.reliablemessaging.internal.store.jdbc.ChoosingRows;
import io.reliablemessaging.internal.store.jdbc.Columns;
import io.reliablemessaging.internal.store.jdbc.HeadProbes;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** H2 inserts one row a statement, and has no bundles. */
final class H2Rows extends ChoosingRows {

  H2Rows(Sql sql, HeadProbes probes) {
    super(sql, probes);
  }

  @Override
  public @Nullable RowKey[] insert(
      List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now) {
    long[] owners = NewRow.owners(this, rows, bounds, owner);
    @Nullable RowKey[] keys = new RowKey[owners.length];
    for (int i = 0; i < keys.length; i++) {
      long id = sql.number("insert-returning", 0, Columns.values(rows.get(i), owners[i], now));
      keys[i] = owners[i] == 0 ? null : rows.get(i).key(id, owner, now);
    }
    return keys;
  }

  @Override
  protected void insertUnclaimed(List<NewRow> rows, long now) {
    sql.batch("insert", rows, row -> Columns.values(row, 0, now));
  }
}
