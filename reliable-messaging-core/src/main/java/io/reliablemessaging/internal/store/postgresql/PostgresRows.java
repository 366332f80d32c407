package io.reliablemessaging.internal.store.postgresql;

import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.jdbc.Columns;
import io.reliablemessaging.internal.store.jdbc.JdbcRows;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Lookups;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import java.sql.JDBCType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** PostgreSQL takes whole arrays, so each call is one statement. */
class PostgresRows extends JdbcRows {

  /** With its other columns, a row of up to about this much data is not toasted. */
  private static final int TOAST_BYTES = 2000;

  /** What a statement returns of a row that it has written. */
  private record Written(long id, @Nullable String locator) {

    static Written read(ResultSet row) throws SQLException {
      return new Written(row.getLong(1), row.getString(2));
    }
  }

  PostgresRows(Sql sql) {
    super(sql);
  }

  @Override
  public List<MessageStore.Head> heads(State first, State last) {
    return sql.list("heads", Columns::head, first.code(), last.code());
  }

  @Override
  public @Nullable List<Row> lockFirst(
      long queueId, Bounds bounds, int limit, int inline, OnLocked onLocked) {
    List<Row> rows = new ArrayList<>();
    List<Boolean> passed =
        sql.list(
            switch (onLocked) {
              case WAIT -> "lock-first.waiting";
              case GIVE_WAY -> "lock-all-first";
              default -> "lock-first";
            },
            row -> {
              if (row.getObject(1) != null) {
                rows.add(Columns.row(row));
              }
              return row.getBoolean("passed");
            },
            within(bounds, queueId, limit, inline));
    rows.sort(Row.ORDER);
    return passed.get(0) && onLocked != OnLocked.PASS && onLocked != OnLocked.WAIT ? null : rows;
  }

  /** The five arguments that give bounds, and then the others. */
  private static Object[] within(Bounds bounds, Object... others) {
    Stream<Object> columns =
        Stream.of(
            Columns.of(bounds.ranges(), Bounds.Range::fromPlace),
            Columns.of(bounds.ranges(), Bounds.Range::fromId),
            Columns.of(bounds.ranges(), Bounds.Range::toPlace),
            Columns.of(bounds.late(), Bounds.Late::transaction),
            Columns.of(bounds.late(), Bounds.Late::fromId));
    return Stream.concat(columns, Stream.of(others)).toArray();
  }

  @Override
  public List<RowKey> lockRange(
      State state, long queueId, long fromPlace, long toPlace, int limit) {
    return sql.list("lock-range", Columns::key, state.code(), queueId, fromPlace, toPlace, limit);
  }

  @Override
  public List<RowKey> lockExpired(long now, int limit) {
    return sql.list("lock-expired", Columns::key, now, limit);
  }

  @Override
  public @Nullable RowKey[] insert(
      List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now) {
    NewRow first = rows.get(0);
    Bounds own = bounds.getOrDefault(first.message().queueId(), Bounds.NONE);
    if (first.message().labels().tenant() == 0) {
      own = own.aheadOfFresh(first.message().priority());
    }
    boolean simple =
        rows.size() == 1
            && first.message().isPlain()
            && first.message().correlationKey() == 0
            && first.message().labels().key() == null
            && first.message().labels().fanOut() == 0
            && first.offered()
            && !bounds.isEmpty()
            && own.ranges().size() <= 3
            && !own.hasLateTransactions();
    List<Written> written =
        simple ? insertClaimed(first, own, owner, now) : insertMany(rows, bounds, owner, now);
    // Ids are drawn in the order of the arrays, whatever order RETURNING has.
    written.sort(Comparator.comparingLong(Written::id));
    @Nullable RowKey[] keys = new RowKey[written.size()];
    for (int i = 0; i < keys.length; i++) {
      Written one = written.get(i);
      keys[i] = one.locator == null ? null : rows.get(i).key(one.id, owner, now).at(one.locator);
    }
    return keys;
  }

  private List<Written> insertClaimed(NewRow row, Bounds bounds, long owner, long now) {
    List<Bounds.Range> ranges = bounds.ranges();
    Bounds.Range middle = ranges.size() > 2 ? ranges.get(1) : null;
    Bounds.Range last = ranges.size() > 1 ? ranges.get(ranges.size() - 1) : null;
    NewMessage message = row.message();
    RowKey key = row.key(0, 0, now);
    return sql.list(
        "insert-claimed",
        Written::read,
        ranges.get(0).toPlace(),
        middle == null ? JDBCType.BIGINT : middle.fromPlace(),
        middle == null ? 0 : middle.fromId(),
        middle == null ? 0 : middle.toPlace(),
        last == null ? JDBCType.BIGINT : last.fromPlace(),
        last == null ? 0 : last.fromId(),
        owner,
        now,
        message.transferred(),
        key.queueId(),
        message.priority(),
        Sql.orNull(message.expiresAt(now)),
        Sql.orNull(message.labels().tenant()),
        key.size(),
        key.messages(),
        row.data());
  }

  private List<Written> insertMany(
      List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now) {
    List<Long> checked = new ArrayList<>();
    var all = new Bounds(new ArrayList<>(), new ArrayList<>());
    bounds.forEach(
        (queueId, own) -> {
          checked.addAll(Collections.nCopies(own.ranges().size(), queueId));
          all.ranges().addAll(own.ranges());
          all.late().addAll(own.late());
        });
    return sql.list(
        "insert-many",
        Written::read,
        within(
            all,
            columns(
                rows,
                now,
                rows.stream().map(NewRow::data).toArray(byte[][]::new),
                rows.stream().map(NewRow::offered).toArray(Boolean[]::new),
                Columns.of(checked, id -> id),
                owner,
                rows.stream()
                    .map(NewRow::message)
                    .filter(one -> one.labels().isMixed())
                    .mapToLong(NewMessage::queueId)
                    .toArray())));
  }

  @Override
  protected void insertUnclaimed(List<NewRow> rows, long now) {
    if (rows.size() == 1) {
      NewRow row = rows.get(0);
      write(
          sql.bound(
              keepsApart(row) ? "insert-apart" : "insert", Columns.values(row, 0, now, true)));
      return;
    }
    byte[][] inline = new byte[rows.size()][];
    List<byte[]> apart = new ArrayList<>();
    for (int i = 0; i < inline.length; i++) {
      if (keepsApart(rows.get(i))) {
        apart.add(rows.get(i).data());
      } else {
        inline[i] = rows.get(i).data();
      }
    }
    write(sql.bound("insert-waiting", columns(rows, now, inline, apart.toArray(byte[][]::new))));
  }

  /** Runs an insert whose result is not needed. */
  void write(Sql.Bound insert) {
    sql.update(insert);
  }

  /**
   * PostgreSQL keeps larger data apart by itself. Data that an acknowledgement deletes stays in its
   * row: looking it up would make the listeners' SERIALIZABLE transactions conflict.
   */
  private boolean keepsApart(NewRow row) {
    return mayKeepApart(row) && row.size() <= TOAST_BYTES && !row.message().deletedAtOnce();
  }

  /** An array for each column, and then the others. */
  private static Object[] columns(List<NewRow> rows, long now, Object... others) {
    List<NewMessage> messages = rows.stream().map(NewRow::message).toList();
    List<RowKey> keys = rows.stream().map(row -> row.key(0, 0, now)).toList();
    // An array that is shorter than the others stands for NULL.
    List<Labels> labels =
        messages.stream().allMatch(one -> one.labels().isEmpty())
            ? List.of()
            : messages.stream().map(NewMessage::labels).toList();
    Stream<Object> columns =
        Stream.of(
            (Object) messages.stream().map(NewMessage::transferred).toArray(Boolean[]::new),
            Columns.of(keys, key -> key.state().code()),
            Columns.of(keys, RowKey::queueId),
            Columns.of(keys, RowKey::place),
            Columns.of(messages, NewMessage::priority),
            Columns.of(messages, one -> one.sentAt(now)),
            Columns.of(messages, one -> one.expiresAt(now)),
            Columns.of(messages, NewMessage::groupKey),
            Columns.of(messages, one -> one.dedupKey() == null ? 0 : one.dedupKey().key()),
            Columns.of(messages, one -> one.dedupKey() == null ? 0 : one.dedupKey().check()),
            Columns.of(messages, NewMessage::correlationKey),
            Columns.of(labels, Labels::storedKey),
            Columns.of(labels, Labels::storedCheck),
            Columns.of(labels, Labels::storedRole),
            Columns.of(labels, Labels::tenant),
            Columns.of(labels, Labels::fanOut),
            Columns.of(keys, RowKey::size),
            Columns.of(keys, RowKey::messages));
    return Stream.concat(columns, Stream.of(others)).toArray();
  }

  @Override
  protected int remove(String name, List<RowKey> keys, Object... values) {
    int removed = 0;
    for (List<RowKey> part : sql.parts(keys)) {
      removed += sql.list(onRows(name, part, values), row -> row.getInt(1)).get(0);
    }
    return removed;
  }

  @Override
  public List<RowKey> insertSplit(RowKey bundle, List<Row> messages) {
    byte[][] data = messages.stream().map(Row::data).toArray(byte[][]::new);
    List<Labels> labels = messages.stream().map(Row::labels).toList();
    Sql.Bound insert =
        sql.bound(
            "insert-split",
            bundle.locator(),
            Columns.of(messages, Row::id),
            data,
            Columns.of(messages, Row::correlationKey),
            Columns.of(labels, Labels::storedKey),
            Columns.of(labels, Labels::storedCheck),
            Columns.of(labels, Labels::tenant));
    return located(insert, Row.keys(messages));
  }

  @Override
  public List<RowKey> claim(List<RowKey> keys, long owner, long turn, long now) {
    return located(
        onRows("claim", keys, owner, turn, now),
        keys.stream().map(key -> key.in(State.CLAIMED, owner)).toList());
  }

  private List<RowKey> located(Sql.Bound write, List<RowKey> keys) {
    Map<Long, @Nullable String> locators = new HashMap<>(2 * keys.size());
    sql.list(write, Written::read).forEach(row -> locators.put(row.id, row.locator));
    return keys.stream().map(key -> key.at(locators.get(key.id()))).toList();
  }

  /** An update, or a rewrite of the table, may have moved a row since it was claimed. */
  @Override
  public int acknowledge(List<RowKey> keys, Remains remains, long now) {
    int changed = super.acknowledge(keys, remains, now);
    if (changed == keys.size()) {
      return changed;
    }
    List<RowKey> moved = new ArrayList<>();
    RowKey.byStateAndQueue(keys).forEach(own -> moved.addAll(Row.keys(read(own, 0))));
    return moved.isEmpty() ? changed : changed + super.acknowledge(moved, remains, now);
  }

  @Override
  public Lookups lookups() {
    return new PostgresLookups(sql);
  }
}
