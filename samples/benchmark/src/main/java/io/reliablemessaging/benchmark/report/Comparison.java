package io.reliablemessaging.benchmark.report;

import io.reliablemessaging.benchmark.Provider;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One of our stores, the class of peers that it faces, and its targets as multiples of the best of
 * them.
 */
record Comparison(String title, Provider ours, List<Provider> peers, Map<String, Double> targets) {
  private static final Map<String, Double> FEATURE_TARGETS =
      Map.of(
          "transfer",
          2.0,
          "async",
          2.0,
          "non-persistent",
          2.0,
          "batch-listener",
          10.0,
          "body-100b",
          1.0,
          "body-100k",
          1.0,
          "body-10m",
          1.0);
  private static final Map<String, Double> EMBEDDED_TARGETS =
      Map.of(
          "single",
          2.5,
          "fanin",
          4.0,
          "batch",
          4.0,
          "drain",
          2.0,
          "latency p50",
          1.0,
          "latency p99",
          1.0);
  private static final Map<String, Double> TCP_TARGETS =
      Map.of("single", 2.0, "fanin", 3.0, "batch", 3.0, "drain", 2.0, "business", 1.25);
  private static final Map<String, Double> JDBC_TARGETS =
      Map.of(
          "single",
          3.0,
          "fanin",
          10.0,
          "batch",
          10.0,
          "drain",
          10.0,
          "business",
          2.0,
          "latency p50",
          1.0,
          "latency p99",
          1.0);
  private static final Map<String, Double> SLOW_SYNC_TARGETS =
      Map.of("fanin", 2.0, "batch", 2.0, "drain", 2.0, "business", 2.0);
  private static final List<Provider> IN_PROCESS = List.of(Provider.ARTEMIS, Provider.ACTIVEMQ);
  private static final List<Provider> OVER_TCP =
      List.of(Provider.ARTEMIS_TCP, Provider.ACTIVEMQ_TCP);

  static List<Comparison> all(boolean slowSync) {
    if (slowSync) {
      List<Provider> brokers = Stream.concat(IN_PROCESS.stream(), OVER_TCP.stream()).toList();
      return List.of(
          new Comparison(
              "Embedded store against any broker, 1 ms sync",
              Provider.EMBEDDED,
              brokers,
              SLOW_SYNC_TARGETS),
          new Comparison(
              "PostgreSQL against any broker, 1 ms sync",
              Provider.POSTGRESQL,
              brokers,
              SLOW_SYNC_TARGETS));
    }
    return List.of(
        new Comparison(
            "Embedded store against brokers in process",
            Provider.EMBEDDED,
            IN_PROCESS,
            EMBEDDED_TARGETS),
        new Comparison(
            "PostgreSQL against brokers over TCP", Provider.POSTGRESQL, OVER_TCP, TCP_TARGETS),
        new Comparison(
            "PostgreSQL against brokers' JDBC stores",
            Provider.POSTGRESQL,
            List.of(Provider.ARTEMIS_POSTGRESQL, Provider.ACTIVEMQ_POSTGRESQL),
            JDBC_TARGETS),
        new Comparison(
            "MariaDB against brokers' JDBC stores",
            Provider.MARIADB,
            List.of(Provider.ARTEMIS_MARIADB, Provider.ACTIVEMQ_MARIADB),
            JDBC_TARGETS));
  }

  /** A ratio for each figure that both our store and one of the peers have. */
  List<Ratio> ratios(Results results) {
    List<Ratio> ratios = new ArrayList<>();
    for (String name : results.figureNames()) {
      Optional<Sample> our = results.median(ours, name);
      Optional<Sample> best =
          peers.stream()
              .flatMap(peer -> results.median(peer, name).stream())
              .reduce(Results::better);
      if (our.isPresent() && best.isPresent()) {
        ratios.add(
            new Ratio(
                our.get(),
                best.get(),
                targets.containsKey(name) ? targets.get(name) : FEATURE_TARGETS.get(name)));
      }
    }
    return ratios;
  }
}
