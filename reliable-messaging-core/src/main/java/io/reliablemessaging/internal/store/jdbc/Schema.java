package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.StringUtils;

/**
 * Creates, migrates and checks the store's tables.
 *
 * <p>The one row of {@code rm_schema} is missing after a test's cleaner has emptied every table. It
 * comes back with the time in microseconds as the catalog's revision: that is above every revision
 * that a running node knows, and tells all nodes when the store was emptied.
 */
final class Schema {

  /** The version that this release writes. Each has a script {@code <database>/V<version>.sql}. */
  static final int VERSION = 2;

  private static final Log log = LogFactory.getLog(Schema.class);

  private static final String SCRIPTS = "io/reliablemessaging/store/";
  private static final Pattern CREATE_TABLE =
      Pattern.compile("CREATE TABLE (?:IF NOT EXISTS )?rm_(\\w+)");

  /** The lines of a function's body are indented. */
  private static final Pattern END_OF_STATEMENT = Pattern.compile(";(\n(?! )|$)");

  private static final Pattern SYSTEM = Pattern.compile("([a-z][a-z0-9_]{0,29})_transfer_out");

  private Schema() {}

  /** An up-to-date schema gets no lock and no DDL. */
  static void prepare(Database database, String location, boolean migrate) {
    // The first script creates this table last, so with it all others exist.
    if (database.run(Mode.SLOW_READ, sql -> exists(sql) && version(sql) == 0)) {
      // Another node may have just created the table, and be about to insert the row.
      alone(database, Mode.SLOW_TRANSACTION, sql -> restoreRow(sql, versionOfTables(sql)));
    }
    int found = database.run(Mode.SLOW_READ, Schema::version);
    if (found >= VERSION) {
      return;
    }
    if (!migrate) {
      throw new ConfigurationException(
          "The schema in %s is at version %d, and this release needs version %d."
              .formatted(location, found, VERSION),
          "Apply %s and those after it from the core jar, or set rm.store.initialize-schema=always."
              .formatted(script(database.statements, found + 1).getPath()));
    }
    if (found == 0) {
      alone(database, Mode.SLOW_TRANSACTION, Schema::runScripts);
      return;
    }
    log.info("The queues in %s are in format %d, and are migrated now".formatted(location, found));
    long start = database.clock.nanos();
    migrateBetweenTransactions(database, location);
    long seconds = TimeUnit.NANOSECONDS.toSeconds(database.clock.nanos() - start);
    log.info("The queues are in format %d, after %d s".formatted(VERSION, seconds));
  }

  /** Every sender waits behind a wait for a table, so each is brief and the pauses grow. */
  private static void migrateBetweenTransactions(Database database, String location) {
    long deadline = database.clock.nanos() + Tuning.MIGRATION_WAIT.toNanos();
    for (long pause = Tuning.MIGRATION_FIRST_PAUSE.toNanos();
        ;
        pause = Math.min(2 * pause, Tuning.MIGRATION_MAX_PAUSE.toNanos())) {
      try {
        alone(database, Mode.MIGRATION, Schema::runScripts);
        return;
      } catch (StoreException e) {
        if (!e.isTimeout() && !isDeadlock(e)) {
          throw e;
        }
        if (database.clock.nanos() - deadline > 0) {
          throw new ConfigurationException(
              "The tables in %s cannot be migrated, because open transactions keep using them: %s"
                  .formatted(location, e.getMessage()),
              "End those transactions, or wait for the backup that holds one, and start again.",
              e);
        }
        log.warn("The migration waits for a transaction that uses the queues' tables to end");
        LockSupport.parkNanos(pause);
      }
    }
  }

  private static boolean isDeadlock(StoreException failure) {
    return failure.getCause() instanceof SQLException e
        && String.valueOf(e.getSQLState()).startsWith("40");
  }

  /** Makes a change while no other node changes the schema. */
  private static void alone(Database database, Mode mode, Consumer<Sql> change) {
    database.run(
        mode,
        sql -> {
          sql.dialect().underSchemaLock(sql, () -> change.accept(sql));
          return VERSION;
        });
  }

  /** A script's first paragraph describes it. Each other is a step, with its title in a comment. */
  private static void runScripts(Sql sql) {
    int found = version(sql);
    for (int next = found + 1; next <= VERSION; next++) {
      String[] steps =
          Statements.read(script(sql.statements(), next))
              .replace("rm_", sql.statements().prefix())
              .split("\r?\n\r?\n", -1);
      for (int i = 1; i < steps.length; i++) {
        if (found > 0) {
          String title = steps[i].lines().findFirst().orElseThrow().replace("-- ", "");
          log.info(
              "Migrating to format %d, step %d of %d: %s"
                  .formatted(next, i, steps.length - 1, title));
        }
        runStep(sql, steps[i]);
      }
    }
  }

  private static void runStep(Sql sql, String step) {
    String text =
        step.lines()
            .filter(line -> !line.strip().startsWith("--"))
            .collect(Collectors.joining("\n"));
    for (String one : END_OF_STATEMENT.splitAsStream(text).toList()) {
      sql.call(
          connection -> {
            try (Statement statement = connection.createStatement()) {
              return statement.execute(one);
            }
          });
    }
  }

  /** For tables whose row in {@code rm_schema} is missing. */
  private static int versionOfTables(Sql sql) {
    String columns = "SELECT * FROM " + sql.statements().table("node") + " WHERE 1 = 0";
    return sql.call(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            // Format 2's last change to a table is this one's fifth column.
            return statement.executeQuery(columns).getMetaData().getColumnCount() < 5 ? 1 : 2;
          }
        });
  }

  /** The stored version, or 0. A newer schema is usable as long as it says so itself. */
  private static int version(Sql sql) {
    long oldest = exists(sql) ? sql.number("oldest-compatible-version", 0) : 0;
    if (oldest > VERSION) {
      throw new ConfigurationException(
          "The store's schema needs a release that knows version %d, and this one knows version %d."
              .formatted(oldest, VERSION),
          "Upgrade this application's Reliable Messaging.");
    }
    return oldest == 0 ? 0 : (int) sql.number("schema-version", 0);
  }

  static boolean isWritable(Sql sql) {
    return sql.number("oldest-compatible-version", 0) <= VERSION
        && sql.number("schema-version", 0) >= VERSION;
  }

  private static boolean exists(Sql sql) {
    String table = sql.statements().prefix() + "schema";
    return find(sql, table).contains(table);
  }

  /** The systems that have their tables beside this one's. */
  static List<String> otherSystems(Sql sql) {
    return find(sql, "%transfer_out").stream()
        .map(SYSTEM::matcher)
        .filter(Matcher::matches)
        .map(name -> name.group(1))
        .filter(name -> !sql.statements().prefix().equals(name + "_"))
        .toList();
  }

  static List<String> find(Sql sql, String pattern) {
    return sql.call(
        connection -> {
          DatabaseMetaData about = connection.getMetaData();
          String name =
              about.storesUpperCaseIdentifiers() ? pattern.toUpperCase(Locale.ROOT) : pattern;
          List<String> names = new ArrayList<>();
          try (ResultSet tables =
              about.getTables(connection.getCatalog(), connection.getSchema(), name, null)) {
            while (tables.next()) {
              names.add(tables.getString("TABLE_NAME").toLowerCase(Locale.ROOT));
            }
          }
          return names;
        });
  }

  /** Waits for the turn to edit the catalog, which lasts until the transaction ends. */
  static long nextRevision(Sql sql) {
    if (sql.update("next-revision") == 0) {
      restoreRow(sql, VERSION);
      sql.update("next-revision");
    }
    return sql.number("revision", 0);
  }

  private static boolean restoreRow(Sql sql, int version) {
    return sql.insertIfAbsent("insert-schema-row", version, sql.dialect().now(sql) * 1000);
  }

  /** The qualified names of all tables that the scripts create. */
  static List<String> tables(Statements statements) {
    return IntStream.rangeClosed(1, VERSION)
        .boxed()
        .flatMap(
            version -> CREATE_TABLE.matcher(Statements.read(script(statements, version))).results())
        .map(table -> statements.table(table.group(1)))
        .distinct()
        .toList();
  }

  private static ClassPathResource script(Statements statements, int version) {
    String folder = StringUtils.unqualify(statements.dialect().getClass().getPackageName());
    String path = SCRIPTS + folder + "/V" + version + ".sql";
    return new ClassPathResource(path, Schema.class.getClassLoader());
  }
}
