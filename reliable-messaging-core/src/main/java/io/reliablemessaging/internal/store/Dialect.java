package io.reliablemessaging.internal.store;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What differs between databases. Statements that all share stand with their operation; the
 * defaults here are the plain way, which a dialect replaces where it has a better one.
 */
abstract class Dialect {

  /** The store's type, as the endpoint names it. */
  abstract String name();

  /** The folder of the schema scripts. */
  String scripts() {
    return name();
  }

  /**
   * The dialect's SQL for the words in braces that shared statements use.
   *
   * <ul>
   *   <li>{@code keys}: a table with one column {@code k}, from one {@link Sql.KeySet}
   *   <li>{@code rows}: a condition that holds for the messages of one {@link Sql.RowSet}
   *   <li>{@code locator}: a row's {@link RowKey#locator()}
   *   <li>{@code forUpdate}, {@code skipLocked}: the two locking clauses
   *   <li>{@code insertNew}, {@code ifAbsent}: the start and end of an INSERT that skips a
   *       duplicate key
   *   <li>the columns of {@link PartialIndexes}, where they are not the plain ones
   *   <li>{@code data}, {@code dropSmallData}: only where a message's data is not a column of its
   *       row
   * </ul>
   */
  abstract Map<String, String> words();

  /** A shared statement with what this database needs added, before its words are replaced. */
  String adapt(String template) {
    return template;
  }

  /** An expanded statement's final text, where that depends on its parameters. */
  String fit(String text, @Nullable Object[] parameters) {
    return text;
  }

  abstract void bindKeys(PreparedStatement statement, int index, long[] keys) throws SQLException;

  /** Returns the index of the next parameter. */
  int bindRows(PreparedStatement statement, int index, List<? extends RowKey> rows)
      throws SQLException {
    bindKeys(statement, index, Sql.KeySet.ids(rows).keys());
    return index + 1;
  }

  /** Milliseconds since the epoch. */
  abstract long now(Sql sql) throws SQLException;

  /** What stands before a table's name, dot included. */
  String qualifier(Connection connection) throws SQLException {
    return "";
  }

  /** Whether a connection is one server session for its whole life. */
  boolean isDirect(Sql sql) throws SQLException {
    return true;
  }

  /** Makes the provider's settings, for the session or, if {@code local}, for one transaction. */
  void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local)
      throws SQLException {}

  /** Gives one of the provider's own statements its time-out, unless {@link #configure} does. */
  void limit(PreparedStatement statement, long nanos) throws SQLException {}

  /** Ends reads from a silent server, for drivers whose abort needs the server's help. */
  void limitSilence(Connection connection, Duration limit) throws SQLException {}

  /** Whether a statement that commits by itself may have done so in spite of this error. */
  boolean mayFollowCommit(SQLException failure) {
    return false;
  }

  /** The setting that a server lacks to sync its commits, or null if it syncs them. */
  @Nullable String unsyncedCommitsCure(Sql sql) throws SQLException {
    return null;
  }

  /** Whether a commit is only durable after {@link #sync}. */
  boolean needsSync() {
    return false;
  }

  void sync(Sql sql) throws SQLException {}

  /** The application's connection, whose settings are not the provider's to change. */
  Sql joined(Connection connection, Templates templates) {
    return new Sql(connection, templates);
  }

  /** Runs a migration while no other node does. */
  abstract int underSchemaLock(Sql sql, Work<Integer> migration) throws SQLException;

  /** Runs once, when the schema is ready. */
  int start(Sql sql) throws SQLException {
    return 0;
  }

  /** The size of the message table on disk, or -1 if it is not cheaply known. */
  abstract long messageTableBytes(Sql sql) throws SQLException;

  /** Starts to listen for wake-ups, if the database has them. */
  boolean listen(Sql sql) throws SQLException {
    return false;
  }

  List<String> awaitWakeUps(Sql sql, long millis) throws SQLException {
    return List.of();
  }

  /** Wakes the nodes of the system whose tables have this prefix. */
  void wakeUp(Sql sql, String prefix, String payload) throws SQLException {}

  boolean insertsInOneStatement() {
    return false;
  }

  /** See {@link Inserts#insert}. */
  abstract @Nullable RowKey[] insert(Sql sql, Inserts.Batch batch) throws SQLException;

  /** Inserts rows as ready or delayed, when their ids are of no interest. */
  void insertUnclaimed(Sql sql, List<NewRow> rows, long now) throws SQLException {
    sql.batch(Inserts.INSERT, rows, row -> Inserts.values(row, 0, now));
  }

  /** Whether the store has {@link Bundles}, whose messages need ids that are set aside. */
  boolean hasBundles() {
    return false;
  }

  /** Locks the bundles that these messages were read from, unless they have moved. */
  List<Row> lockBundles(Sql sql, State state, long queueId, List<Row> messages, String locking)
      throws SQLException {
    List<RowKey> bundles =
        messages.stream().map(Row::bundle).filter(Objects::nonNull).distinct().toList();
    return ReadyRows.byKey(sql, state, queueId, bundles, Bundles.MAX_BYTES, locking);
  }

  /** Writes a row for each message of a locked bundle. */
  void insertUnbundled(Sql sql, RowKey bundle, List<Row> messages) throws SQLException {
    throw new IllegalStateException(name() + " has no bundles");
  }

  /** Whether deleted rows slow a scan from the head of a queue until they are vacuumed. */
  boolean needsLowerBounds() {
    return false;
  }

  /**
   * The open transactions that may yet commit a message with an id up to {@code seenId}, which the
   * caller has seen committed. Naming more is harmless, as long as each has the same name whenever
   * it is named. Runs outside a transaction.
   */
  Set<Long> openTransactions(Database database, long queueId, long seenId) {
    return Set.of();
  }

  /**
   * Whether {@link #openTransactions} leaves some out, so that a cursor needs a {@link Horizon}.
   */
  boolean hidesOpenTransactions() {
    return false;
  }

  /**
   * Whether an INSERT of messages has been running for a second or more, in the sessions that the
   * user may see. Only asked where {@link #hidesOpenTransactions}.
   */
  boolean hasSlowInsert(Sql sql) throws SQLException {
    return false;
  }

  /** Locks the first rows of an index range, and passes over those that are locked. */
  List<LockedRows.Locked> lockRange(Sql sql, String query, Object... parameters)
      throws SQLException {
    return sql.list(query + "{skipLocked}", LockedRows.Locked::read, parameters);
  }

  /** See {@link ReadyRows#lock(Sql, long, List, int, boolean)}. */
  List<Row> lockReady(Sql sql, long queueId, List<Row> keys, int inline, boolean wait)
      throws SQLException {
    return ReadyRows.byKey(
        sql, State.READY, queueId, keys, inline, wait ? "{forUpdate}" : "{skipLocked}");
  }

  /** Locks ready rows in claiming order. With {@code wait} none that is locked is passed over. */
  List<Row> lockReady(Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return sql.list(
        wait ? ReadyRows.FROM_HEAD + "{forUpdate}" : ReadyRows.FROM_HEAD + "{skipLocked}",
        Row::read,
        inline,
        queueId,
        limit);
  }

  /** See {@link ReadyRows#lockInTurn}. */
  @Nullable List<Row> lockInTurn(
      Sql sql, long queueId, Bounds bounds, int limit, int inline, boolean wait)
      throws SQLException {
    return lockReady(sql, queueId, bounds, limit, inline, wait);
  }

  /** Marks locked rows as claimed, and returns their keys in the same order. */
  List<? extends RowKey> claim(Sql sql, List<Row> rows, long owner, long now) throws SQLException {
    sql.update(ReadyRows.CLAIM, owner, now, new Sql.RowSet(rows));
    return rows;
  }

  /** See {@link Heads#between}. */
  List<Heads.Head> heads(Sql sql, State first, State last) throws SQLException {
    List<Heads.Head> heads = new ArrayList<>();
    for (int code = first.code(); code <= last.code(); code++) {
      Heads.Head head = Heads.nextQueue(sql, State.of(code), Long.MIN_VALUE);
      while (head != null) {
        heads.add(head);
        head = Heads.nextQueue(sql, head.state(), head.queueId());
      }
    }
    return heads;
  }
}
