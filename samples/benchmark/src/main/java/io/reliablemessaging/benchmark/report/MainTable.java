package io.reliablemessaging.benchmark.report;

import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.Unit;
import io.reliablemessaging.benchmark.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The workloads in the application's transactions, beside the best peer and the limit. */
final class MainTable {
  static final List<String> HEADER =
      List.of("", "workload", "ours", "best peer", "its figure", "ratio", "of `bare`", "target");

  private static final String BARE = "bare";

  /** The workloads that run the two transactions of {@code bare} for each message. */
  private static final Set<String> LIMITED_BY_BARE = Set.of("business", "ordered", "events");

  /** In percent of {@code bare}, on PostgreSQL. */
  private static final Map<String, Double> CLOUD_SHARES = Map.of("business", 90.0, "ordered", 85.0);

  private MainTable() {}

  static List<List<String>> rows(Results results) {
    List<List<String>> rows = new ArrayList<>();
    for (Comparison comparison : Comparison.MAIN) {
      for (String name : results.figureNames().stream().filter(comparison.covers()).toList()) {
        results
            .median(comparison.ours(), comparison.profile(), name)
            .ifPresent(ours -> rows.add(row(comparison, ours, results)));
      }
    }
    return rows;
  }

  private static List<String> row(Comparison comparison, Sample ours, Results results) {
    Optional<Ratio> ratio = comparison.ratio(results, ours.workload());
    Optional<Double> share = shareOfBare(ours, results);
    return List.of(
        comparison.title(),
        ours.workload(),
        MarkdownReport.cell(ours),
        ratio.map(it -> it.peer().provider().toString()).orElse(""),
        ratio.map(it -> MarkdownReport.cell(it.peer())).orElse(""),
        ratio.map(it -> Ratio.format(it.value())).orElse(""),
        share.map(Unit.PERCENT::format).orElse(""),
        share
            .flatMap(percent -> shareTarget(ours, percent))
            .or(() -> ratio.map(MarkdownReport::target))
            .orElse(""));
  }

  private static Optional<Double> shareOfBare(Sample ours, Results results) {
    String plain = Workload.withoutJpa(ours.workload());
    if (!LIMITED_BY_BARE.contains(plain)) {
      return Optional.empty();
    }
    return results
        .median(ours.provider(), ours.profile(), ours.workload().replace(plain, BARE))
        .map(bare -> 100 * ours.figure().value() / bare.figure().value());
  }

  private static Optional<String> shareTarget(Sample ours, double percent) {
    return Optional.ofNullable(CLOUD_SHARES.get(Workload.withoutJpa(ours.workload())))
        .filter(target -> ours.isOf(Provider.POSTGRESQL, Profile.CLOUD))
        .map(
            target ->
                Unit.PERCENT.format(target)
                    + " of `bare`"
                    + MarkdownReport.verdict(percent >= target));
  }
}
