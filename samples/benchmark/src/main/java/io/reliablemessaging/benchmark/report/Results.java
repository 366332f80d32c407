package io.reliablemessaging.benchmark.report;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.Provider;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The samples and failures of a run. */
public final class Results {
  private final List<Sample> samples = new ArrayList<>();
  private final List<String> failures = new ArrayList<>();

  public void add(Sample sample) {
    samples.add(sample);
  }

  public void fail(String failure) {
    failures.add(failure);
  }

  public List<String> failures() {
    return failures;
  }

  /**
   * The listener mode that gave the best value of the workload's first figure; only its samples are
   * reported.
   */
  public Optional<Acknowledge> betterMode(Provider provider, Profile profile, String workload) {
    List<Sample> all =
        samples.stream()
            .filter(sample -> sample.isOf(provider, profile) && sample.workload().equals(workload))
            .toList();
    // A mode's first round decides, so that later rounds cannot hand the cell to the mode with one
    // sample.
    Map<Acknowledge, Sample> firstOfEachMode = new LinkedHashMap<>();
    all.forEach(sample -> firstOfEachMode.putIfAbsent(sample.acknowledge(), sample));
    return firstOfEachMode.values().stream().reduce(Results::better).map(Sample::acknowledge);
  }

  static Sample better(Sample one, Sample other) {
    return other.figure().isBetterThan(one.figure()) ? other : one;
  }

  List<Provider> providers(Profile profile) {
    return samples.stream()
        .filter(sample -> sample.profile() == profile)
        .map(Sample::provider)
        .distinct()
        .sorted()
        .toList();
  }

  List<String> figureNames() {
    return samples.stream().map(sample -> sample.figure().name()).distinct().toList();
  }

  /** The median over the rounds; of an even number, the mean of the middle two. */
  Optional<Sample> median(Provider provider, Profile profile, String figure) {
    List<Sample> rounds =
        samples.stream()
            .filter(
                sample -> sample.isOf(provider, profile) && sample.figure().name().equals(figure))
            .filter(
                sample ->
                    betterMode(provider, profile, sample.workload())
                        .equals(Optional.of(sample.acknowledge())))
            .sorted(Comparator.comparingDouble(sample -> sample.figure().value()))
            .toList();
    if (rounds.isEmpty()) {
      return Optional.empty();
    }
    Sample upper = rounds.get(rounds.size() / 2);
    double value =
        (rounds.get((rounds.size() - 1) / 2).figure().value() + upper.figure().value()) / 2;
    return Optional.of(
        new Sample(
            provider,
            profile,
            upper.workload(),
            upper.acknowledge(),
            upper.figure().withValue(value)));
  }
}
