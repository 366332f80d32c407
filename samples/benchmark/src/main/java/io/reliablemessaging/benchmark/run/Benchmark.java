package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.CommandLine;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.report.Chart;
import io.reliablemessaging.benchmark.report.MarkdownReport;
import io.reliablemessaging.benchmark.report.Results;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Runs the benchmark: progress on standard error, the report on standard output. The exit status is
 * 1 if a workload failed and 2 for bad options; a missed target is not a failure.
 */
public final class Benchmark {

  private Benchmark() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    CommandLine line;
    Rounds rounds;
    try {
      line = new CommandLine(arguments);
      rounds = new Rounds(line);
    } catch (IllegalArgumentException e) {
      System.err.println(e.getMessage());
      System.err.println("samples/benchmark/README.md lists the options.");
      System.exit(2);
      return;
    }
    Options options = line.options();
    Path output = Files.createDirectories(Path.of(options.output()));
    Results results = rounds.run();
    String report = MarkdownReport.of(results, options);
    System.out.print(report);
    Files.writeString(output.resolve("report.md"), report);
    Files.writeString(output.resolve("ratios.svg"), Chart.of(results));
    System.err.println("Wrote report.md and ratios.svg in " + output);
    System.exit(results.failures().isEmpty() ? 0 : 1);
  }
}
