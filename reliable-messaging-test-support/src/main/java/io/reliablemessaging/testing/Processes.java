package io.reliablemessaging.testing;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Starts and signals processes that must not outlive this JVM. */
final class Processes {

  private Processes() {}

  /** Starts a process that gets the signal when this JVM ends, however it ends. */
  static Process startTethered(ProcessBuilder builder, String signal) {
    Process process = Unchecked.call(builder::start);
    OutputStream tether =
        afterThisJvm("kill -CONT $1; kill -$2 $1", Long.toString(process.pid()), signal);
    // Once the process is gone its id may be given to another, so call the signal off.
    process.onExit().thenRun(() -> Unchecked.call(() -> callOff(tether)));
    return process;
  }

  /**
   * Leaves a shell waiting on a pipe from this JVM. The kernel closes the pipe even after {@code
   * kill -9}, and the shell then runs the script, unless it has been sent a line.
   */
  static OutputStream afterThisJvm(String script, String... arguments) {
    List<String> command = new ArrayList<>();
    command.addAll(List.of("sh", "-c", "trap '' HUP INT TERM; read line && exit; " + script, "sh"));
    command.addAll(List.of(arguments));
    return startSilently(command).getOutputStream();
  }

  private static boolean callOff(OutputStream tether) throws Exception {
    try (tether) {
      tether.write('\n');
    }
    return true;
  }

  /** Signals the process, and then its children, of which a stopped parent can start no more. */
  static void signalTree(Process process, String signal) {
    signal(Stream.of(process.toHandle()), signal);
    signal(process.descendants(), signal);
  }

  static void signal(Stream<ProcessHandle> processes, String signal) {
    List<String> ids =
        processes.filter(ProcessHandle::isAlive).map(each -> Long.toString(each.pid())).toList();
    if (!ids.isEmpty()) {
      awaitExit(
          startSilently(List.of("sh", "-c", "kill -" + signal + " " + String.join(" ", ids))));
    }
    if (signal.equals("STOP")) {
      // A process with several threads goes on working until one of them has taken the signal.
      await()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(2))
          .atMost(Duration.ofMinutes(2))
          .until(() -> ids.stream().noneMatch(Processes::runs));
    }
  }

  /** False for a process that is stopped or gone, and where there is no {@code /proc} to ask. */
  private static boolean runs(String id) {
    try {
      String stat = Files.readString(Path.of("/proc", id, "stat"));
      return "RSD".indexOf(stat.charAt(stat.lastIndexOf(')') + 2)) >= 0;
    } catch (IOException e) {
      return false;
    }
  }

  static int awaitExit(Process process) {
    if (!Unchecked.call(() -> process.waitFor(2, TimeUnit.MINUTES))) {
      throw new IllegalStateException("Still running after two minutes: " + process.info());
    }
    return process.exitValue();
  }

  /** Looks on the PATH, and where Debian keeps servers that are not on a user's PATH. */
  static Optional<Path> find(String program) {
    return Stream.concat(
            Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator)),
            Stream.of("/usr/sbin"))
        .map(directory -> Path.of(directory, program))
        .filter(Files::isExecutable)
        .findFirst();
  }

  private static Process startSilently(List<String> command) {
    return Unchecked.call(
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(Redirect.DISCARD)
            ::start);
  }
}
