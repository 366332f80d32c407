package io.reliablemessaging.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A fault that does not happen would make every recovery test pass. */
class FaultToolsTest {

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB"})
  void serverHangsWhenFrozenAndKeepsCommitsThroughACrash(TestStore store) throws SQLException {
    try (LocalServer server = LocalServer.start(store);
        TestDatabase database = server.createDatabase();
        Connection connection = connect(database)) {
      connection.createStatement().execute("CREATE TABLE kept AS SELECT 1 AS id");
      server.freeze();
      assertThat(connection.isValid(1)).isFalse();

      server.stopImmediately();
      assertThatThrownBy(() -> connect(database)).isInstanceOf(SQLException.class);

      server.restart();
      try (Connection after = connect(database)) {
        assertThat(after.createStatement().executeQuery("SELECT id FROM kept").next()).isTrue();
      }
    }
  }

  @Test
  void proxyCutsAndFreezesConnectionsThroughPgBouncer() throws SQLException {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        PgBouncer bouncer = PgBouncer.inFrontOf(database);
        TcpProxy proxy = TcpProxy.to(bouncer.port())) {
      try (Connection connection = connect(database.through(proxy.port()))) {
        proxy.cut();
        assertThat(connection.isValid(30)).isFalse();
      }
      try (Connection connection = connect(database.through(proxy.port()))) {
        assertThat(connection.isValid(30)).isTrue();
        proxy.freeze();
        assertThat(connection.isValid(1)).isFalse();
      }
    }
  }

  @Test
  void serverStopsWhenItsJvmIsKilled() {
    PostgresServer.initdb().orElseThrow(() -> Prerequisite.missing("a local PostgreSQL"));
    try (ChildJvm owner = ChildJvm.start(ServerOwner.class)) {
      int port = Integer.parseInt(owner.awaitLine("port=").substring("port=".length()));

      owner.kill();

      await()
          .untilAsserted(
              () ->
                  assertThatThrownBy(() -> new Socket(ServerHome.LOOPBACK, port).close())
                      .isInstanceOf(ConnectException.class));
    }
  }

  private static Connection connect(TestDatabase database) throws SQLException {
    return DriverManager.getConnection(database.url(), database.username(), database.password());
  }

  static final class ServerOwner {
    public static void main(String[] arguments) throws IOException {
      System.out.println("port=" + PostgresServer.start().port());
      System.in.read();
    }
  }
}
