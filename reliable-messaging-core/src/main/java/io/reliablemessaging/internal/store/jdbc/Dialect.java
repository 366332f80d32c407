package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.StoreException.Kind;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Table;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * What differs between databases and is not a statement. The statements are in {@code
 * statements.sql} beside the subclass, and the shared file lists those that a database must or may
 * add. The folder of the schema scripts is named as the subclass's package.
 */
public abstract class Dialect {

  /** Recognizes a database. Each is listed in {@code META-INF/services}. */
  public interface Detector {

    /** The oldest versions that it accepts, in words for an error. */
    String oldest();

    /** Null for another database, or for a version that is too old. */
    @Nullable Dialect detect(DatabaseMetaData product) throws SQLException;
  }

  final String name;
  final String qualifier;
  final Set<Table.Trait> traits;
  private final List<Class<?>> driverTypes = new ArrayList<>();

  /**
   * Describes one open database.
   *
   * @param name the store's type, as the endpoint names it
   * @param qualifier stands before each table's name, since a connection may switch its schema
   * @param drivers the names of the classes of its drivers' own connections
   */
  protected Dialect(String name, String qualifier, Set<Table.Trait> traits, String... drivers) {
    this.name = name;
    this.qualifier = qualifier;
    this.traits = traits;
    ClassLoader loader = Dialect.class.getClassLoader();
    for (String driver : drivers) {
      if (ClassUtils.isPresent(driver, loader)) {
        driverTypes.add(ClassUtils.resolveClassName(driver, loader));
      }
    }
  }

  protected abstract JdbcRows rows(Sql sql);

  /** What stands for many numbers in a statement. A list gets a parameter for each. */
  protected Object array(long[] numbers) {
    return Arrays.stream(numbers).boxed().toList();
  }

  /** Arrays, and the parameters of a statement, commonly end near 65,536. */
  protected int maxListLength() {
    return 5000;
  }

  /** Milliseconds since the epoch. */
  protected long now(Sql sql) {
    return sql.number("now", 0);
  }

  /** Differs between sessions in which the store's qualified table names mean different tables. */
  protected List<String> identity(Sql sql) {
    return sql.strings("identity");
  }

  /** Whether a connection is one server session for its whole life, as it is without a pooler. */
  protected boolean isDirect(Sql sql) {
    return true;
  }

  /** Makes the provider's settings, for the session or, if {@code local}, for one transaction. */
  protected void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local) {}

  /** Gives one of the provider's own statements its time-out, unless {@link #configure} does. */
  protected void limit(PreparedStatement statement, long nanos) throws SQLException {}

  /** Ends reads from a silent server, for drivers whose abort needs the server's help. */
  protected void limitSilence(Connection connection, Duration limit) throws SQLException {}

  /** The application's connection, whose settings are not the provider's to change. */
  protected Link joined(Connection connection) {
    return new Link(connection);
  }

  /** Whether work in the application's transaction gets cheaper by waiting for the commit. */
  protected boolean gainsByWaiting() {
    return true;
  }

  /** Whether {@link #writeLast} saves a round trip even for a lone statement. */
  protected boolean commitsInOneTrip() {
    return false;
  }

  /** Does the last work of the application's transaction, and may commit that. */
  protected void writeLast(Sql sql, Consumer<Rows> work) {
    work.accept(sql.rows());
  }

  /** Whether the {@link #writeLast} that has just failed may have got as far as its COMMIT. */
  protected boolean mayHaveReachedCommit(Connection connection) {
    return false;
  }

  /** Inserts, and leaves the session's last generated id as the application's statements set it. */
  protected void keepingLastId(Sql sql, Runnable insert) {
    insert.run();
  }

  /** Whether {@link #rollsBackTransaction} is ever true. */
  protected boolean mayRollBackTransaction() {
    return false;
  }

  /** Whether this failure of one statement ends its transaction, after which a new one begins. */
  protected boolean rollsBackTransaction(SQLException failure) {
    return false;
  }

  /** Throws a {@link Sql.Failure} for a message that no statement can hold. */
  protected void checkSize(NewMessage message) {}

  /** Runs a migration while no other node does. The default suits a store with one node. */
  protected void underSchemaLock(Sql sql, Runnable migration) {
    migration.run();
  }

  /** Runs once the schema is ready, and again whenever the ids' sequence has gone back. */
  protected void keepIdsAhead(Sql sql) {}

  /** Gives a temporary store's functions the names that a system with this prefix would have. */
  protected void standIn(Sql sql, String prefix) {}

  /** Drops what a temporary store has beside its tables. */
  protected void dropFunctions(Sql sql) {}

  /** Returns whether the connection now gets wake-ups. */
  protected boolean listen(Sql sql) {
    return false;
  }

  /** Waits for wake-ups on a connection that listens, and returns their payloads. */
  protected List<String> awaitWakeUps(Sql sql, long millis) {
    return List.of();
  }

  /** Whether an INSERT of messages has run for a second or more, as far as this user can see. */
  protected boolean hasSlowInsert(Sql sql) {
    return !sql.strings("slow-inserts", sql.statements().table("message")).isEmpty();
  }

  /** Whether a commit is only durable after the statement {@code sync}. */
  protected boolean needsSync() {
    return false;
  }

  /** Whether a statement that commits by itself may have done so in spite of this error. */
  protected boolean mayFollowCommit(SQLException failure) {
    return false;
  }

  protected boolean isDuplicateKey(SQLException failure) {
    return String.valueOf(failure.getSQLState()).startsWith("23");
  }

  /** The kind of an error that JDBC's own classes and states do not tell, or null. */
  protected @Nullable Kind kindOf(SQLException failure) {
    return null;
  }

  public final StoreException translate(SQLException e, boolean outcomeUnknown) {
    Kind usual = e instanceof SQLTimeoutException ? Kind.TIMEOUT : Kind.OTHER;
    Kind kind = endsConnection(e) ? Kind.UNAVAILABLE : Objects.requireNonNullElse(kindOf(e), usual);
    return new StoreException(e.getMessage(), e, kind, outcomeUnknown);
  }

  /** A server that dies of an error, as of a failed sync, reports that error first. */
  final boolean endsConnection(SQLException failure) {
    return Stream.iterate(failure, Objects::nonNull, SQLException::getNextException)
        .anyMatch(
            e ->
                e instanceof SQLTransientConnectionException
                    || e instanceof SQLNonTransientConnectionException
                    || e instanceof SQLRecoverableException
                    || String.valueOf(e.getSQLState()).startsWith("08")
                    || kindOf(e) == Kind.UNAVAILABLE);
  }

  /**
   * The driver's own connection behind pools and wrappers, or the one given if it does not tell.
   */
  final Connection physical(Connection connection) throws SQLException {
    for (Class<?> type : driverTypes) {
      if (connection.isWrapperFor(type) && connection.unwrap(type) instanceof Connection own) {
        return own;
      }
    }
    return connection;
  }
}
