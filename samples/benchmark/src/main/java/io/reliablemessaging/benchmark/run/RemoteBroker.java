package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.CommandLine;
import io.reliablemessaging.benchmark.workload.WarmUp;
import java.io.IOException;
import java.util.Iterator;
import org.apache.commons.logging.LogFactory;

/** A broker in a JVM of its own. Once it is ready, it keeps printing its JIT compiler's time. */
final class RemoteBroker {
  private static final String COMPILING = "compiling ";
  private static final long REPORT_MILLIS = 250;

  private final Process process;
  private volatile long compilingMillis;

  RemoteBroker(CommandLine line) throws IOException {
    process = Jvm.command(RemoteBroker.class, Jvm.heap("2g"), line.arguments()).start();
    Iterator<Long> reports =
        process
            .inputReader()
            .lines()
            .filter(text -> text.startsWith(COMPILING))
            .map(text -> Long.valueOf(text.substring(COMPILING.length())))
            .iterator();
    if (!reports.hasNext()) {
      throw new IllegalStateException("The broker did not start");
    }
    Thread reader =
        new Thread(() -> reports.forEachRemaining(millis -> compilingMillis = millis), "broker");
    reader.setDaemon(true);
    reader.start();
  }

  long compilingMillis() {
    return compilingMillis;
  }

  /** Unlike the process's own method, its handle's leaves the output open for the reader. */
  void stop() throws InterruptedException {
    process.toHandle().destroyForcibly();
    process.waitFor();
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
    while (true) {
      System.out.println(COMPILING + WarmUp.compilingMillisOfThisJvm());
      Thread.sleep(REPORT_MILLIS);
    }
  }
}
