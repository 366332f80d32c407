package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.CommandLine;
import io.reliablemessaging.benchmark.Database;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.workload.Run;
import io.reliablemessaging.benchmark.workload.WarmUp;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The JVM of one provider in one round. It runs each step in a fresh application context on the
 * same store.
 */
final class Trial {
  private static final Log LOG = LogFactory.getLog(Trial.class);

  /** Enough to fill the pools and the caches of a new context, whose code is already compiled. */
  private static final Duration REPEAT_WARM_UP = Duration.ofSeconds(1);

  private final CommandLine line;
  private final Options options;
  private final TrialSetup setup;
  private final Shims shims;

  private Trial(CommandLine line) {
    this.line = line;
    this.options = line.options();
    this.setup = TrialSetup.read(line);
    this.shims = new Shims(Path.of(setup.shims()));
  }

  public static void main(String[] arguments) {
    Jvm.exitWithParent();
    try {
      new Trial(new CommandLine(arguments)).run();
    } catch (Exception e) {
      LOG.error("The trial failed", e);
      System.exit(1);
    }
    System.exit(0);
  }

  private void run() throws Exception {
    RemoteBroker remote = setup.provider().isRemote() ? new RemoteBroker(line) : null;
    if (setup.provider().product().isBroker() && remote == null) {
      setup.broker(options).start();
    }
    LongSupplier compiling =
        () -> WarmUp.compilingMillisOfThisJvm() + (remote == null ? 0 : remote.compilingMillis());
    List<Step> steps = setup.parsedSteps();
    for (int i = 0; i < steps.size(); i++) {
      Step step = steps.get(i);
      StepOutput output = new StepOutput(step);
      try {
        runInProfile(step, new WarmUp(warmUpLimit(step, steps.subList(0, i)), compiling), output);
        output.succeeded();
      } catch (Exception e) {
        LOG.error(step + " failed", e);
        output.failed(e);
      }
    }
    if (remote != null) {
      remote.stop();
    }
  }

  /** The more of the step's code the earlier ones have run, the shorter its warm-up. */
  private Duration warmUpLimit(Step step, List<Step> earlier) {
    if (earlier.isEmpty()) {
      return options.warmUp();
    }
    if (earlier.stream().anyMatch(step::repeats)) {
      return Collections.min(List.of(REPEAT_WARM_UP, options.rewarm()));
    }
    if (step.workload().usesJpa()
        && earlier.stream().noneMatch(other -> other.workload().usesJpa())) {
      return Collections.max(List.of(options.warmUp().dividedBy(2), options.rewarm()));
    }
    return options.rewarm();
  }

  private void runInProfile(Step step, WarmUp warmUp, StepOutput output) throws Exception {
    shims.setSyncs(step.profile());
    if (step.profile() != Profile.CLOUD) {
      runStep(step, setup, warmUp, output);
      return;
    }
    Database database = setup.database();
    try (Shims.Relay toBroker = setup.provider().isRemote() ? shims.relayTo(setup.port()) : null;
        Shims.Relay toDatabase = database == null ? null : shims.relayTo(database.port())) {
      TrialSetup distant =
          setup.at(
              toBroker == null ? setup.port() : toBroker.port(),
              toDatabase == null ? null : Objects.requireNonNull(database).at(toDatabase.port()));
      runStep(step, distant, warmUp, output);
    }
  }

  private void runStep(Step step, TrialSetup reached, WarmUp warmUp, StepOutput output)
      throws Exception {
    step.workload()
        .scenario()
        .run(
            new Run(
                step.workload().name(),
                step.profile(),
                step.acknowledge(),
                warmUp,
                setup.provider(),
                setup.provider().product().isBroker() ? reached.broker(options) : null,
                reached.database(),
                Path.of(setup.directory()),
                options,
                line.properties(),
                output));
  }
}
