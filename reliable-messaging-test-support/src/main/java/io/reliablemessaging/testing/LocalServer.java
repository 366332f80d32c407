package io.reliablemessaging.testing;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A database server of the test's own, started from local programs on a free loopback port. It
 * syncs its commits as a real one does, and stops when this JVM ends.
 */
public abstract sealed class LocalServer implements AutoCloseable
    permits PostgresServer, MariaDbServer {

  private final ServerHome home;
  private final Login login;
  private final List<String> command;
  private final String stopSignal;
  private volatile Process process;

  LocalServer(
      ServerHome home,
      Login login,
      List<String> command,
      Map<String, String> settings,
      String stopSignal) {
    this.home = home;
    this.login = login;
    // Both servers take settings as options, and the last of two wins.
    this.command =
        Stream.concat(command.stream(), settings.entrySet().stream().map(each -> "--" + each))
            .toList();
    this.stopSignal = stopSignal;
    this.process = home.serve(this.command, stopSignal, login::ping);
  }

  public static LocalServer start(TestStore store) {
    return switch (store) {
      case POSTGRESQL -> PostgresServer.start();
      case MARIADB -> MariaDbServer.start();
      case EMBEDDED, H2 -> throw new IllegalArgumentException(store + " has no server");
    };
  }

  public TestDatabase createDatabase() {
    return login.createDatabase();
  }

  public int port() {
    return login.port();
  }

  /** Stops as in a crash: the next start has to recover from the write-ahead log. */
  public void stopImmediately() {
    thaw();
    Processes.signal(Stream.of(process.toHandle()), stopSignal);
    Processes.awaitExit(process);
  }

  /** Stops immediately if running, then starts on the same port and waits until it answers. */
  public void restart() {
    stopImmediately();
    process = home.serve(command, stopSignal, login::ping);
  }

  /** Makes the server hang: connections stay open and get no answer. */
  public void freeze() {
    Processes.signalTree(process, "STOP");
  }

  public void thaw() {
    Processes.signalTree(process, "CONT");
  }

  @Override
  public void close() {
    stopImmediately();
  }

  Login login() {
    return login;
  }
}
