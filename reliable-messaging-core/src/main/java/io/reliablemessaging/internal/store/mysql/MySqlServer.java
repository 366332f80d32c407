package io.reliablemessaging.internal.store.mysql;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.store.jdbc.Sql;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a MariaDB or MySQL server and its driver are like. Either driver can reach either server.
 *
 * @param maxPacket the longest statement, in bytes
 * @param sendsHex whether the driver may spell each byte of a parameter as two
 * @param hasSnapshotIsolation whether the server knows {@code innodb_snapshot_isolation}
 * @param hasBinaryLog whether every change of a row is logged with all its columns
 * @param timeoutEndsTransaction whether a wait for a lock that times out rolls everything back
 */
record MySqlServer(
    boolean isMariaDb,
    String database,
    long maxPacket,
    boolean sendsHex,
    boolean hasSnapshotIsolation,
    boolean hasBinaryLog,
    boolean timeoutEndsTransaction) {

  /** The most that a statement's own text takes, and the numbers of one row. */
  private static final int STATEMENT_BYTES = 1024;

  private static final int ROW_BYTES = 420;

  /** Null for another server, and for one that is too old to skip locked rows. */
  static @Nullable MySqlServer of(DatabaseMetaData product) throws SQLException {
    if (!Set.of("MariaDB", "MySQL").contains(product.getDatabaseProductName())) {
      return null;
    }
    try (Statement statement = product.getConnection().createStatement()) {
      boolean snapshots =
          statement.executeQuery("SHOW VARIABLES LIKE 'innodb_snapshot_isolation'").next();
      ResultSet row =
          statement.executeQuery(
              "SELECT version(), database(), @@max_allowed_packet, @@log_bin, @@innodb_rollback_on_timeout");
      row.next();
      boolean isMariaDb = row.getString(1).contains("MariaDB");
      String[] numbers = row.getString(1).split("\\D", 3);
      int version = 100 * Integer.parseInt(numbers[0]) + Integer.parseInt(numbers[1]);
      if (version < (isMariaDb ? 1006 : 800)) {
        return null;
      }
      if (row.getString(2) == null) {
        throw new ConfigurationException(
            "The JDBC URL names no database to keep the queues in.",
            "Add the database's name to spring.datasource.url.");
      }
      boolean sendsHex = !product.getDriverName().startsWith("MariaDB");
      return new MySqlServer(
          isMariaDb,
          row.getString(2),
          row.getLong(3),
          sendsHex,
          snapshots,
          row.getBoolean(4),
          row.getBoolean(5));
    }
  }

  /** The room that one statement has for rows. */
  long room() {
    return maxPacket - STATEMENT_BYTES;
  }

  /**
   * The most that a row with this data takes up in a statement. Refuses data that cannot be sent,
   * since the server would answer by closing the connection.
   */
  long rowLength(byte[] data) {
    long length = ROW_BYTES + lengthInStatement(data);
    if (length > room()) {
      throw new Sql.Failure(
          new SQLDataException(
              "A message of %d bytes needs a statement of %d bytes, and the database's max_allowed_packet is %d. Raise it and restart the application, or send a reference to the data."
                  .formatted(data.length, length + STATEMENT_BYTES, maxPacket)));
    }
    return length;
  }

  private long lengthInStatement(byte[] data) {
    if (sendsHex || data.length < maxPacket / 16) {
      return 2L * data.length;
    }
    long length = data.length;
    for (byte one : data) {
      if (one == 0 || one == '\'' || one == '"' || one == '\\') {
        length++;
      }
    }
    return length;
  }
}
