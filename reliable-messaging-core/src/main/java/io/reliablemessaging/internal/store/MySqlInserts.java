package io.reliablemessaging.internal.store;

import java.sql.ResultSet;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.ColumnMapRowMapper;

/** Inserts messages many to a statement, and keeps each statement below the server's limit. */
final class MySqlInserts {

  private static final int MAX_ROWS = 1000;

  /** The most that a statement's own text takes, and the numbers of one row. */
  private static final int STATEMENT_BYTES = 1024;

  private static final int ROW_BYTES = 320;

  private static final String FURTHER_ROW = ",(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";

  /** On MariaDB, drawn ids are multiples of this. Those between are for the messages of bundles. */
  private static final int ID_STEP = 128;

  private static final String STEPPING =
      "SET STATEMENT auto_increment_increment = %1$d, auto_increment_offset = %1$d"
          .formatted(ID_STEP);

  private static final String INSERT_UNBUNDLED =
      "INSERT INTO rm_message (id, size, data, %s) VALUES (?, ?, ?%s)"
          .formatted(
              Bundles.SHARED_COLUMNS, ", ?".repeat(Bundles.SHARED_COLUMNS.split(",").length));

  private final MySqlServer server;

  MySqlInserts(MySqlServer server) {
    this.server = server;
  }

  /** Is atomic with or without a transaction around it. */
  @Nullable RowKey[] insert(Sql sql, Inserts.Batch batch) throws SQLException {
    List<Integer> ends = statementEnds(batch.rows());
    long[] owners = Inserts.owners(sql, batch);
    boolean ownTransaction = ends.size() > 1 && sql.connection().getAutoCommit();
    if (ownTransaction) {
      // The pool rolls back after a failure, and restores auto-commit.
      sql.connection().setAutoCommit(false);
    }
    @Nullable RowKey[] keys = new RowKey[owners.length];
    int from = 0;
    for (int to : ends) {
      List<@Nullable Object> values = new ArrayList<>();
      boolean claims = false;
      for (int i = from; i < to; i++) {
        Collections.addAll(values, Inserts.values(batch.rows().get(i), owners[i], batch.now()));
        claims |= owners[i] != 0;
      }
      long[] ids = execute(sql, values.toArray(), to - from, claims);
      for (int i = from; i < to; i++) {
        keys[i] = owners[i] == 0 ? null : new RowKey.Bare(ids[i - from], null);
      }
      from = to;
    }
    if (ownTransaction) {
      sql.connection().commit();
    }
    return keys;
  }

  /** Refuses a message that cannot be sent: the server would answer by closing the connection. */
  private List<Integer> statementEnds(List<NewRow> rows) throws SQLException {
    List<Integer> ends = new ArrayList<>(1);
    long room = server.maxPacket() - STATEMENT_BYTES;
    long used = 0;
    int count = 0;
    for (int i = 0; i < rows.size(); i++) {
      byte[] data = rows.get(i).data();
      long length = ROW_BYTES + server.lengthInStatement(data);
      if (length > room) {
        throw new SQLDataException(
            "A message of %d bytes needs a statement of %d bytes, and the database's max_allowed_packet is %d. Raise it and restart the application, or send a reference to the data."
                .formatted(data.length, length + STATEMENT_BYTES, server.maxPacket()));
      }
      if (used + length > room || count == MAX_ROWS) {
        ends.add(i);
        used = 0;
        count = 0;
      }
      used += length;
      count++;
    }
    if (count > 0) {
      ends.add(rows.size());
    }
    return ends;
  }

  /** Returns the new ids in the order of the rows, if they are wanted. */
  private long[] execute(Sql sql, @Nullable Object[] values, int rows, boolean wantsIds)
      throws SQLException {
    boolean returning = wantsIds && server.isMariaDb();
    String text =
        mark(sql)
            + settings(sql)
            + sql.templates().expand(Inserts.INSERT)
            + FURTHER_ROW.repeat(rows - 1)
            + (returning ? " RETURNING id" : "");
    long[] ids = new long[rows];
    sql.prepared(
        text,
        statement -> {
          sql.bind(statement, values);
          if (statement.execute()) {
            try (ResultSet inserted = statement.getResultSet()) {
              for (int i = 0; inserted.next(); i++) {
                ids[i] = inserted.getLong(1);
              }
            }
          }
          return 0;
        });
    if (wantsIds && !returning) {
      readLastIds(sql, ids);
    }
    return ids;
  }

  /** Starts each INSERT that draws ids, since the list of processes shows only 100 characters. */
  static String mark(Sql sql) {
    return "/* " + sql.templates().expand("rm_message").hashCode() + " */ ";
  }

  /** Only the innermost SET STATEMENT counts, so this repeats the driver's time-out. */
  private String settings(Sql sql) {
    if (!server.isMariaDb()) {
      return "";
    }
    return sql.timeoutNanos() == 0
        ? STEPPING + " FOR "
        : STEPPING + ", max_statement_time = " + MySqlDialect.seconds(sql.timeoutNanos()) + " FOR ";
  }

  /** An INSERT with a SELECT would take the table's AUTO-INC lock, which senders wait for. */
  static void insertUnbundled(Sql sql, RowKey bundle, List<Row> messages) throws SQLException {
    Collection<@Nullable Object> shared =
        sql.list(
                "SELECT " + Bundles.SHARED_COLUMNS + " FROM rm_message WHERE {rows}",
                row -> new ColumnMapRowMapper().mapRow(row, 0).values(),
                new Sql.RowSet(List.of(bundle)))
            .get(0);
    sql.batch(
        INSERT_UNBUNDLED,
        messages,
        one ->
            Stream.concat(Stream.of(one.id(), one.size(), one.data()), shared.stream()).toArray());
  }

  /** A statement that lists its rows draws their ids in one run. */
  private static void readLastIds(Sql sql, long[] ids) throws SQLException {
    try {
      sql.list(
          "SELECT last_insert_id(), @@auto_increment_increment",
          run -> {
            for (int i = 0; i < ids.length; i++) {
              ids[i] = run.getLong(1) + i * run.getLong(2);
            }
            return 0;
          });
    } catch (SQLException e) {
      // The INSERT may have committed by itself, so it must not be repeated.
      throw new SQLRecoverableException("The new ids could not be read: " + e.getMessage(), e);
    }
  }
}
