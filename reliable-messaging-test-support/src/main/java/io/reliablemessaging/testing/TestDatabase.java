package io.reliablemessaging.testing;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An empty database for one test. Closing it closes its pools; its files go when the JVM ends. */
public final class TestDatabase implements AutoCloseable {

  private final TestStore store;
  private final @Nullable Login login;
  private final String name;
  private final Path directory = Scratch.directory("store").resolve("data");
  private final List<HikariDataSource> pools = new ArrayList<>();
  private @Nullable HikariDataSource defaultPool;

  private TestDatabase(TestStore store, @Nullable Login login, String name) {
    this.store = store;
    this.login = login;
    this.name = name;
  }

  /** Creates a database on a server that this JVM shares, or in a temporary directory. */
  public static TestDatabase create(TestStore store) {
    return switch (store) {
      case EMBEDDED, H2 -> new TestDatabase(store, null, "test");
      case POSTGRESQL, MARIADB -> SharedServers.get(store).createDatabase();
    };
  }

  static TestDatabase onServer(Login login, String name) {
    return new TestDatabase(login.store(), login, name);
  }

  public TestStore store() {
    return store;
  }

  /** A path for {@code rm.store.directory}; the directory does not exist yet. */
  public Path directory() {
    return directory;
  }

  public String url() {
    return store == TestStore.H2 ? "jdbc:h2:file:" + directory.resolve(name) : login().url(name);
  }

  public String username() {
    return store == TestStore.H2 ? "sa" : login().username();
  }

  public String password() {
    return store == TestStore.H2 ? "secret" : login().password();
  }

  /** The same pool on every call. */
  public synchronized HikariDataSource dataSource() {
    if (defaultPool == null) {
      defaultPool = dataSource(config -> {});
    }
    return defaultPool;
  }

  /** A new pool on every call. */
  public synchronized HikariDataSource dataSource(Consumer<HikariConfig> customizer) {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(url());
    config.setUsername(username());
    config.setPassword(password());
    config.setMinimumIdle(0);
    customizer.accept(config);
    HikariDataSource pool = new HikariDataSource(config);
    pools.add(pool);
    return pool;
  }

  /** What to give the provider: {@link #dataSource()}, or null for the embedded store. */
  public @Nullable HikariDataSource storeDataSource() {
    return store == TestStore.EMBEDDED ? null : dataSource();
  }

  /** The {@code key=value} pairs that point a Spring Boot application at this database. */
  public String[] springProperties() {
    String storeDirectory = "rm.store.directory=" + directory;
    if (store == TestStore.EMBEDDED) {
      return new String[] {storeDirectory, "rm.store.type=embedded"};
    }
    return new String[] {
      storeDirectory,
      "spring.datasource.url=" + url(),
      "spring.datasource.username=" + username(),
      "spring.datasource.password=" + password()
    };
  }

  /** Runs a script in psql or in MariaDB's client, and throws at its first error. */
  public void runInClient(String script) {
    Login at = login();
    boolean psql = store == TestStore.POSTGRESQL;
    Path program = Prerequisite.program(psql ? "psql" : "mariadb");
    List<String> command = new ArrayList<>(List.of(program.toString()));
    command.addAll(
        psql ? List.of("-X", "-vON_ERROR_STOP=1", "-U") : List.of("--no-defaults", "-u"));
    command.add(at.username());
    command.addAll(List.of("--host=" + at.host(), "--port=" + at.port(), name));
    Path files = Scratch.directory("client");
    Path input = Unchecked.call(() -> Files.writeString(files.resolve("input"), script));
    Path output = files.resolve("output");
    var builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.redirectInput(input.toFile()).redirectOutput(output.toFile());
    builder.environment().putAll(Map.of("PGPASSWORD", at.password(), "MYSQL_PWD", at.password()));
    if (Processes.awaitExit(Processes.startTethered(builder, "KILL")) != 0) {
      throw new IllegalStateException(Unchecked.call(() -> Files.readString(output)));
    }
  }

  /** The same database, reached through a {@link TcpProxy} or {@link PgBouncer} on this port. */
  public TestDatabase through(int port) {
    return onServer(login().atLocalPort(port), name);
  }

  @Override
  public synchronized void close() {
    pools.forEach(HikariDataSource::close);
  }

  @Override
  public String toString() {
    return store.toString();
  }

  Login login() {
    if (login == null) {
      throw new IllegalStateException(store + " has no database server");
    }
    return login;
  }
}
