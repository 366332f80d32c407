package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.CommandLine;
import io.reliablemessaging.benchmark.Database;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.report.Results;
import io.reliablemessaging.benchmark.workload.Workload;
import io.reliablemessaging.benchmark.workload.Workloads;
import io.reliablemessaging.testing.LocalServer;
import io.reliablemessaging.testing.MariaDbServer;
import io.reliablemessaging.testing.PostgresServer;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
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
  private final List<Provider> providers;
  private final Results results = new Results();
  private final long start = System.nanoTime();

  Rounds(CommandLine line) {
    this.line = line;
    this.options = line.options();
    this.workloads = Workloads.named(options.workloads());
    this.providers =
        options.providers().isEmpty() ? List.of(Provider.values()) : options.providers();
    if (providers.stream().allMatch(provider -> trials(provider).isEmpty())) {
      throw new IllegalArgumentException(
          "None of "
              + providers
              + " runs "
              + options.workloads()
              + " in "
              + options.profiles()
              + "; choose other --providers");
    }
  }

  Results run() throws IOException, InterruptedException {
    Shims shims = new Shims(Files.createTempDirectory("benchmark-shims"));
    try {
      if (needsShims()) {
        shims.compile();
      }
      List<Provider> order = new ArrayList<>(providers);
      for (int round = 1; round <= options.rounds(); round++) {
        for (Provider provider : order) {
          for (List<Step> steps : trials(provider)) {
            runTrial(round, provider, steps, shims);
          }
        }
        Collections.reverse(order);
      }
    } finally {
      FileSystemUtils.deleteRecursively(shims.directory());
    }
    return results;
  }

  private boolean needsShims() {
    return options.profiles().stream().anyMatch(Profile::slowsSyncs);
  }

  /**
   * The steps of each JVM. A peer tries each listener mode until it has figures, then keeps to the
   * better one.
   */
  private Collection<List<Step>> trials(Provider provider) {
    Map<String, List<Step>> trials = new LinkedHashMap<>();
    for (Profile profile : options.profiles()) {
      for (Workload workload : workloads) {
        if (workload.runsOn(provider, profile, options)) {
          String trial = workload.runsAlone() ? workload.name() + profile : "";
          for (Acknowledge mode :
              results
                  .betterMode(provider, profile, workload.name())
                  .map(List::of)
                  .orElse(workload.modes(provider, options))) {
            trials
                .computeIfAbsent(trial, name -> new ArrayList<>())
                .add(new Step(workload, profile, mode));
          }
        }
      }
    }
    return trials.values();
  }

  private void runTrial(int round, Provider provider, List<Step> steps, Shims shims)
      throws IOException, InterruptedException {
    boolean needsDatabase =
        provider.storesInDatabase()
            || steps.stream().anyMatch(step -> step.workload().writesRows());
    Map<String, String> environment = needsShims() ? shims.environment() : Map.of();
    // Servers and brokers are set up at full speed.
    shims.setSyncs(Profile.LOOPBACK);
    Path directory = Files.createTempDirectory("benchmark");
    // A shared server would vacuum and checkpoint one provider's data on the next one's time.
    try (LocalServer server =
        needsDatabase ? startServer(provider, steps.get(0).workload(), environment) : null) {
      Database database = server == null ? null : locate(server.createDatabase());
      int[] ports = freePorts();
      TrialSetup setup =
          new TrialSetup(
              provider,
              steps.stream().map(Step::encode).toList(),
              directory.toString(),
              shims.directory().toString(),
              ports[0],
              ports[1],
              database);
      List<String> jvm = new ArrayList<>(Jvm.heap(steps.get(0).workload().heap()));
      jvm.addAll(List.of(StringUtils.tokenizeToStringArray(options.jvm(), " ")));
      ProcessBuilder command =
          Jvm.command(
              Trial.class,
              jvm,
              Stream.concat(line.arguments().stream(), setup.arguments().stream()).toList());
      command.environment().putAll(environment);
      Process trial = command.start();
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

  private static LocalServer startServer(
      Provider provider, Workload workload, Map<String, String> environment) {
    Map<String, String> settings = workload.serverSettings(provider);
    return provider.database() == TestStore.MARIADB
        ? MariaDbServer.start(settings, environment)
        : PostgresServer.start(settings, environment);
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
        "%2d:%02d  round %d/%d  %-20s %s%n",
        seconds / 60,
        seconds % 60,
        round,
        options.rounds(),
        provider,
        text);
  }
}
