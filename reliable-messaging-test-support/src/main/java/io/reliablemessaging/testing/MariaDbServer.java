package io.reliablemessaging.testing;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A MariaDB server of the test's own. */
public final class MariaDbServer extends LocalServer {

  private MariaDbServer(
      ServerHome home, Login login, List<String> command, Map<String, String> settings) {
    super(home, login, command, settings, "KILL");
  }

  public static MariaDbServer start() {
    return start(Map.of(), Map.of());
  }

  /** Starts with further server options, named without dashes, and environment variables. */
  public static MariaDbServer start(Map<String, String> settings, Map<String, String> environment) {
    Path mariadbd =
        mariadbd().orElseThrow(() -> Prerequisite.missing("MariaDB installed on this machine"));
    ServerHome home = new ServerHome("mariadb", environment);
    Login login = Login.local(TestStore.MARIADB, home.port());
    String data = "--datadir=" + home.resolve("data");
    home.run(
        "mariadb-install-db",
        "--no-defaults",
        data,
        "--skip-test-db",
        "--skip-name-resolve",
        "--debug-no-sync");
    String account =
        "GRANT ALL ON *.* TO '%s'@'%%' IDENTIFIED BY '%s' WITH GRANT OPTION;%n"
            .formatted(login.username(), login.password());
    List<String> command =
        List.of(
            mariadbd.toString(),
            "--no-defaults",
            data,
            "--bind-address=" + login.host(),
            "--port=" + login.port(),
            "--socket=" + home.resolve("socket"),
            "--init-file=" + home.write("account.sql", account),
            "--skip-name-resolve",
            "--character-set-server=utf8mb4",
            "--max-connections=200");
    return new MariaDbServer(home, login, command, settings);
  }

  static Optional<Path> mariadbd() {
    return Processes.find("mariadbd");
  }
}
