package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Settlement;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Commit;
import io.reliablemessaging.internal.store.rows.KeyChanges;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowStore;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Settling;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The provider's work in one transaction of the application's. On a connection with a {@link
 * CommitHook} it waits for the commit, so that it takes few round trips and sends can share rows.
 */
final class JdbcJoined implements DurableStore.Joined, CommitHook.Work {

  private final Database database;
  private final RowStore messages;
  private final Connection connection;
  private final @Nullable CommitHook hook;

  // What has not been written yet.
  private final Map<QueueEntry, Batch.Append> appends = new LinkedHashMap<>(2);
  private final List<Settling> acknowledgements = new ArrayList<>(1);
  private long bytes;

  private final FreshLocks freshLocks;

  JdbcJoined(
      Database database, RowStore messages, Connection connection, @Nullable CommitHook hook) {
    this.database = database;
    this.messages = messages;
    this.connection = connection;
    this.hook = hook;
    this.freshLocks = new FreshLocks(database);
  }

  @Override
  public void append(List<Batch.Append> more) {
    // Refused now, so that the caller knows which message it is.
    translated(() -> more.forEach(one -> one.messages().forEach(database.dialect::checkSize)));
    boolean waits = await();
    for (Batch.Append append : more) {
      List<NewMessage> waiting =
          appends
              .computeIfAbsent(
                  append.queue(),
                  queue ->
                      new Batch.Append(queue, new ArrayList<>(), 0, null, append.settledTogether()))
              .messages();
      for (NewMessage message : append.messages()) {
        waiting.add(message);
        freshLocks.sent(message);
        bytes += message.data().length + Tuning.SEND_OVERHEAD_BYTES;
      }
    }
    if (!waits) {
      translated(() -> write(false));
    } else if (bytes >= Tuning.JOINED_MAX_BYTES) {
      translated(Objects.requireNonNull(hook)::write);
    }
  }

  @Override
  public boolean settle(Settlement settlement) {
    var settling = new Settling(messages, List.of(settlement));
    if (settlement.required() && database.dialect.commitsInOneTrip() && await()) {
      return acknowledgements.add(settling);
    }
    flush();
    var held = new AtomicBoolean();
    translated(() -> held.set(settling.write(sql(connection).rows())));
    return held.get();
  }

  @Override
  public KeyChange.Result change(KeyChange change) {
    flush();
    Sql sql = sql(connection);
    try {
      List<Row> locked =
          KeyChanges.lock(
              database.statements.has("lock-by-id")
                  ? wait -> freshLocks.lock(sql, change, wait)
                  : KeyChanges.attempt(sql.rows(), change));
      return KeyChanges.apply(sql.rows(), change, locked, messages.now());
    } catch (Sql.Failure e) {
      throw translate(e.cause);
    }
  }

  private boolean await() {
    try {
      if (hook == null || !hook.await(this)) {
        return false;
      }
      if (isEmpty()) {
        // Does no I/O, and makes HikariCP roll back if the connection is closed before its commit.
        connection.getMetaData();
      }
      return true;
    } catch (SQLException e) {
      throw translate(e);
    }
  }

  private boolean isEmpty() {
    return appends.isEmpty() && acknowledgements.isEmpty();
  }

  @Override
  public void flush() {
    if (hook != null && !isEmpty()) {
      translated(
          () -> {
            // A pool drops a broken connection with no rollback.
            if (!connection.isClosed()) {
              hook.write();
            }
          });
    }
  }

  /** Through the pool, which must see the failures that break its connection. */
  @Override
  public void write(boolean overtaken) throws SQLException {
    on(
        connection,
        sql -> {
          if (overtaken) {
            database.dialect.keepingLastId(sql, () -> write(sql.rows()));
          } else {
            write(sql.rows());
          }
        });
  }

  @Override
  public void writeLast() throws SQLException {
    on(Objects.requireNonNull(hook).driver(), sql -> database.dialect.writeLast(sql, this::write));
  }

  @Override
  public boolean mayHaveReachedCommit() {
    return database.dialect.mayHaveReachedCommit(Objects.requireNonNull(hook).driver());
  }

  private void write(Rows rows) {
    List<Settling> settlings = List.copyOf(acknowledgements);
    var commit = new Commit(messages, new Batch(List.copyOf(appends.values()), List.of(), 0));
    boolean sends = !appends.isEmpty();
    discard();
    settlings.forEach(settling -> settling.write(rows));
    commit.write(rows);
    if (sends) {
      database.appended();
    }
  }

  /** Whoever called the connection expects JDBC's exceptions. */
  private void on(Connection target, Consumer<Sql> work) throws SQLException {
    try {
      work.accept(sql(target));
    } catch (Sql.Failure e) {
      translate(e.cause);
      throw e.cause;
    } catch (ClaimLostException e) {
      throw new SQLTransactionRollbackException(e.getMessage(), "40000", e);
    }
  }

  @Override
  public void discard() {
    appends.clear();
    acknowledgements.clear();
    bytes = 0;
  }

  /** With set_config a query can take on a role that may not send. */
  @Override
  public boolean mustPrecede(String sql) {
    String text = sql.toLowerCase(Locale.ROOT);
    return text.contains("set_config") || (text.contains("_message") && namesATableWrittenTo(text));
  }

  private boolean namesATableWrittenTo(String text) {
    return text.contains(database.statements.prefix() + "message")
        || appends.values().stream()
            .map(append -> append.messages().get(0).system())
            .anyMatch(
                system ->
                    system != null && text.contains(system.toLowerCase(Locale.ROOT) + "_message"));
  }

  @Override
  public boolean mayBeUndone() {
    return database.dialect.mayRollBackTransaction();
  }

  @Override
  public boolean isUndoneBy(SQLException failure) {
    return database.dialect.rollsBackTransaction(failure);
  }

  private Sql sql(Connection on) {
    return new Sql(database.dialect.joined(on), database.statements);
  }

  private interface Step {
    void run() throws SQLException;
  }

  private void translated(Step step) {
    try {
      step.run();
    } catch (SQLException | Sql.Failure e) {
      throw translate(Sql.Failure.causeOf(e));
    }
  }

  private StoreException translate(SQLException failure) {
    return database.noted(database.dialect.translate(failure, false));
  }
}
