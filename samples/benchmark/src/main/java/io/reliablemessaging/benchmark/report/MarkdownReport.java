package io.reliablemessaging.benchmark.report;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.Figure;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.Provider;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The medians, the ratios and the targets as Markdown tables. */
public final class MarkdownReport {
  private final StringBuilder text = new StringBuilder();
  private final Results results;

  private MarkdownReport(Results results) {
    this.results = results;
  }

  public static String of(Results results, Options options) {
    MarkdownReport report = new MarkdownReport(results);
    report.conditions(options);
    report.table("In the application's transactions", MainTable.HEADER, MainTable.rows(results));
    Comparison.OTHERS.forEach(report::ratios);
    for (Profile profile : Profile.values()) {
      report.ownTargets(profile);
      report.medians(profile);
    }
    report.table(
        "Failures",
        List.of("what failed"),
        results.failures().stream().map(failure -> List.of(failure)).toList());
    return report.text.toString();
  }

  private void conditions(Options options) {
    text.append(
        String.format(
            Locale.ROOT,
            "Java %s on %d %s cores. Rounds: %d, of %.1f s. Bodies: %,d characters. Observations %s. "
                + "(t) marks a peer whose listeners were transacted.%n",
            System.getProperty("java.version"),
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("os.arch"),
            options.rounds(),
            options.seconds().toMillis() / 1e3,
            options.bodySize().toBytes(),
            options.observations() ? "on" : "off"));
  }

  private void medians(Profile profile) {
    List<Provider> providers = results.providers(profile);
    List<List<String>> rows =
        results.figureNames().stream()
            .filter(
                name ->
                    providers.stream()
                        .anyMatch(provider -> results.median(provider, profile, name).isPresent()))
            .map(
                name ->
                    row(
                        name,
                        providers.stream()
                            .map(
                                provider ->
                                    results
                                        .median(provider, profile, name)
                                        .map(MarkdownReport::cell)
                                        .orElse(""))))
            .toList();
    table("Medians, " + profile, row("", providers.stream().map(Provider::toString)), rows);
  }

  static String cell(Sample sample) {
    return sample.figure().format()
        + (sample.acknowledge() == Acknowledge.TRANSACTED ? " (t)" : "");
  }

  private void ratios(Comparison comparison) {
    List<List<String>> rows = new ArrayList<>();
    for (Ratio ratio : comparison.ratios(results)) {
      rows.add(
          List.of(
              ratio.ours().figure().name(),
              cell(ratio.ours()),
              ratio.peer().provider().toString(),
              cell(ratio.peer()),
              Ratio.format(ratio.value()),
              target(ratio)));
    }
    table(
        comparison.title(),
        List.of("", "ours", "best peer", "its figure", "ratio", "target"),
        rows);
  }

  private void ownTargets(Profile profile) {
    List<List<String>> rows = new ArrayList<>();
    for (Provider provider :
        results.providers(profile).stream().filter(Provider::isOurs).toList()) {
      for (String name : results.figureNames()) {
        Figure figure = results.median(provider, profile, name).map(Sample::figure).orElse(null);
        if (figure != null && figure.target() != null) {
          Figure target = figure.withValue(figure.target());
          String bound =
              (figure.unit().higherIsBetter() ? "at least " : "at most ") + target.format();
          rows.add(
              List.of(
                  name,
                  provider.toString(),
                  figure.format(),
                  bound + verdict(!target.isBetterThan(figure))));
        }
      }
    }
    table("Targets that need no peer, " + profile, List.of("", "store", "figure", "target"), rows);
  }

  static String target(Ratio ratio) {
    return ratio.target() == null
        ? ""
        : Ratio.format(ratio.target()) + verdict(!ratio.missesTarget());
  }

  static String verdict(boolean met) {
    return met ? ", met" : ", **missed**";
  }

  private static List<String> row(String first, Stream<String> others) {
    return Stream.concat(Stream.of(first), others).toList();
  }

  private void table(String title, List<String> header, List<List<String>> rows) {
    if (rows.isEmpty()) {
      return;
    }
    text.append("\n### ").append(title).append("\n\n");
    line(header);
    line(header.stream().map(column -> "---").toList());
    rows.forEach(this::line);
  }

  private void line(List<String> cells) {
    text.append(
        cells.stream()
            .map(cell -> cell.replace("|", "\\|"))
            .collect(Collectors.joining(" | ", "| ", " |\n")));
  }
}
