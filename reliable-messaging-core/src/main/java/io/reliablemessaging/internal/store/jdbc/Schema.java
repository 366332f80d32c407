package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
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
  private static final Pattern SYSTEM = Pattern.compile("([a-z][a-z0-9_]{0,29})_transfer_out");

  private Schema() {}

  /** An up-to-date schema gets no lock and no DDL. */
  static void prepare(Database database, String location, boolean migrate) {
    // The first script creates this table last, so with it all others exist.
    if (database.run(Mode.SLOW_READ, sql -> exists(sql) && version(sql) == 0)) {
      database.statement(sql -> restoreRow(sql, versionOfTables(sql)));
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
    long deadline = database.clock.nanos() + Tuning.MIGRATION_WAIT.toNanos();
    while (true) {
      try {
        database.run(
            found == 0 ? Mode.SLOW_TRANSACTION : Mode.MIGRATION,
            sql -> {
              sql.dialect().underSchemaLock(sql, () -> migrate(sql));
              return VERSION;
            });
        return;
      } catch (StoreException e) {
        // It waits only briefly for a table, since every sender would wait behind it.
        if (found == 0 || !e.isTimeout() || database.clock.nanos() - deadline > 0) {
          throw e;
        }
        log.info("The migration waits for a transaction that uses the queues' tables to end");
        LockSupport.parkNanos(Tuning.FROZEN_HOLDER_NANOS);
      }
    }
  }

  private static void migrate(Sql sql) {
    int found = version(sql);
    for (int next = found + 1; next <= VERSION; next++) {
      String[] steps =
          Statements.read(script(sql.statements(), next))
              .replace("rm_", sql.statements().prefix())
              .lines()
              .filter(line -> !line.strip().startsWith("--"))
              .collect(Collectors.joining("\n"))
              .split(";(\n|$)");
      for (int i = 0; i < steps.length; i++) {
        String step = steps[i].strip();
        if (found > 0) {
          log.info(
              "Migrating the queues to format %d, step %d of %d: %s"
                  .formatted(next, i + 1, steps.length, step.lines().findFirst().orElse("")));
        }
        sql.call(
            connection -> {
              try (Statement statement = connection.createStatement()) {
                return statement.execute(step);
              }
            });
      }
    }
  }

  /** For tables whose row in {@code rm_schema} is missing. */
  private static int versionOfTables(Sql sql) {
    String columns = "SELECT * FROM " + sql.statements().table("gate") + " WHERE 1 = 0";
    return sql.call(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            // Format 2 added the gate's third column.
            return statement.executeQuery(columns).getMetaData().getColumnCount() < 3 ? 1 : 2;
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

  private static List<String> find(Sql sql, String pattern) {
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
