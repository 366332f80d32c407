package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.CommandLine;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.broker.Broker;
import io.reliablemessaging.benchmark.workload.Run;
import io.reliablemessaging.benchmark.workload.WarmUp;
import java.nio.file.Path;
import java.util.function.LongSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The JVM of one provider in one round. It runs each step in a fresh application context on the
 * same store.
 */
final class Trial {
  private static final Log LOG = LogFactory.getLog(Trial.class);

  private Trial() {}

  public static void main(String[] arguments) {
    Jvm.exitWithParent();
    try {
      run(new CommandLine(arguments));
    } catch (Exception e) {
      LOG.error("The trial failed", e);
      System.exit(1);
    }
    System.exit(0);
  }

  private static void run(CommandLine line) throws Exception {
    TrialSetup setup = TrialSetup.read(line);
    Options options = line.options();
    Broker broker = setup.provider().isOurs() ? null : setup.broker(options);
    RemoteBroker remote = setup.provider().isRemote() ? new RemoteBroker(line) : null;
    if (broker != null && remote == null) {
      broker.start();
    }
    LongSupplier compiling =
        () -> WarmUp.compilingMillisOfThisJvm() + (remote == null ? 0 : remote.compilingMillis());
    WarmUp warmUp = new WarmUp(options.warmUp(), compiling);
    for (Step step : setup.parsedSteps()) {
      StepOutput output = new StepOutput(step);
      try {
        step.workload()
            .scenario()
            .run(
                new Run(
                    step.workload().name(),
                    step.acknowledge(),
                    warmUp,
                    setup.provider(),
                    broker,
                    setup.database(),
                    Path.of(setup.directory()),
                    options,
                    line.properties(),
                    output));
        output.succeeded();
      } catch (Exception e) {
        LOG.error(step + " failed", e);
        output.failed(e);
      }
      warmUp = new WarmUp(options.rewarm(), compiling);
    }
    if (remote != null) {
      remote.stop();
    }
  }
}
