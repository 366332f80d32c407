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
    List<String> command =
        List.of(
            Unchecked.call(() -> initdb.toRealPath()).resolveSibling("postgres").toString(),
            "-D",
            data,
            "--listen_addresses=" + login.host(),
            "--port=" + login.port(),
            "--unix_socket_directories=",
            "--max_connections=200");
    return new PostgresServer(home, login, command, settings);
  }

  /** Debian keeps each major version's programs off the PATH; the newest is taken. */
  static Optional<Path> initdb() {
    return Processes.find("initdb")
        .or(
            () ->
                Stream.ofNullable(new File("/usr/lib/postgresql").listFiles())
                    .flatMap(Stream::of)
                    .map(version -> version.toPath().resolve("bin/initdb"))
                    .filter(Files::isExecutable)
                    .max(Comparator.naturalOrder()));
  }
}
