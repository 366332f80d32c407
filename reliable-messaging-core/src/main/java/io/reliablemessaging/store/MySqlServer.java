package io.reliablemessaging.store;

import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * What a MariaDB or MySQL server and its driver are like. Either driver can reach either server.
 *
 * @param maxPacket the longest statement, in bytes
 * @param sendsHex whether the driver may spell each byte of a parameter as two
 */
record MySqlServer(boolean isMariaDb, int major, int minor, long maxPacket, boolean sendsHex) {

  private static final Log log = LogFactory.getLog(MySqlServer.class);

  static MySqlServer of(DatabaseMetaData product) throws SQLException {
    try (Statement statement = product.getConnection().createStatement();
        ResultSet row =
            statement.executeQuery(
                "SELECT version(), @@max_allowed_packet, @@innodb_flush_log_at_trx_commit")) {
      row.next();
      if (row.getInt(3) == 0 || row.getInt(3) == 2) {
        log.warn(
            "The database does not sync its commits, so a crash of its machine can lose messages."
                + " Set innodb_flush_log_at_trx_commit=1.");
      }
      String version = row.getString(1);
      String[] numbers = version.split("\\D", 3);
      return new MySqlServer(
          version.contains("MariaDB"),
          Integer.parseInt(numbers[0]),
          Integer.parseInt(numbers[1]),
          row.getLong(2),
          !product.getDriverName().startsWith("MariaDB"));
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
