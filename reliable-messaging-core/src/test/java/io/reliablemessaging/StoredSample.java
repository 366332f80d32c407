package io.reliablemessaging;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.HexFormat;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** A store in a file: the embedded store's database, or a script of the schema and every row. */
record StoredSample(TestStore store) {

  private static final Pattern TABLE = Pattern.compile("CREATE TABLE (?:IF NOT EXISTS )?(\\w+)");

  void save(TestDatabase from) throws IOException {
    byte[] content =
        store == TestStore.EMBEDDED
            ? withoutNodes(from.directory().resolve("store.db"))
            : dump(new JdbcTemplate(from.dataSource())).getBytes(UTF_8);
    Files.createDirectories(file().getParent());
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file()))) {
      out.write(content);
    }
  }

  void restore(TestDatabase to) throws IOException {
    if (store == TestStore.EMBEDDED) {
      Files.write(Files.createDirectories(to.directory()).resolve("store.db"), content());
    } else {
      var script = new ByteArrayResource(content());
      new ResourceDatabasePopulator(false, false, UTF_8.name(), script).execute(to.dataSource());
    }
  }

  byte[] content() throws IOException {
    try (InputStream in = new GZIPInputStream(Files.newInputStream(file()))) {
      return in.readAllBytes();
    }
  }

  /** The script that the core jar ships for version 1. */
  String schema() throws IOException {
    return new ClassPathResource("io/reliablemessaging/store/" + dialect() + "/V1.sql")
        .getContentAsString(UTF_8);
  }

  private Path file() {
    String type = store == TestStore.EMBEDDED ? ".db.gz" : ".sql.gz";
    return Path.of("src/test/resources/stored-samples/v1-" + dialect() + type);
  }

  private String dialect() {
    return switch (store) {
      case EMBEDDED -> "sqlite";
      case POSTGRESQL -> "postgresql";
      case MARIADB -> "mysql";
      case H2 -> "h2";
    };
  }

  /** A node's row names the machine that wrote the sample, even from a freed page. */
  private static byte[] withoutNodes(Path database) throws IOException {
    var jdbc = new JdbcTemplate(new DriverManagerDataSource("jdbc:sqlite:" + database));
    jdbc.execute("DELETE FROM rm_node");
    jdbc.execute("VACUUM");
    return Files.readAllBytes(database);
  }

  private String dump(JdbcTemplate jdbc) throws IOException {
    var script = new StringBuilder(schema()).append("DELETE FROM rm_schema;\n");
    for (Matcher tables = TABLE.matcher(schema()); tables.find(); ) {
      String table = tables.group(1);
      jdbc.query(
          "SELECT * FROM " + table, (RowCallbackHandler) row -> script.append(insert(table, row)));
    }
    long nextId = jdbc.queryForObject("SELECT max(id) + 1 FROM rm_message", Long.class);
    // MariaDB's counter follows the rows by itself.
    if (store == TestStore.POSTGRESQL) {
      script.append("ALTER SEQUENCE rm_message_id RESTART WITH " + nextId + ";\n");
    } else if (store == TestStore.H2) {
      script.append("ALTER TABLE rm_message ALTER COLUMN id RESTART WITH " + nextId + ";\n");
    }
    return script.toString();
  }

  private String insert(String table, ResultSet row) throws SQLException {
    var names = new StringJoiner(", ", "INSERT INTO " + table + " (", ")");
    var values = new StringJoiner(", ", " VALUES (", ");\n");
    ResultSetMetaData columns = row.getMetaData();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      boolean generated = columns.getColumnName(i).matches("(?i)only_.*");
      if (!generated && row.getObject(i) != null) {
        names.add(columns.getColumnName(i));
        values.add(literal(row, i, columns.getColumnType(i)));
      }
    }
    return names.toString() + values;
  }

  private String literal(ResultSet row, int column, int type) throws SQLException {
    return switch (type) {
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY ->
          (store == TestStore.POSTGRESQL ? "'\\x%s'" : "X'%s'")
              .formatted(HexFormat.of().formatHex(row.getBytes(column)));
      case Types.VARCHAR, Types.LONGVARCHAR -> "'" + row.getString(column).replace("'", "''") + "'";
      default -> row.getObject(column).toString();
    };
  }
}
