package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Host;
import io.reliablemessaging.internal.store.Inspection.Position;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.rows.Bounds;
import io.reliablemessaging.internal.store.rows.Gates;
import io.reliablemessaging.internal.store.rows.Lookups;
import io.reliablemessaging.internal.store.rows.Move;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.Parts;
import io.reliablemessaging.internal.store.rows.Places;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import io.reliablemessaging.internal.store.rows.Rows;
import java.sql.JDBCType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The plain way to read and change rows in SQL. A database replaces what it does otherwise. */
public abstract class JdbcRows implements Rows {

  /** A PostgreSQL ctid that matches no row, for a key that has no locator. */
  private static final String NOWHERE = "(0,0)";

  protected final Sql sql;

  protected JdbcRows(Sql sql) {
    this.sql = sql;
  }

  /** Jumps along the index, from each head to the next. */
  @Override
  public List<Head> heads(State first, State last) {
    List<Head> heads = new ArrayList<>();
    for (int state = first.code(); state <= last.code(); state++) {
      Head head = sql.first("next-head", Columns::head, state, Long.MIN_VALUE);
      for (;
          head != null;
          head = sql.first("next-head", Columns::head, state, head.queueId() + 1)) {
        heads.add(head);
      }
    }
    return heads;
  }

  @Override
  public long firstPlace(State state, long queueId, long afterPlace) {
    return sql.number("first-place", Places.NONE, state.code(), queueId, afterPlace + 1);
  }

  @Override
  public long firstReadyId(long queueId, long place, long fromId) {
    return sql.number("first-ready-id", Long.MAX_VALUE, queueId, place, fromId);
  }

  @Override
  public long lastReadyId(long queueId, long place) {
    return sql.number("last-ready-id", 0, queueId, place);
  }

  @Override
  public List<Row> page(State state, long queueId, Bounds.Range range, int limit, int inline) {
    int code = state.code();
    long place = range.fromPlace();
    List<Row> rows = new ArrayList<>();
    if (range.fromId() > 0 || range.toPlace() == place) {
      rows =
          sql.list("page-at-place", this::row, code, queueId, place, range.fromId(), limit, inline);
      if (range.toPlace() == place) {
        return rows;
      }
      place++;
    }
    int rest = limit - rows.size();
    if (rest > 0) {
      rows.addAll(
          sql.list(
              "page-of-places", this::row, code, queueId, place, range.toPlace(), rest, inline));
    }
    return rows;
  }

  @Override
  public List<Row> correlated(long queueId, long key, Position from, int limit, int inline) {
    return sql.list(
        "correlated", this::row, queueId, key, from.major(), from.minor(), limit, inline);
  }

  @Override
  public List<RowKey> range(State state, long queueId, long fromPlace, long toPlace, int limit) {
    return sql.list("range", Columns::key, state.code(), queueId, fromPlace, toPlace, limit);
  }

  @Override
  public List<RowKey> firstRecoveredLess(long queueId, int recoveries, int limit) {
    return sql.list("first-recovered-less", Columns::key, queueId, recoveries, limit);
  }

  @Override
  public List<RowKey> lastReady(long queueId, int limit) {
    return sql.list("last-ready", Columns::key, queueId, limit);
  }

  @Override
  public @Nullable RowKey firstOfGroup(long queueId, long groupKey) {
    return sql.first("first-of-group", Columns::key, queueId, groupKey);
  }

  @Override
  public List<Row> keyed(
      long queueId, List<Long> keys, Labels.Role from, Labels.Role to, long beforeId, int limit) {
    List<Row> rows = new ArrayList<>();
    for (List<Long> part : sql.parts(keys)) {
      long[] halves = Columns.of(part, key -> key);
      rows.addAll(
          sql.list(
              "keyed", Columns::row, queueId, halves, from.code(), to.code(), beforeId, limit));
    }
    return rows;
  }

  @Override
  public List<RowKey> expired(long now, int limit) {
    return sql.list("expired", Columns::key, now, limit);
  }

  @Override
  public List<Row> read(List<RowKey> keys, int inline) {
    return select("read", keys, inline);
  }

  @Override
  public List<Row> lock(List<RowKey> keys, int inline, boolean wait) {
    return select(wait ? "lock.waiting" : "lock", keys, inline);
  }

  private List<Row> select(String name, List<RowKey> keys, int inline) {
    List<Row> rows = new ArrayList<>(keys.size());
    for (List<RowKey> part : sql.parts(keys)) {
      long[] ids = Columns.of(part, RowKey::id);
      long[] places = Columns.of(part, RowKey::place);
      int state = part.get(0).state().code();
      rows.addAll(sql.list(name, this::row, ids, places, state, part.get(0).queueId(), inline));
    }
    // A statement that finds rows by id may find one at another place, or with another owner.
    Map<Long, Long> places = new HashMap<>(2 * keys.size());
    keys.forEach(key -> places.put(key.id(), key.place()));
    rows.removeIf(row -> !Objects.equals(places.get(row.id()), row.key().place()));
    rows.sort(Row.ORDER);
    return rows;
  }

  @Override
  public final void insertWaiting(List<NewRow> rows, long now) {
    Map<@Nullable String, List<NewRow>> systems = new LinkedHashMap<>(2);
    rows.forEach(
        row -> systems.computeIfAbsent(row.message().system(), any -> new ArrayList<>()).add(row));
    systems.forEach(
        (system, own) -> {
          if (system == null) {
            insertUnclaimed(own, now);
          } else {
            sql.inSystem(system).rows().insertAsGuest(own, now);
          }
        });
  }

  protected void insertUnclaimed(List<NewRow> rows, long now) {
    insertAsGuest(rows, now);
  }

  /**
   * Needs only the right to insert into the message table, which is all that another system has.
   */
  protected void insertAsGuest(List<NewRow> rows, long now) {
    sql.batch("insert", rows, row -> Columns.values(row, 0, now, true));
  }

  /** Whether a row's data would be worth keeping in {@code rm_message_data}. */
  protected final boolean mayKeepApart(NewRow row) {
    return row.size() > Tuning.INLINE_MAX_BYTES && sql.statements().keepsDataApart;
  }

  /** Reads a whole row. */
  protected Row row(ResultSet result) throws SQLException {
    return Columns.row(result);
  }

  @Override
  public @Nullable RowKey[] insert(
      List<NewRow> rows, Map<Long, Bounds> bounds, long owner, long now) {
    long[] owners = NewRow.owners(this, rows, bounds, owner);
    @Nullable RowKey[] keys = new RowKey[owners.length];
    for (int i = 0; i < keys.length; i++) {
      long id =
          sql.number("insert-returning", 0, Columns.values(rows.get(i), owners[i], now, true));
      keys[i] = owners[i] == 0 ? null : rows.get(i).key(id, owner, now);
    }
    return keys;
  }

  @Override
  public List<RowKey> claim(List<RowKey> keys, long owner, long turn, long now) {
    change("claim", keys, owner, turn, now);
    return keys.stream().map(key -> key.in(State.CLAIMED, owner)).toList();
  }

  @Override
  public int acknowledge(List<RowKey> keys, Remains remains, long now) {
    long owner = keys.get(0).place();
    return remains == Remains.NOTHING
        ? remove("acknowledge-and-delete", keys, owner)
        : change("acknowledge", keys, owner, now, dropUpTo(remains), host(remains));
  }

  protected static int dropUpTo(Remains remains) {
    return remains == Remains.ROW ? DROPPED_DATA_BYTES : -1;
  }

  /** Only a retained message pays for the host, and for the index entries that go with it. */
  protected static Object host(Remains remains) {
    return Sql.orNull(remains == Remains.MESSAGE ? Host.NAME : null);
  }

  @Override
  public void move(List<RowKey> keys, Move move) {
    History history = move.history();
    DeadReason reason = history.deadReason();
    change(
        "move",
        keys,
        move.state().code(),
        move.queueId(),
        move.place(),
        move.perTenant(),
        Sql.orNull(move.changedAt()),
        history.deliveries(),
        history.attempts(),
        history.recoveries(),
        Sql.orNull(history.originQueueId()),
        Sql.orNull(reason == null ? null : reason.word()),
        Sql.utf8(history.lastError()),
        Sql.orNull(history.firstFailedAt()),
        Sql.orNull(history.failedParts()),
        Objects.requireNonNullElse(history.trail().encodeFailures(), JDBCType.VARBINARY),
        move.afresh());
  }

  @Override
  public void moveToQueue(
      List<RowKey> keys, Move move, Keys.@Nullable WideKey key, boolean keepsTenant, long turn) {
    change(
        "move-to-queue",
        keys,
        move.state().code(),
        move.queueId(),
        move.place(),
        move.perTenant(),
        move.changedAt(),
        move.history().deliveries(),
        Sql.orNull(key == null ? 0 : key.key()),
        Sql.orNull(key == null ? 0 : key.check()),
        keepsTenant,
        Sql.orNull(move.state() == State.PARKED ? turn : 0));
  }

  @Override
  public void park(List<RowKey> keys, long turn) {
    change("park", keys, turn);
  }

  @Override
  public void reschedule(List<RowKey> keys, long dueAt, long expiresAt) {
    change("reschedule", keys, dueAt, Sql.orNull(expiresAt));
  }

  @Override
  public void removeExpiry(List<RowKey> keys) {
    sql.batch(
        "remove-expiry",
        keys,
        key -> new Object[] {key.state().code(), key.queueId(), key.place(), key.id()});
  }

  @Override
  public void delete(List<RowKey> keys) {
    remove("delete", keys);
  }

  /** Deletes rows with their data, and returns how many rows. */
  protected int remove(String name, List<RowKey> keys, Object... values) {
    return change(name, keys, values);
  }

  private int change(String name, List<RowKey> keys, Object... values) {
    int changed = 0;
    for (List<RowKey> part : sql.parts(keys)) {
      changed += sql.update(onRows(name, part, values));
    }
    return changed;
  }

  /** A statement whose first two arguments name rows, or its form for one row if it has that. */
  protected final Sql.Bound onRows(String name, List<RowKey> keys, Object... values) {
    String[] locators = new String[keys.size()];
    Arrays.setAll(locators, i -> Objects.requireNonNullElse(keys.get(i).locator(), NOWHERE));
    boolean one = keys.size() == 1 && sql.statements().has(name + ".one");
    Object[] arguments = new Object[2 + values.length];
    arguments[0] = one ? keys.get(0).id() : Columns.of(keys, RowKey::id);
    arguments[1] = one ? locators[0] : locators;
    System.arraycopy(values, 0, arguments, 2, values.length);
    return sql.bound(one ? name + ".one" : name, arguments);
  }

  @Override
  public boolean queueExists(long queueId) {
    return JdbcQueues.findExisting(sql, queueId) != null;
  }

  @Override
  public Gates gates() {
    return new JdbcGates(sql);
  }

  @Override
  public Parts parts() {
    return new JdbcParts(sql);
  }

  @Override
  public Counts counts() {
    return new JdbcCounts(sql);
  }

  @Override
  public Lookups lookups() {
    return new JdbcLookups(sql);
  }
}
