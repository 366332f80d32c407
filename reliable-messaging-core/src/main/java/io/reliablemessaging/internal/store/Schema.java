package io.reliablemessaging.internal.store;

import io.reliablemessaging.ConfigurationException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.EncodedResource;
import org.springframework.jdbc.datasource.init.ScriptException;
import org.springframework.jdbc.datasource.init.ScriptUtils;

/** Creates, migrates and checks the store's tables. */
final class Schema {

  /** The version that this release writes. Each has a script {@code <dialect>/V<version>.sql}. */
  static final int VERSION = 1;

  private static final Pattern CREATE_TABLE =
      Pattern.compile("CREATE TABLE (?:IF NOT EXISTS )?(rm_\\w+)");

  private Schema() {}

  /** An up-to-date schema gets no lock and no DDL. */
  static void prepare(Database database, boolean migrate) {
    int found = database.readPatiently(Schema::version);
    if (found == 0 && database.readPatiently(Schema::isEmptied)) {
      database.statement(SchemaRow::restore);
      found = database.readPatiently(Schema::version);
    }
    if (found >= VERSION) {
      return;
    }
    if (!migrate) {
      throw new ConfigurationException(
          "The schema in %s is at version %d, and this release needs version %d."
              .formatted(database.location(), found, VERSION),
          "Apply io/reliablemessaging/store/%s/V%d.sql and those after it from the core jar, or set rm.store.initialize-schema=always."
              .formatted(database.templates().dialect().scripts(), found + 1));
    }
    database.transactionPatiently(sql -> sql.dialect().underSchemaLock(sql, Schema::migrate));
  }

  /** The first script creates this table last, so with it all others exist. */
  private static boolean isEmptied(Sql sql) throws SQLException {
    return exists(sql, sql.templates().prefix() + "schema");
  }

  private static int migrate(Sql sql) throws SQLException {
    for (int next = version(sql) + 1; next <= VERSION; next++) {
      String script = Templates.rename(script(sql.dialect(), next), sql.templates().prefix());
      var bytes = new ByteArrayResource(script.getBytes(StandardCharsets.UTF_8));
      try {
        ScriptUtils.executeSqlScript(
            sql.connection(), new EncodedResource(bytes, StandardCharsets.UTF_8));
      } catch (ScriptException e) {
        throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e);
      }
    }
    return VERSION;
  }

  /** The stored version, or 0. A newer schema is usable as long as it says so itself. */
  private static int version(Sql sql) throws SQLException {
    if (!exists(sql, sql.templates().prefix() + "schema")) {
      return 0;
    }
    long oldest = sql.number("SELECT oldest_compatible FROM rm_schema", 0);
    if (oldest > VERSION) {
      throw new ConfigurationException(
          "The store's schema needs a release that knows version %d, and this one knows version %d."
              .formatted(oldest, VERSION),
          "Upgrade this application's Reliable Messaging.");
    }
    return (int) sql.number("SELECT version FROM rm_schema", 0);
  }

  private static boolean exists(Sql sql, String table) throws SQLException {
    Connection connection = sql.connection();
    DatabaseMetaData metaData = connection.getMetaData();
    String name = metaData.storesUpperCaseIdentifiers() ? table.toUpperCase(Locale.ROOT) : table;
    String pattern = name.replace("_", metaData.getSearchStringEscape() + "_");
    try (ResultSet tables =
        metaData.getTables(connection.getCatalog(), connection.getSchema(), pattern, null)) {
      return tables.next();
    }
  }

  static void drop(Database database) {
    database.transactionPatiently(
        sql -> {
          for (int version = 1; version <= VERSION; version++) {
            Matcher tables = CREATE_TABLE.matcher(script(sql.dialect(), version));
            while (tables.find()) {
              sql.update("DROP TABLE IF EXISTS " + tables.group(1));
            }
          }
          return 0;
        });
  }

  private static String script(Dialect dialect, int version) {
    try {
      return new ClassPathResource(
              "/io/reliablemessaging/store/" + dialect.scripts() + "/V" + version + ".sql",
              Schema.class)
          .getContentAsString(StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
