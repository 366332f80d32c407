package io.reliablemessaging.testing;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A MariaDB server of the test's own. With the property {@code mysql} it is MySQL, reached through
 * MySQL's driver. That names a directory with the program {@code mysqld} and an initialized {@code
 * data} directory to copy, as {@code .ci/servers} makes it.
 */
public final class MariaDbServer extends LocalServer {

  private static final @Nullable String MYSQL = System.getProperty("mysql");

  private MariaDbServer(
      ServerHome home, Login login, List<String> command, Map<String, String> settings) {
    super(home, login, command, settings, "KILL");
  }

  /** Whether MySQL stands in for MariaDB in this run. */
  public static boolean isMySql() {
    return MYSQL != null;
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
    if (isMySql()) {
      home.run("cp", "-R", mariadbd.resolveSibling("data").toString(), ".");
    } else {
      home.run(
          "mariadb-install-db",
          "--no-defaults",
          data,
          "--skip-test-db",
          "--skip-name-resolve",
          "--debug-no-sync");
    }
    String account =
        """
        CREATE USER IF NOT EXISTS '%1$s'@'%%' IDENTIFIED BY '%2$s';
        GRANT ALL ON *.* TO '%1$s'@'%%' WITH GRANT OPTION;
        """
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
    return MYSQL != null ? Optional.of(Path.of(MYSQL, "mysqld")) : Processes.find("mariadbd");
  }
}
