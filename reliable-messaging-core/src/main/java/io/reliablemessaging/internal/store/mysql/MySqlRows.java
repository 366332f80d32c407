package io.reliablemessaging.internal.store.mysql;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.jdbc.ChoosingRows;
import io.reliablemessaging.internal.store.jdbc.Columns;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.sql.SQLRecoverableException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.ColumnMapRowMapper;
import org.springframework.util.ObjectUtils;

/**
 * Locks rows by their entries in the index. A locking scan would meet a sender's uncommitted row
 * and have InnoDB record its lock, which a rollback to a savepoint then turns into a lock on the
 * gap where others insert.
 */
final class MySqlRows extends ChoosingRows {

  private static final int MAX_ROWS = 1000;

  /** On MariaDB, drawn ids are multiples of 128. Those between are for the messages of bundles. */
  private static final String STEPPING =
      "SET STATEMENT auto_increment_increment = 128, auto_increment_offset = 128";

  private final MySqlServer server;

  MySqlRows(Sql sql, MySqlServer server) {
    super(sql);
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

  @Override
  protected List<Row> lockSome(List<RowKey> keys, int limit, int inline) {
    return lock(keys, limit, inline, false);
  }

  @Override
  public boolean hasReady(long queueId) {
    return sql.number("has-ready", 0, queueId) == 1;
  }

  /** Inserts many rows a statement. Is atomic with or without a transaction around it. */
  @Override
  public @Nullable RowKey[] insert(
      List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now) {
    List<byte[]> data = rows.stream().map(NewRow::data).toList();
    List<Integer> ends = statementEnds(data);
    boolean anyApart = rows.stream().anyMatch(this::keepsApart);
    long[] owners = NewRow.owners(this, rows, bounds, owner);
    @Nullable RowKey[] keys = new RowKey[owners.length];
    if (keys.length == 0) {
      return keys;
    }
    return atomically(
        ends.size() > 1 || anyApart,
        () -> {
          int from = 0;
          for (int to : ends) {
            List<@Nullable Object[]> values = new ArrayList<>();
            for (int i = from; i < to; i++) {
              @Nullable Object[] columns = Columns.values(rows.get(i), owners[i], now, false);
              if (!anyApart || !keepsApart(rows.get(i))) {
                columns[columns.length - 1] = data.get(i);
              }
              values.add(ObjectUtils.addObjectToArray(columns, now));
            }
            boolean claims = Arrays.stream(owners, from, to).anyMatch(one -> one != 0);
            List<Long> ids = execute(values, claims || anyApart);
            List<Object[]> apart = new ArrayList<>();
            for (int i = from; i < to; i++) {
              keys[i] = owners[i] == 0 ? null : rows.get(i).key(ids.get(i - from), owners[i], now);
              if (anyApart && keepsApart(rows.get(i))) {
                apart.add(new Object[] {ids.get(i - from), data.get(i)});
              }
            }
            if (!apart.isEmpty()) {
              sql.update("insert-data", apart);
            }
            from = to;
          }
          return keys;
        });
  }

  /** Puts work of several statements in a transaction, unless it is in one already. */
  private <T> T atomically(boolean several, Supplier<T> work) {
    return sql.call(
        connection -> {
          if (!several || !connection.getAutoCommit()) {
            return work.get();
          }
          // After a failure the pool rolls back, and restores auto-commit.
          connection.setAutoCommit(false);
          T result = work.get();
          // This commits.
          connection.setAutoCommit(true);
          return result;
        });
  }

  /** InnoDB itself copies no column that a change leaves alone. */
  private boolean keepsApart(NewRow row) {
    return server.hasBinaryLog() && mayKeepApart(row);
  }

  private List<Integer> statementEnds(List<byte[]> rows) {
    List<Integer> ends = new ArrayList<>(1);
    long room = server.room();
    long used = 0;
    for (int i = 0, start = 0; i < rows.size(); i++) {
      long length = server.rowLength(rows.get(i));
      if (used + length > room || i - start == MAX_ROWS) {
        ends.add(i);
        used = 0;
        start = i;
      }
      used += length;
    }
    ends.add(rows.size());
    return ends;
  }

  /** Returns the new ids in the order of the rows, if they are wanted. */
  private List<Long> execute(List<@Nullable Object[]> rows, boolean wantsIds) {
    boolean returning = wantsIds && server.isMariaDb();
    Sql.Bound insert = sql.bound("insert-many", rows);
    String text = mark(sql) + settings() + insert.text() + (returning ? " RETURNING id" : "");
    List<Long> ids = sql.list(new Sql.Bound(text, insert.values()), row -> row.getLong(1));
    return wantsIds && !returning ? insertedIds(rows.size()) : ids;
  }

  /** Starts each INSERT that draws ids, since the list of processes shows only 100 characters. */
  static String mark(Sql sql) {
    return "/* " + sql.statements().table("message").hashCode() + " */ ";
  }

  /** Only the innermost SET STATEMENT counts, so this repeats the driver's time-out. */
  private String settings() {
    long timeout = sql.link().timeoutNanos();
    String limit = timeout == 0 ? "" : ", max_statement_time = " + MySqlDialect.seconds(timeout);
    return server.isMariaDb() ? STEPPING + limit + " FOR " : "";
  }

  /** A statement that lists its rows draws their ids in one run. */
  private List<Long> insertedIds(int count) {
    try {
      long[] run =
          sql.list("inserted-ids", row -> new long[] {row.getLong(1), row.getLong(2)}).get(0);
      return LongStream.range(0, count).mapToObj(i -> run[0] + i * run[1]).toList();
    } catch (Sql.Failure e) {
      // The INSERT may have committed by itself, so it must not be repeated.
      throw new Sql.Failure(
          new SQLRecoverableException(
              "The new ids could not be read: " + e.cause.getMessage(), e.cause));
    }
  }

  @Override
  protected void insertAsGuest(List<NewRow> rows, long now) {
    insert(rows, Map.of(), 0, now);
  }

  /** The data goes first, in a statement of its own so that it is not counted. */
  @Override
  protected int remove(String name, List<RowKey> keys, Object... values) {
    boolean mayBeApart = keys.stream().anyMatch(key -> key.size() > Tuning.INLINE_MAX_BYTES);
    return atomically(
        mayBeApart,
        () -> {
          if (mayBeApart) {
            super.remove(name + "-data", keys, values);
          }
          return super.remove(name, keys, values);
        });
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
                    Stream.of(
                            shared.stream(),
                            Columns.own(one),
                            Stream.of(one.id(), one.size(), one.data()))
                        .flatMap(values -> values)
                        .toArray())
            .toList());
    return Row.keys(messages);
  }
}
