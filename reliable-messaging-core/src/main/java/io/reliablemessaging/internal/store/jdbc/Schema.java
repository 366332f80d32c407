package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.nio.charset.StandardCharsets;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.EncodedResource;
import org.springframework.jdbc.datasource.init.ScriptException;
import org.springframework.jdbc.datasource.init.ScriptUtils;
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
  static final int VERSION = 1;

  private static final String SCRIPTS = "io/reliablemessaging/store/";
  private static final Pattern CREATE_TABLE =
      Pattern.compile("CREATE TABLE (?:IF NOT EXISTS )?rm_(\\w+)");
  private static final Pattern SYSTEM = Pattern.compile("([a-z][a-z0-9_]{0,29})_transfer_out");

  private Schema() {}

  /** An up-to-date schema gets no lock and no DDL. */
  static void prepare(Database database, String location, boolean migrate) {
    // The first script creates this table last, so with it all others exist.
    if (database.run(Mode.SLOW_READ, sql -> exists(sql) && version(sql) == 0)) {
      database.statement(Schema::restoreRow);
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
    database.run(
        Mode.SLOW_TRANSACTION,
        sql -> {
          sql.dialect().underSchemaLock(sql, () -> migrate(sql));
          return VERSION;
        });
  }

  private static void migrate(Sql sql) {
    for (int next = version(sql) + 1; next <= VERSION; next++) {
      String script =
          Statements.read(script(sql.statements(), next)).replace("rm_", sql.statements().prefix());
      var bytes = new ByteArrayResource(script.getBytes(StandardCharsets.UTF_8));
      try {
        ScriptUtils.executeSqlScript(
            sql.link().connection(), new EncodedResource(bytes, StandardCharsets.UTF_8));
      } catch (ScriptException e) {
        throw new Sql.Failure(
            e.getCause() instanceof SQLException cause ? cause : new SQLException(e));
      }
    }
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
      restoreRow(sql);
      sql.update("next-revision");
    }
    return sql.number("revision", 0);
  }

  private static boolean restoreRow(Sql sql) {
    return sql.insertIfAbsent("insert-schema-row", VERSION, sql.dialect().now(sql) * 1000);
  }

  /** The qualified names of all tables that the scripts create. */
  static List<String> tables(Statements statements) {
    return IntStream.rangeClosed(1, VERSION)
        .boxed()
        .flatMap(
            version -> CREATE_TABLE.matcher(Statements.read(script(statements, version))).results())
        .map(table -> statements.table(table.group(1)))
        .toList();
  }

  private static ClassPathResource script(Statements statements, int version) {
    String folder = StringUtils.unqualify(statements.dialect().getClass().getPackageName());
    String path = SCRIPTS + folder + "/V" + version + ".sql";
    return new ClassPathResource(path, Schema.class.getClassLoader());
  }
}
