package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.CommandLine;
import io.reliablemessaging.benchmark.Database;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.report.Results;
import io.reliablemessaging.benchmark.workload.Workload;
import io.reliablemessaging.benchmark.workload.Workloads;
import io.reliablemessaging.testing.LocalServer;
import io.reliablemessaging.testing.PostgresServer;
import io.reliablemessaging.testing.TestDatabase;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;
import org.springframework.util.StringUtils;

/**
 * Gives each provider a fresh JVM and store in each round. Every other round runs them in reverse
 * order.
 */
final class Rounds {
  private final CommandLine line;
  private final Options options;
  private final List<Workload> workloads;
  private final Results results = new Results();
  private final long start = System.nanoTime();

  Rounds(CommandLine line) {
    this.line = line;
    this.options = line.options();
    this.workloads = Workloads.named(options.workloads());
    if (options.providers().stream().allMatch(provider -> trials(provider).isEmpty())) {
      throw new IllegalArgumentException(
          "None of "
              + options.providers()
              + " runs "
              + options.workloads()
              + "; choose other --providers");
    }
  }

  Results run() throws IOException, InterruptedException {
    List<Provider> order = new ArrayList<>(options.providers());
    for (int round = 1; round <= options.rounds(); round++) {
      for (Provider provider : order) {
        for (List<Step> steps : trials(provider)) {
          runTrial(round, provider, steps);
        }
      }
      Collections.reverse(order);
    }
    return results;
  }

  /**
   * The steps of each JVM. A peer tries each listener mode until it has figures, then keeps to the
   * better one.
   */
  private Collection<List<Step>> trials(Provider provider) {
    Map<String, List<Step>> trials = new LinkedHashMap<>();
    for (Workload workload : workloads) {
      if (workload.providers().test(provider)) {
        String trial = workload.group() == Workload.Group.SCALE ? workload.name() : "";
        for (Acknowledge mode :
            results
                .betterMode(provider, workload.name())
                .map(List::of)
                .orElse(workload.modes(provider, options))) {
          trials.computeIfAbsent(trial, name -> new ArrayList<>()).add(new Step(workload, mode));
        }
      }
    }
    return trials.values();
  }

  private void runTrial(int round, Provider provider, List<Step> steps)
      throws IOException, InterruptedException {
    boolean needsDatabase =
        provider.storesInDatabase()
            || steps.stream().anyMatch(step -> step.workload().writesRows());
    Path directory = Files.createTempDirectory("benchmark");
    // A shared server would vacuum and checkpoint one provider's data on the next one's time.
    try (LocalServer server =
        needsDatabase ? startServer(provider, steps.get(0).workload()) : null) {
      Database database = server == null ? null : locate(server.createDatabase());
      int[] ports = freePorts();
      TrialSetup setup =
          new TrialSetup(
              provider,
              steps.stream().map(Step::encode).toList(),
              directory.toString(),
              ports[0],
              ports[1],
              database);
      List<String> jvm = new ArrayList<>(Jvm.heap(steps.get(0).workload().heap()));
      jvm.addAll(List.of(StringUtils.tokenizeToStringArray(options.jvm(), " ")));
      Process trial =
          Jvm.command(
                  Trial.class,
                  jvm,
                  Stream.concat(line.arguments().stream(), setup.arguments().stream()).toList())
              .start();
      progress(round, provider, "started, process " + trial.pid());
      try (BufferedReader output = trial.inputReader()) {
        output
            .lines()
            .forEach(text -> progress(round, provider, StepOutput.read(text, provider, results)));
      }
      if (trial.waitFor() != 0) {
        results.fail(
            provider + ": its JVM ended with status " + trial.exitValue() + " in round " + round);
      }
    } finally {
      FileSystemUtils.deleteRecursively(directory);
    }
  }

  /** PostgreSQL counts statements only with an extension, which would slow the other workloads. */
  private static LocalServer startServer(Provider provider, Workload workload) {
    return provider == Provider.POSTGRESQL && workload.countsStatements()
        ? PostgresServer.start(Map.of("shared_preload_libraries", "pg_stat_statements"), Map.of())
        : LocalServer.start(provider.database());
  }

  private static Database locate(TestDatabase database) {
    return new Database(database.url(), database.username(), database.password());
  }

  private static int[] freePorts() throws IOException {
    try (ServerSocket one = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        ServerSocket other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return new int[] {one.getLocalPort(), other.getLocalPort()};
    }
  }

  private void progress(int round, Provider provider, String text) {
    long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
    System.err.printf(
        Locale.ROOT,
        "%2d:%02d  round %d/%d  %-13s %s%n",
        seconds / 60,
        seconds % 60,
        round,
        options.rounds(),
        provider,
        text);
  }
}
