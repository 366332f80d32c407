package io.reliablemessaging.internal.store.mysql;

import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * What a MariaDB or MySQL server and its driver are like. Either driver can reach either server.
 *
 * @param maxPacket the longest statement, in bytes
 * @param sendsHex whether the driver may spell each byte of a parameter as two
 * @param hasSnapshotIsolation whether the server knows {@code innodb_snapshot_isolation}
 */
record MySqlServer(
    boolean isMariaDb,
    int major,
    int minor,
    long maxPacket,
    boolean sendsHex,
    boolean hasSnapshotIsolation) {

  static MySqlServer of(DatabaseMetaData product) throws SQLException {
    try (Statement statement = product.getConnection().createStatement()) {
      boolean hasSnapshotIsolation =
          statement.executeQuery("SHOW VARIABLES LIKE 'innodb_snapshot_isolation'").next();
      ResultSet row = statement.executeQuery("SELECT version(), @@max_allowed_packet");
      row.next();
      String version = row.getString(1);
      String[] numbers = version.split("\\D", 3);
      return new MySqlServer(
          version.contains("MariaDB"),
          Integer.parseInt(numbers[0]),
          Integer.parseInt(numbers[1]),
          row.getLong(2),
          !product.getDriverName().startsWith("MariaDB"),
          hasSnapshotIsolation);
    }
  }

  boolean skipsLockedRows() {
    return isMariaDb ? major > 10 || (major == 10 && minor >= 6) : major >= 8;
  }

  /** The most that these bytes take up in a statement. */
  long lengthInStatement(byte[] data) {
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
