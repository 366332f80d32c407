package io.reliablemessaging.testing;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A PostgreSQL server of the test's own. */
public final class PostgresServer extends LocalServer {

  private PostgresServer(
      ServerHome home, Login login, List<String> command, Map<String, String> settings) {
    super(home, login, command, settings, "QUIT");
  }

  public static PostgresServer start() {
    return start(Map.of(), Map.of());
  }

  /** Starts with further {@code postgresql.conf} settings and environment variables. */
  public static PostgresServer start(
      Map<String, String> settings, Map<String, String> environment) {
    Path initdb =
        initdb().orElseThrow(() -> Prerequisite.missing("PostgreSQL installed on this machine"));
    ServerHome home = new ServerHome("postgres", environment);
    Login login = Login.local(TestStore.POSTGRESQL, home.port());
    String data = home.resolve("data").toString();
    home.run(
        initdb.toString(),
        "--pgdata=" + data,
        "--username=" + login.username(),
        "--pwfile=" + home.write("password", login.password()),
        "--auth=password",
        "--encoding=UTF8",
        "--no-locale",
        "--no-sync");
    return serve(home, login, settings);
  }

  /** Starts a copy of this server that follows its write-ahead log until it is promoted. */
  public PostgresServer startStandby() {
    ServerHome home = new ServerHome("standby", Map.of());
    Login primary = login();
    home.run(
        program("pg_basebackup"),
        "--dbname=host=%s port=%d user=%s password=%s"
            .formatted(primary.host(), primary.port(), primary.username(), primary.password()),
        "--pgdata=" + home.resolve("data"),
        "--write-recovery-conf",
        "--checkpoint=fast",
        "--no-sync");
    return serve(home, primary.atLocalPort(home.port()), Map.of());
  }

  private static String program(String name) {
    return Unchecked.call(() -> initdb().orElseThrow().toRealPath())
        .resolveSibling(name)
        .toString();
  }

  private static PostgresServer serve(ServerHome home, Login login, Map<String, String> settings) {
    List<String> command =
        List.of(
            program("postgres"),
            "-D",
            home.resolve("data").toString(),
            "--listen_addresses=" + login.host(),
            "--port=" + login.port(),
            "--unix_socket_directories=",
            "--max_connections=200");
    return new PostgresServer(home, login, command, settings);
  }

  /**
   * The property {@code postgresql} may name an installation. Debian keeps each major version's
   * programs off the PATH; the newest is taken.
   */
  static Optional<Path> initdb() {
    return Optional.ofNullable(System.getProperty("postgresql"))
        .map(home -> Path.of(home, "bin", "initdb"))
        .or(() -> Processes.find("initdb"))
        .or(
            () ->
                Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
                    .flatMap(Stream::of)
                    .map(version -> version.toPath().resolve("bin/initdb"))
                    .filter(Files::isExecutable)
                    .max(Comparator.naturalOrder()));
  }
}
