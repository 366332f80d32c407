package io.reliablemessaging.testing;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.JdbcDatabaseContainer;
import org.testcontainers.mariadb.MariaDBContainer;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** One server of each kind for the whole JVM: from local programs, or else in a container. */
final class SharedServers {

  private static final Map<TestStore, Login> RUNNING = new ConcurrentHashMap<>();

  private SharedServers() {}

  static Login get(TestStore store) {
    return RUNNING.computeIfAbsent(store, SharedServers::start);
  }

  private static Login start(TestStore store) {
    boolean postgres = store == TestStore.POSTGRESQL;
    if ((postgres ? PostgresServer.initdb() : MariaDbServer.mariadbd()).isPresent()) {
      return LocalServer.start(store).login();
    }
    if (!DockerClientFactory.instance().isDockerAvailable()) {
      throw Prerequisite.missing(store + " installed on this machine, or a Docker engine");
    }
    JdbcDatabaseContainer<?> container =
        postgres
            // The container's own command turns fsync off.
            ? new PostgreSQLContainer("postgres:17")
                .withCommand("postgres", "--max_connections=200")
            : new MariaDBContainer("mariadb:11.4").withUsername("root");
    container.start();
    return new Login(
        store,
        container.getHost(),
        container.getFirstMappedPort(),
        container.getUsername(),
        container.getPassword());
  }
}
