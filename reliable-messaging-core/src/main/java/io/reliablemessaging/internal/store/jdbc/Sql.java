package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.StoreException;
import java.nio.charset.StandardCharsets;
import java.sql.JDBCType;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.PreparedStatementCallback;
import org.springframework.jdbc.core.namedparam.MapSqlParameterSource;
import org.springframework.util.Assert;

/**
 * Runs {@link Statements} by name, on a connection that one piece of work has. A failure is a
 * {@link Failure}, which whoever lent the connection turns into a {@link StoreException}.
 */
public record Sql(Link link, Statements statements) {

  /** Reads one row of a result. */
  @FunctionalInterface
  public interface Reader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** An {@link SQLException} on its way through code that knows no JDBC. */
  public static final class Failure extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public final SQLException cause;

    public Failure(SQLException cause) {
      super(cause);
      this.cause = cause;
    }

    /** For a handler that catches both. */
    public static SQLException causeOf(Exception e) {
      return e instanceof Failure failure ? failure.cause : (SQLException) e;
    }
  }

  public <T extends @Nullable Object> T call(ConnectionCallback<T> call) {
    try {
      return call.doInConnection(link.connection());
    } catch (SQLException e) {
      throw new Failure(e);
    }
  }

  /** Runs a command that cannot take parameters, and returns its first column. */
  public List<String> command(String text) {
    return list(new Bound(text, List.of()), row -> row.getString(1));
  }

  /** The same transaction, with the tables of another system in the same schema, or of this one. */
  public Sql inSystem(@Nullable String system) {
    return system == null ? this : new Sql(link, statements.of(system));
  }

  public JdbcRows rows() {
    return dialect().rows(this);
  }

  public Dialect dialect() {
    return statements.dialect();
  }

  public <T> List<T> list(String name, Reader<T> reader, @Nullable Object... arguments) {
    return list(bound(name, arguments), reader);
  }

  /** Empty for a statement that gives no result. */
  public <T> List<T> list(Bound bound, Reader<T> reader) {
    return execute(
        bound,
        statement -> {
          List<T> items = new ArrayList<>();
          try (ResultSet rows = statement.getResultSet()) {
            while (rows != null && rows.next()) {
              items.add(reader.read(rows));
            }
          }
          return items;
        });
  }

  public <T> @Nullable T first(String name, Reader<T> reader, @Nullable Object... arguments) {
    List<T> items = list(name, reader, arguments);
    return items.isEmpty() ? null : items.get(0);
  }

  /** The last column of each row. */
  public List<String> strings(String name, @Nullable Object... arguments) {
    return list(name, row -> row.getString(row.getMetaData().getColumnCount()), arguments);
  }

  <K, V> Map<K, V> map(String name, Reader<K> key, Reader<V> value, @Nullable Object... arguments) {
    Map<K, V> map = new HashMap<>();
    list(name, row -> map.put(key.read(row), value.read(row)) == null, arguments);
    return map;
  }

  public List<Long> numbers(String name, @Nullable Object... arguments) {
    return list(name, row -> row.getLong(1), arguments);
  }

  /** The first column of the first row, or {@code otherwise} when there is none or it is NULL. */
  public long number(String name, long otherwise, @Nullable Object... arguments) {
    Long value = first(name, row -> number(row, 1, otherwise), arguments);
    return value == null ? otherwise : value;
  }

  static long number(ResultSet row, int column, long otherwise) throws SQLException {
    long value = row.getLong(column);
    return row.wasNull() ? otherwise : value;
  }

  public int update(String name, @Nullable Object... arguments) {
    return update(bound(name, arguments));
  }

  public int update(Bound bound) {
    return execute(bound, Statement::getUpdateCount);
  }

  /** Returns false for a duplicate key, after which the transaction must not go on. */
  boolean insertIfAbsent(String name, @Nullable Object... arguments) {
    try {
      return update(name, arguments) == 1;
    } catch (Failure e) {
      if (dialect().isDuplicateKey(e.cause)) {
        return false;
      }
      throw e;
    }
  }

  /** Drivers differ in the counts they report for a batch, so none is returned. */
  public <T> void batch(
      String name, Collection<T> items, Function<T, @Nullable Object[]> arguments) {
    if (items.size() == 1) {
      update(name, arguments.apply(items.iterator().next()));
    } else if (!items.isEmpty()) {
      prepared(
          statements.get(name).text(),
          statement -> {
            for (T item : items) {
              bind(statement, bound(name, arguments.apply(item)).values);
              statement.addBatch();
            }
            return statement.executeBatch();
          });
    }
  }

  /** A statement's text, and a value for each of its question marks. */
  public record Bound(String text, List<@Nullable Object> values) {}

  /** A list stands for its elements, and an array of objects within it for a tuple. */
  public Bound bound(String name, @Nullable Object... arguments) {
    Statements.Named named = statements.get(name);
    Assert.isTrue(arguments.length == named.arguments().size(), name);
    List<@Nullable Object> values = new ArrayList<>(named.slots().length);
    MapSqlParameterSource lists = null;
    for (int slot : named.slots()) {
      Object value =
          arguments[slot] instanceof long[] numbers ? dialect().array(numbers) : arguments[slot];
      if (value instanceof List<?> list) {
        lists = lists == null ? new MapSqlParameterSource() : lists;
        lists.addValue(named.arguments().get(slot), list);
        list.forEach(
            item ->
                Collections.addAll(
                    values, item instanceof Object[] tuple ? tuple : new Object[] {item}));
      } else {
        values.add(value);
      }
    }
    return new Bound(lists == null ? named.text() : statements.text(named.parsed(), lists), values);
  }

  private <T> T execute(Bound bound, PreparedStatementCallback<T> result) {
    return prepared(
        bound.text,
        statement -> {
          bind(statement, bound.values);
          link.execute(statement);
          return result.doInPreparedStatement(statement);
        });
  }

  private <T> T prepared(String text, PreparedStatementCallback<T> use) {
    return call(connection -> link.prepared(text, use));
  }

  private void bind(PreparedStatement statement, List<@Nullable Object> values)
      throws SQLException {
    int index = 0;
    for (Object value : values) {
      index++;
      if (value instanceof Long number) {
        statement.setLong(index, number);
      } else if (value instanceof byte[] bytes) {
        statement.setBytes(index, bytes);

      } else if (value instanceof JDBCType absent) {
        statement.setNull(index, absent.getVendorTypeNumber());
      } else {
        statement.setObject(index, value);
      }
    }
    link.onBound.run();
  }

  /**
   * NULL for 0, which no key or time is. A NULL has a type, since a parameter that changes its type
   * can make a driver prepare again.
   */
  public static Object orNull(long value) {
    return value == 0 ? JDBCType.BIGINT : value;
  }

  static Object orNull(@Nullable String text) {
    return text == null ? JDBCType.VARCHAR : text;
  }

  /** Free text is stored as UTF-8 bytes: databases refuse some characters. */
  static Object utf8(@Nullable String text) {
    return text == null ? JDBCType.VARBINARY : text.getBytes(StandardCharsets.UTF_8);
  }

  static @Nullable String utf8(ResultSet row, int column) throws SQLException {
    byte[] bytes = row.getBytes(column);
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }

  /** Cuts a list of any length into parts that fit one statement. */
  public <T> List<List<T>> parts(List<T> items) {
    int size = dialect().maxListLength();
    List<List<T>> parts = new ArrayList<>(1);
    for (int from = 0; from < items.size(); from += size) {
      parts.add(items.subList(from, Math.min(from + size, items.size())));
    }
    return parts;
  }
}
