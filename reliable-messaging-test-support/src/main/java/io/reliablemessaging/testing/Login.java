package io.reliablemessaging.testing;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.UUID;

/** Where a database server listens, and an account that may do anything on it. */
record Login(TestStore store, String host, int port, String username, String password) {

  static Login local(TestStore store, int port) {
    return new Login(store, ServerHome.LOOPBACK, port, "test", UUID.randomUUID().toString());
  }

  Login atLocalPort(int localPort) {
    return new Login(store, ServerHome.LOOPBACK, localPort, username, password);
  }

  String url(String database) {
    if (store == TestStore.MARIADB && MariaDbServer.isMySql()) {
      // This driver would encrypt, and some tests read what passes through a proxy.
      return "jdbc:mysql://(host=%s,port=%d,sslMode=DISABLED,allowPublicKeyRetrieval=true)/%s"
          .formatted(host, port, database);
    }
    String driver = store == TestStore.POSTGRESQL ? "postgresql" : "mariadb";
    return "jdbc:" + driver + "://" + host + ":" + port + "/" + database;
  }

  void ping() {
    execute("SELECT 1");
  }

  TestDatabase createDatabase() {
    String name = "test_" + UUID.randomUUID().toString().substring(0, 8);
    execute("CREATE DATABASE " + name);
    return TestDatabase.onServer(this, name);
  }

  private void execute(String sql) {
    String url = url(store == TestStore.POSTGRESQL ? "postgres" : "");
    Unchecked.call(
        () -> {
          try (Connection connection = DriverManager.getConnection(url, username, password);
              Statement statement = connection.createStatement()) {
            return statement.execute(sql);
          }
        });
  }
}
