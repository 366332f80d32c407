package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.internal.store.jdbc.Columns;
import io.reliablemessaging.internal.store.jdbc.JdbcRows;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** One connection writes, so nothing needs a lock and nothing commits late. */
final class SqliteRows extends JdbcRows {

  private final SqliteDialect dialect;

  SqliteRows(Sql sql, SqliteDialect dialect) {
    super(sql);
    this.dialect = dialect;
  }

  @Override
  public void admit(List<NewRow> rows) {
    dialect.guard.admit(sql, rows);
  }

  @Override
  public List<Row> lock(List<RowKey> keys, int inline, boolean wait) {
    return read(keys, inline);
  }

  @Override
  public List<Row> lockFirst(
      long queueId, Bounds bounds, int limit, int inline, OnLocked onLocked) {
    return sql.list("lock-first", this::row, queueId, bounds.fromPlace(), limit, inline);
  }

  @Override
  public @Nullable RowKey[] insert(
      List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now) {
    long[] owners = NewRow.owners(this, rows, bounds, owner);
    @Nullable RowKey[] keys = new RowKey[owners.length];
    List<@Nullable Object[]> headers = new ArrayList<>(owners.length);
    List<@Nullable Object[]> data = new ArrayList<>(owners.length);
    for (int i = 0; i < owners.length; i++) {
      NewRow row = rows.get(i);
      long id = dialect.lastId.addAndGet(row.messages() == 1 ? 1 : row.messages() + 1);
      @Nullable Object[] values = Columns.values(row, owners[i], now, false);
      values[values.length - 1] = id;
      byte[] bytes = row.data();
      headers.add(ObjectUtils.addObjectToArray(values, Checksums.of(row.messages(), bytes)));
      data.add(new Object[] {id, bytes});
      keys[i] = owners[i] == 0 ? null : row.key(id, owner, now);
    }
    sql.batch("insert", headers, values -> values);
    sql.batch("insert-data", data, values -> values);
    return keys;
  }

  @Override
  protected Row row(ResultSet result) throws SQLException {
    Row row = super.row(result);
    if (row.data() != null) {
      Checksums.verify(row, row.data(), result.getBytes(Columns.DATA + 1));
    }
    return row;
  }

  @Override
  protected void insertUnclaimed(List<NewRow> rows, long now) {
    insert(rows, Map.of(), 0, now);
  }

  @Override
  public List<RowKey> insertSplit(RowKey bundle, List<Row> messages) {
    sql.batch(
        "insert-split",
        messages,
        one -> {
          byte[] checksum = Checksums.of(1, Objects.requireNonNull(one.data()));
          return Stream.concat(
                  Stream.of(bundle.id(), one.id(), one.size(), checksum), Columns.own(one))
              .toArray();
        });
    sql.batch("insert-data", messages, one -> new @Nullable Object[] {one.id(), one.data()});
    return Row.keys(messages);
  }
}
