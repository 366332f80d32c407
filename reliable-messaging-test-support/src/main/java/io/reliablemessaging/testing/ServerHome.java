package io.reliablemessaging.testing;

import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;

/** The directory, port, user and log of a server that is started from local programs. */
final class ServerHome {

  static final String LOOPBACK = "127.0.0.1";

  private static final boolean ROOT = "root".equals(System.getProperty("user.name"));

  private final Path directory;
  private final Map<String, String> environment;
  private final int port = Ports.free();

  ServerHome(String name, Map<String, String> environment) {
    this.directory = Scratch.directory(name);
    this.environment = environment;
    if (ROOT) {
      var users = directory.getFileSystem().getUserPrincipalLookupService();
      Unchecked.call(() -> Files.setOwner(directory, users.lookupPrincipalByName("nobody")));
    }
  }

  int port() {
    return port;
  }

  Path resolve(String name) {
    return directory.resolve(name);
  }

  Path write(String name, String content) {
    return Unchecked.call(() -> Files.writeString(resolve(name), content));
  }

  String log() {
    return Unchecked.call(() -> Files.readString(resolve("log")));
  }

  /** Runs a set-up program to its end. */
  void run(String... command) {
    if (Processes.awaitExit(Unchecked.call(builder(List.of(command))::start)) != 0) {
      throw new IllegalStateException(command[0] + " failed:\n" + log());
    }
  }

  /** Starts the server and waits until the probe stops throwing. */
  Process serve(List<String> command, String stopSignal, Runnable probe) {
    // A preloaded library must not start up as root, so the variables are set after setpriv.
    List<String> line = new ArrayList<>(List.of("env"));
    environment.forEach((name, value) -> line.add(name + "=" + value));
    line.addAll(command);
    Process server = Processes.startTethered(builder(line), stopSignal);
    try {
      Awaitility.await(command.get(0))
          .dontCatchUncaughtExceptions()
          .atMost(Duration.ofMinutes(2))
          .pollInterval(Duration.ofMillis(50))
          .ignoreExceptions()
          .failFast(() -> !server.isAlive())
          .untilAsserted(probe::run);
    } catch (RuntimeException e) {
      throw new IllegalStateException(command.get(0) + " did not start:\n" + log(), e);
    }
    return server;
  }

  private ProcessBuilder builder(List<String> command) {
    List<String> line = new ArrayList<>();
    if (ROOT) {
      // These servers refuse to run as root. Unlike su, setpriv leaves no process in between.
      line.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
    }
    line.addAll(command);
    return new ProcessBuilder(line)
        .directory(directory.toFile())
        .redirectErrorStream(true)
        .redirectOutput(Redirect.appendTo(resolve("log").toFile()));
  }
}
