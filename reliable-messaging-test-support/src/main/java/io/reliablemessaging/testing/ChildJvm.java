package io.reliablemessaging.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** A JVM on the test's class path. It is killed when closed, or when this JVM ends. */
public final class ChildJvm implements AutoCloseable {

  private static final List<String> QUICK_START =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m");

  private final Process process;
  private final PrintWriter input;
  private final List<String> lines = Collections.synchronizedList(new ArrayList<>());
  private final CompletableFuture<Void> allRead;

  private ChildJvm(Process process) {
    this.process = process;
    this.input = new PrintWriter(process.outputWriter(UTF_8), true);
    this.allRead =
        CompletableFuture.runAsync(
            () -> process.inputReader(UTF_8).lines().forEach(lines::add),
            task -> {
              Thread reader = new Thread(task, "child-jvm-" + process.pid());
              reader.setDaemon(true);
              reader.start();
            });
  }

  public static ChildJvm start(Class<?> mainClass, String... arguments) {
    return start(List.of(), mainClass, arguments);
  }

  /** The options come after the defaults, which favour a quick start, and so override them. */
  public static ChildJvm start(List<String> jvmOptions, Class<?> mainClass, String... arguments) {
    return start(Map.of(), jvmOptions, mainClass, arguments);
  }

  /** Starts with further environment variables. */
  public static ChildJvm start(
      Map<String, String> environment,
      List<String> jvmOptions,
      Class<?> mainClass,
      String... arguments) {
    return start(List.of(), environment, jvmOptions, mainClass, arguments);
  }

  /** Starts through a command, such as {@code unshare}, that ends by executing its arguments. */
  static ChildJvm startUnder(List<String> wrapper, Class<?> mainClass, String... arguments) {
    return start(wrapper, Map.of(), List.of(), mainClass, arguments);
  }

  private static ChildJvm start(
      List<String> wrapper,
      Map<String, String> environment,
      List<String> jvmOptions,
      Class<?> mainClass,
      String... arguments) {
    List<String> command = new ArrayList<>(wrapper);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(QUICK_START);
    // A killed JVM leaves its temporary files behind.
    command.add("-Djava.io.tmpdir=" + Scratch.directory("jvm"));
    command.addAll(jvmOptions);
    command.add(mainClass.getName());
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(environment);
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    return new ChildJvm(Processes.startTethered(builder, "KILL"));
  }

  /** Standard output and standard error so far; all of them once the JVM has been killed. */
  public List<String> lines() {
    return List.copyOf(lines);
  }

  /** Waits up to two minutes for a line that contains the text, and returns the first. */
  public String awaitLine(String text) {
    try {
      Awaitility.await()
          .dontCatchUncaughtExceptions()
          .atMost(Duration.ofMinutes(2))
          .pollInterval(Duration.ofMillis(20))
          .until(() -> allRead.isDone() || firstLine(text).isPresent());
      return firstLine(text).orElseThrow();
    } catch (RuntimeException e) {
      throw new AssertionError(
          "The child JVM did not print '" + text + "':\n" + String.join("\n", lines()), e);
    }
  }

  /** Writes a line to standard input. */
  public void send(String line) {
    input.println(line);
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Waits for the JVM to end and for its output, and returns the exit status. */
  public int awaitExit() {
    int status = Processes.awaitExit(process);
    Unchecked.call(() -> allRead.thenApply(done -> true).get(1, TimeUnit.MINUTES));
    return status;
  }

  /** Sends SIGKILL and waits for the end. */
  public void kill() {
    // Process.destroyForcibly would also close the pipe, and drop the last lines.
    process.toHandle().destroyForcibly();
    awaitExit();
  }

  /** Sends SIGTERM, waits for the orderly end, and returns the exit status. */
  public int terminate() {
    process.toHandle().destroy();
    return awaitExit();
  }

  /** Sends SIGSTOP. */
  public void freeze() {
    Processes.signal(Stream.of(process.toHandle()), "STOP");
  }

  /** Sends SIGCONT. */
  public void thaw() {
    Processes.signal(Stream.of(process.toHandle()), "CONT");
  }

  @Override
  public void close() {
    kill();
  }

  private Optional<String> firstLine(String text) {
    return lines().stream().filter(line -> line.contains(text)).findFirst();
  }
}
