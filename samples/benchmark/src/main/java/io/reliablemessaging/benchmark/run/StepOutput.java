package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.Figure;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.Unit;
import io.reliablemessaging.benchmark.report.Results;
import io.reliablemessaging.benchmark.report.Sample;
import io.reliablemessaging.benchmark.workload.Run;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.springframework.core.NestedExceptionUtils;

/**
 * Carries a step's outcome from its JVM to the benchmark, as lines of tab-separated fields. Figures
 * are held until the step ends, so one that lost a message has none.
 */
final class StepOutput implements Run.Figures {
  private final Step step;
  private final List<Figure> figures = new ArrayList<>();

  StepOutput(Step step) {
    this.step = step;
  }

  @Override
  public void add(Figure figure) {
    figures.add(figure);
  }

  @Override
  public void remark(String text) {
    print("remark", text);
  }

  void succeeded() {
    for (Figure figure : figures) {
      print(
          "figure",
          figure.name(),
          figure.unit().name(),
          Double.toString(figure.value()),
          Objects.toString(figure.target(), ""));
    }
  }

  void failed(Exception cause) {
    print(
        "failure",
        NestedExceptionUtils.getMostSpecificCause(cause).toString().replaceAll("\\s+", " "));
  }

  private void print(String kind, String... fields) {
    System.out.println(kind + "\t" + step.encode() + "\t" + String.join("\t", fields));
  }

  /** Adds what the line says to the results, and gives it as a line of progress. */
  static String read(String line, Provider provider, Results results) {
    String[] fields = line.split("\t", -1);
    switch (fields[0]) {
      case "figure" -> {
        Step step = Step.parse(fields[1]);
        Figure figure =
            new Figure(
                fields[2],
                Unit.valueOf(fields[3]),
                Double.parseDouble(fields[4]),
                fields[5].isEmpty() ? null : Double.valueOf(fields[5]));
        results.add(
            new Sample(
                provider, step.profile(), step.workload().name(), step.acknowledge(), figure));
        return step
            + figure.name().substring(step.workload().name().length())
            + ": "
            + figure.format();
      }
      case "failure" -> {
        String failure = Step.parse(fields[1]) + " FAILED: " + fields[2];
        results.fail(provider + " " + failure);
        return failure;
      }
      case "remark" -> {
        return Step.parse(fields[1]) + "  [" + fields[2] + "]";
      }
      default -> {
        return line;
      }
    }
  }
}
