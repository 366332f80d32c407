package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.CommandLine;
import io.reliablemessaging.benchmark.Database;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.broker.Broker;
import io.reliablemessaging.benchmark.broker.BrokerSetup;
import io.reliablemessaging.benchmark.workload.Run;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the benchmark tells a JVM that it starts, as arguments under {@code trial}. */
record TrialSetup(
    Provider provider,
    List<String> steps,
    String directory,
    String shims,
    int port,
    int bridgePort,
    @Nullable Database database) {

  static TrialSetup read(CommandLine line) {
    return line.bind("trial", TrialSetup.class);
  }

  List<String> arguments() {
    List<String> settings =
        new ArrayList<>(
            List.of(
                "provider=" + provider,
                "steps=" + String.join(",", steps),
                "directory=" + directory,
                "shims=" + shims,
                "port=" + port,
                "bridge-port=" + bridgePort));
    if (database != null) {
      settings.addAll(
          List.of(
              "database.url=" + database.url(),
              "database.username=" + database.username(),
              "database.password=" + database.password()));
    }
    return settings.stream().map(setting -> "--trial." + setting).toList();
  }

  /** The same trial, with the broker and the database reached another way. */
  TrialSetup at(int otherPort, @Nullable Database otherDatabase) {
    return new TrialSetup(provider, steps, directory, shims, otherPort, bridgePort, otherDatabase);
  }

  List<Step> parsedSteps() {
    return steps.stream().map(Step::parse).toList();
  }

  Broker broker(Options options) {
    List<String> bridged =
        parsedSteps().stream()
            .filter(step -> step.workload().isBridged())
            .map(step -> Run.queue(step.workload().name(), step.profile(), step.acknowledge()))
            .toList();
    return Broker.of(
        provider.product(),
        new BrokerSetup(
            Path.of(directory),
            provider.storesInDatabase() ? database : null,
            provider.isRemote() ? port : 0,
            bridgePort,
            bridged,
            options.artemisBufferTimeout()));
  }
}
