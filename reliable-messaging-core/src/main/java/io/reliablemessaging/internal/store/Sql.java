package io.reliablemessaging.internal.store;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One connection while a piece of {@link Work} has it. Only this package can run statements. */
public class Sql {

  private static final int MAX_KEYS = 5000;

  private final Connection connection;
  private final Templates templates;
  private int bound;

  Sql(Connection connection, Templates templates) {
    this.connection = connection;
    this.templates = templates;
  }

  /** Reads one row of a result. */
  @FunctionalInterface
  interface Reader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** Uses a prepared statement. */
  @FunctionalInterface
  interface Use<T> {
    T on(PreparedStatement statement) throws SQLException;
  }

  /** Sets the parameters for one item of a batch. */
  @FunctionalInterface
  interface Parameters<T> {
    @Nullable Object[] of(T item);
  }

  final Connection connection() {
    return connection;
  }

  final Dialect dialect() {
    return templates.dialect();
  }

  final Templates templates() {
    return templates;
  }

  /** How long the provider lets a statement run, or 0 on a connection that is not its own. */
  long timeoutNanos() {
    return 0;
  }

  /** Prepares a finished statement, uses it and releases it. */
  <T> T prepared(String text, Use<T> use) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(text)) {
      return use.on(statement);
    }
  }

  final <T> T run(String template, Use<T> use) throws SQLException {
    return prepared(templates.expand(template), use);
  }

  final <T> List<T> list(String template, Reader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    return query(dialect().fit(templates.expand(template), parameters), reader, parameters);
  }

  /** Runs a finished statement. */
  final <T> List<T> query(String text, Reader<T> reader, @Nullable Object[] parameters)
      throws SQLException {
    return prepared(
        text,
        statement -> {
          bind(statement, parameters);
          statement.execute();
          skipToResult(statement);
          List<T> items = new ArrayList<>();
          try (ResultSet rows = statement.getResultSet()) {
            while (rows.next()) {
              items.add(reader.read(rows));
            }
          }
          return items;
        });
  }

  final <T> @Nullable T first(String template, Reader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    List<T> items = list(template, reader, parameters);
    return items.isEmpty() ? null : items.get(0);
  }

  /** The first column of the first row, or {@code otherwise} when there is none or it is NULL. */
  final long number(String template, long otherwise, @Nullable Object... parameters)
      throws SQLException {
    Long value = first(template, row -> number(row, 1, otherwise), parameters);
    return value == null ? otherwise : value;
  }

  static long number(ResultSet row, int column, long otherwise) throws SQLException {
    long value = row.getLong(column);
    return row.wasNull() ? otherwise : value;
  }

  final int update(String template, @Nullable Object... parameters) throws SQLException {
    try {
      return prepared(
          dialect().fit(templates.expand(template), parameters),
          statement -> {
            bind(statement, parameters);
            return executeUpdate(statement);
          });
    } catch (SQLException e) {
      throwUnlessSkipped(template, e);
      return 0;
    }
  }

  /** Drivers differ in the counts they report for a batch, so none is returned. */
  final <T> void batch(String template, Collection<T> items, Parameters<T> parameters)
      throws SQLException {
    if (items.size() == 1) {
      update(template, parameters.of(items.iterator().next()));
    } else if (!items.isEmpty()) {
      run(
          template,
          statement -> {
            for (T item : items) {
              bind(statement, parameters.of(item));
              statement.addBatch();
            }
            try {
              statement.executeBatch();
            } catch (SQLException e) {
              throwUnlessSkipped(template, e);
            }
            return 0;
          });
    }
  }

  /** H2 has no clause that skips a duplicate key. It fails that one row, and carries on. */
  private static void throwUnlessSkipped(String template, SQLException failure)
      throws SQLException {
    for (SQLException e = failure; e != null; e = e.getNextException()) {
      if (!template.contains("{ifAbsent}") || !"23505".equals(e.getSQLState())) {
        throw failure;
      }
    }
  }

  int executeUpdate(PreparedStatement statement) throws SQLException {
    return statement.executeUpdate();
  }

  /** Moves past the results of what {@link #prepared} put before the statement. */
  void skipToResult(PreparedStatement statement) throws SQLException {}

  /** A {@link RowSet} stands for {@code {rows}} and a {@link KeySet} for {@code {keys}}. */
  final void bind(PreparedStatement statement, @Nullable Object[] parameters) throws SQLException {
    int index = 1;
    for (Object parameter : parameters) {
      if (parameter instanceof Long number) {
        statement.setLong(index++, number);
      } else if (parameter instanceof byte[] bytes) {
        statement.setBytes(index++, bytes);
      } else if (parameter instanceof RowSet rows) {
        index = dialect().bindRows(statement, index, rows.rows());
      } else if (parameter instanceof KeySet keys) {
        dialect().bindKeys(statement, index++, keys.keys());
      } else if (parameter instanceof Absent absent) {
        statement.setNull(index++, absent.type);
      } else {
        statement.setObject(index++, parameter);
      }
    }
    bound++;
  }

  /** Changes whenever a statement has got all its parameters, and so may have run. */
  public final int statementsBound() {
    return bound;
  }

  /** NULL for 0, which no key or time is. */
  static Object orNull(long value) {
    return value == 0 ? Absent.NUMBER : value;
  }

  static Object orNull(@Nullable String text) {
    return text == null ? Absent.TEXT : text;
  }

  /** Free text is stored as UTF-8 bytes: databases refuse some characters. */
  static Object utf8(@Nullable String text) {
    return text == null ? Absent.BYTES : text.getBytes(StandardCharsets.UTF_8);
  }

  static @Nullable String utf8(ResultSet row, int column) throws SQLException {
    byte[] bytes = row.getBytes(column);
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }

  /**
   * Cuts a list of any length into parts that fit one statement. H2's arrays and the parameters of
   * MariaDB and MySQL end near 65,536.
   */
  public static <T> List<List<T>> parts(List<T> items) {
    List<List<T>> parts = new ArrayList<>(1);
    for (int from = 0; from < items.size(); from += MAX_KEYS) {
      parts.add(items.subList(from, Math.min(from + MAX_KEYS, items.size())));
    }
    return parts;
  }

  record RowSet(List<? extends RowKey> rows) {}

  @SuppressWarnings("ArrayRecordComponent")
  record KeySet(long[] keys) {

    static KeySet of(Collection<Long> keys) {
      return new KeySet(keys.stream().mapToLong(Long::longValue).toArray());
    }

    static KeySet ids(List<? extends RowKey> rows) {
      long[] ids = new long[rows.size()];
      Arrays.setAll(ids, i -> rows.get(i).id());
      return new KeySet(ids);
    }
  }

  /** A NULL with a type: a parameter that changes type makes PostgreSQL's driver prepare again. */
  private enum Absent {
    NUMBER(Types.BIGINT),
    TEXT(Types.VARCHAR),
    BYTES(Types.VARBINARY);

    private final int type;

    Absent(int type) {
      this.type = type;
    }
  }
}
