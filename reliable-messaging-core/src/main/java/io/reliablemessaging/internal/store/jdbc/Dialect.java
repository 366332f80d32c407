package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Table;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What differs between databases and is not a statement. The statements are in {@code
 * statements.sql} beside the implementing class, and the shared file lists those that a database
 * must or may add.
 */
public interface Dialect {

  /** Recognizes a database. Each is listed in {@code META-INF/services}. */
  interface Detector {

    /** Null for another database, or for a version that is too old. */
    @Nullable Dialect detect(DatabaseMetaData product) throws SQLException;
  }

  /** The store's type, as the endpoint names it. */
  String name();

  /** The folder of the schema scripts. */
  default String scripts() {
    return name();
  }

  Set<Table.Trait> traits();

  JdbcRows rows(Sql sql);

  /** What to bind for an array of numbers. The default is JSON. */
  default Object array(long[] numbers) {
    return Arrays.toString(numbers);
  }

  /** The argument for a statement's {@code :ids}: an array, or a list with a parameter for each. */
  default Object list(long[] ids) {
    return ids;
  }

  /** H2's arrays, for one, end near 65,536. */
  default int maxListLength() {
    return 5000;
  }

  /** What stands before a table's name, dot included. */
  default String qualifier(Connection connection) throws SQLException {
    return "";
  }

  /** The names of the classes of its drivers' own connections. */
  default List<String> driverTypes() {
    return List.of();
  }

  /** Milliseconds since the epoch. */
  default long now(Sql sql) {
    return sql.number("now", 0);
  }

  /** Whether a connection is one server session for its whole life. */
  default boolean isDirect(Sql sql) {
    return true;
  }

  /** Makes the provider's settings, for the session or, if {@code local}, for one transaction. */
  default void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local) {}

  /** The statements that take a session back to before {@link #configure} and listening. */
  default List<String> undo(Sql sql) {
    return sql.strings("undo-settings");
  }

  /** Gives one of the provider's own statements its time-out, unless {@link #configure} does. */
  default void limit(PreparedStatement statement, long nanos) throws SQLException {}

  /** Ends reads from a silent server, for drivers whose abort needs the server's help. */
  default void limitSilence(Connection connection, Duration limit) throws SQLException {}

  /** The application's connection, whose settings are not the provider's to change. */
  default Link joined(Connection connection) {
    return new Link(connection);
  }

  /** Runs a migration while no other node does. */
  void underSchemaLock(Sql sql, Runnable migration);

  /** Runs once the schema is ready, and again whenever the ids' sequence has gone back. */
  default void keepIdsAhead(Sql sql) {}

  /** Waits for wake-ups on a connection that listens, and returns their payloads. */
  default List<String> awaitWakeUps(Sql sql, long millis) {
    return List.of();
  }

  /** Whether an INSERT of messages has run for a second or more, as far as this user can see. */
  default boolean hasSlowInsert(Sql sql) {
    return false;
  }

  /** Whether a commit is only durable after the statement {@code sync}. */
  default boolean needsSync() {
    return false;
  }

  /** Whether a statement that commits by itself may have done so in spite of this error. */
  default boolean mayFollowCommit(SQLException failure) {
    return false;
  }

  default boolean isDuplicateKey(SQLException failure) {
    return String.valueOf(failure.getSQLState()).startsWith("23");
  }

  /** The kind of an error that JDBC's own classes and states do not tell, or null. */
  default StoreException.@Nullable Kind kindOf(SQLException failure) {
    return null;
  }
}
