package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.CommandLine;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import org.apache.commons.logging.LogFactory;

/** A broker in a JVM of its own. */
final class RemoteBroker {
  private static final String READY = "ready";

  private RemoteBroker() {}

  static Process start(CommandLine line) throws IOException {
    Process broker = Jvm.command(RemoteBroker.class, Jvm.heap("2g"), line.arguments()).start();
    if (broker.inputReader().lines().noneMatch(READY::equals)) {
      throw new IllegalStateException("The broker did not start");
    }
    return broker;
  }

  public static void main(String[] arguments) throws InterruptedException {
    Jvm.exitWithParent();
    CommandLine line = new CommandLine(arguments);
    try {
      TrialSetup.read(line).broker(line.options()).start();
    } catch (Exception e) {
      LogFactory.getLog(RemoteBroker.class).error("The broker did not start", e);
      System.exit(1);
    }
    System.out.println(READY);
    new CountDownLatch(1).await();
  }
}
