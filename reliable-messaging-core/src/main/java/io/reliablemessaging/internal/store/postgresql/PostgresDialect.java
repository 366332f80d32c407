package io.reliablemessaging.internal.store.postgresql;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.StoreException.Kind;
import io.reliablemessaging.internal.store.jdbc.Dialect;
import io.reliablemessaging.internal.store.jdbc.JdbcRows;
import io.reliablemessaging.internal.store.jdbc.Link;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Table.Trait;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;
import org.postgresql.jdbc.AutoSave;
import org.springframework.jdbc.core.PreparedStatementCallback;

/** PostgreSQL 14 or later. */
public final class PostgresDialect extends Dialect {

  private static final Set<Trait> TRAITS =
      EnumSet.of(Trait.BUNDLES, Trait.ATOMIC_INSERT, Trait.SLOW_HEAD);

  static final String SCANS_OFF = "SET LOCAL enable_seqscan = off";
  static final String SCANS_ON = "SET LOCAL enable_seqscan TO DEFAULT";

  private final Map<List<String>, String> lastTrips = new ConcurrentHashMap<>();

  /** Finds the schema that holds the store. */
  public static final class Detector implements Dialect.Detector {

    @Override
    public String oldest() {
      return "PostgreSQL 14";
    }

    @Override
    public @Nullable Dialect detect(DatabaseMetaData product) throws SQLException {
      if (!product.getDatabaseProductName().equals("PostgreSQL")
          || product.getDatabaseMajorVersion() < 14) {
        return null;
      }
      String schema = product.getConnection().getSchema();
      if (schema == null) {
        throw new ConfigurationException(
            "The database user's search_path names no schema that exists.",
            "Create the schema, or correct currentSchema in the JDBC URL.");
      }
      return new PostgresDialect('"' + schema.replace("\"", "\"\"") + "\".");
    }
  }

  private PostgresDialect(String qualifier) {
    super("postgresql", qualifier, TRAITS, "org.postgresql.core.BaseConnection");
  }

  @Override
  protected JdbcRows rows(Sql sql) {
    return new PostgresRows(sql);
  }

  @Override
  protected Object array(long[] numbers) {
    return numbers;
  }

  /** A pooler answers the handshake itself, with a process id of its own making. */
  @Override
  protected boolean isDirect(Sql sql) {
    return sql.number("process-id", 0)
        == sql.call(connection -> connection.unwrap(PGConnection.class).getBackendPID());
  }

  @Override
  protected void configure(Sql sql, Duration statementTimeout, Duration lease, boolean local) {
    Sql.Bound settings = sql.bound("configure", local, millis(statementTimeout), millis(lease));
    String isolation = local ? "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;" : "";
    sql.update(new Sql.Bound(isolation + settings.text(), settings.values()));
  }

  private static String millis(Duration duration) {
    return Long.toString(Math.min(duration.toMillis(), Integer.MAX_VALUE));
  }

  /**
   * A plan that was cached while the table was empty would scan all of it for each acknowledgement,
   * so scans are off for that one statement. The setting travels in the same round trip.
   */
  @Override
  protected Link joined(Connection connection) {
    return new Link(connection) {
      private boolean guarded;

      @Override
      public <T> T prepared(String text, PreparedStatementCallback<T> use) throws SQLException {
        guarded = !text.endsWith("COMMIT") && !text.contains("INSERT INTO");
        return super.prepared(guarded ? SCANS_OFF + ";" + text + ";" + SCANS_ON : text, use);
      }

      @Override
      public void execute(PreparedStatement statement) throws SQLException {
        super.execute(statement);
        if (guarded) {
          statement.getMoreResults();
        }
      }
    };
  }

  @Override
  protected boolean commitsInOneTrip() {
    return true;
  }

  /** With autosave, the driver may follow a statement with one that needs an open transaction. */
  @Override
  protected void writeLast(Sql sql, Consumer<Rows> work) {
    if (sql.call(connection -> connection.unwrap(PGConnection.class).getAutosave())
        == AutoSave.NEVER) {
      var trip = new LastTrip(sql, lastTrips);
      work.accept(trip);
      trip.commit();
    } else {
      work.accept(sql.rows());
    }
  }

  /** A statement that fails leaves its transaction open and failed. A COMMIT ends it. */
  @Override
  protected boolean mayHaveReachedCommit(Connection connection) {
    try {
      return connection.unwrap(BaseConnection.class).getTransactionState()
          != TransactionState.FAILED;
    } catch (SQLException closed) {
      return true;
    }
  }

  @Override
  protected void underSchemaLock(Sql sql, Runnable migration) {
    sql.strings("lock-schema", Keys.of(sql.statements().prefix()));
    sql.command("SET LOCAL lock_timeout = '2s'");
    migration.run();
  }

  /** Others may be drawing ids meanwhile, so the sequence is never set to a value near its own. */
  @Override
  protected void keepIdsAhead(Sql sql) {
    int step = 128;
    long perDraw = 200_000;
    String sequence = sql.statements().table("message_id");
    long stored = sql.number("last-id", 0);
    long drawn = sql.number("draw-ids", 0, sequence, 1L);
    if (drawn >= stored) {
      return;
    }
    LogFactory.getLog(PostgresDialect.class)
        .info("The sequence " + sequence + " is behind the stored messages, and is advanced.");
    long target = (stored / step + 1) * step;
    if (sql.number("may-set-sequence", 0, sequence) == 1) {
      sql.number("set-sequence", 0, sequence, Keys.of(sequence), target, target - perDraw * step);
    } else if ((target - drawn) / step > 500 * perDraw) {
      throw new ConfigurationException(
          "The sequence %s is far behind the stored messages, so new ones would overtake them, and this user may not set it."
              .formatted(sequence),
          "As its owner, run SELECT setval('%s', %d).".formatted(sequence, target));
    }
    for (long count = 1; drawn < stored; count = Math.min(perDraw, (stored - drawn) / step + 1)) {
      drawn = sql.number("draw-ids", 0, sequence, count);
    }
  }

  @Override
  protected void standIn(Sql sql, String prefix) {
    new SendFunctions(sql).standIn(prefix);
  }

  @Override
  protected void dropFunctions(Sql sql) {
    new SendFunctions(sql).drop();
  }

  @Override
  protected boolean listen(Sql sql) {
    sql.command("LISTEN " + sql.statements().channel());
    return true;
  }

  @Override
  protected List<String> awaitWakeUps(Sql sql, long millis) {
    PGNotification[] received =
        sql.call(
            connection ->
                connection.unwrap(PGConnection.class).getNotifications((int) Math.max(1, millis)));
    return Arrays.stream(received).map(PGNotification::getParameter).toList();
  }

  @Override
  protected @Nullable Kind kindOf(SQLException failure) {
    String state = String.valueOf(failure.getSQLState());
    return switch (state) {
      // query_canceled, lock_not_available
      case "57014", "55P03" -> Kind.TIMEOUT;
      // disk_full, io_error
      case "53100", "58030" -> Kind.FULL;
      // Shutdowns, and idle_in_transaction_session_timeout
      default -> state.startsWith("57P") || state.equals("25P03") ? Kind.UNAVAILABLE : null;
    };
  }
}
