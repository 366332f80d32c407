package io.reliablemessaging.benchmark.report;

import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.workload.Workload;
import io.reliablemessaging.benchmark.workload.Workloads;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One of our stores, the class of peers that it faces, and its targets as multiples of the best of
 * them. A target holds with JPA as with JDBC.
 *
 * @param covers which figures are compared, by name
 */
record Comparison(
    String title,
    Provider ours,
    Profile profile,
    List<Provider> peers,
    Predicate<String> covers,
    Map<String, Double> targets) {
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
      Map.of("single", 2.0, "fanin", 3.0, "batch", 3.0, "drain", 2.0);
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

  private static final List<Provider> ANY_JOURNAL =
      Stream.concat(IN_PROCESS.stream(), OVER_TCP.stream()).toList();
  private static final List<Provider> BESIDE_POSTGRESQL =
      List.of(
          Provider.ARTEMIS_TCP, Provider.ACTIVEMQ_TCP, Provider.DB_SCHEDULER, Provider.MODULITH);
  private static final List<Provider> BESIDE_MARIADB =
      List.of(Provider.ARTEMIS_TCP_MARIADB, Provider.ACTIVEMQ_TCP_MARIADB);
  private static final Predicate<String> EVERYTHING = name -> true;

  /** The parts of the main table. */
  static final List<Comparison> MAIN =
      List.of(
          new Comparison(
              "PostgreSQL, loopback",
              Provider.POSTGRESQL,
              Profile.LOOPBACK,
              BESIDE_POSTGRESQL,
              Workloads::isMain,
              Map.of(
                  "business",
                  1.5,
                  "ordered",
                  1.4,
                  "bulk",
                  2.0,
                  "joined-backlog",
                  1.25,
                  "events",
                  2.0)),
          new Comparison(
              "PostgreSQL, cloud",
              Provider.POSTGRESQL,
              Profile.CLOUD,
              BESIDE_POSTGRESQL,
              Workloads::isMain,
              Map.of("bulk", 2.0, "joined-backlog", 1.25, "events", 2.5)),
          new Comparison(
              "MariaDB, loopback",
              Provider.MARIADB,
              Profile.LOOPBACK,
              BESIDE_MARIADB,
              Workloads::isMain,
              Map.of("business", 1.2, "ordered", 1.1, "bulk", 1.5, "joined-backlog", 1.0)),
          new Comparison(
              "MariaDB, cloud",
              Provider.MARIADB,
              Profile.CLOUD,
              BESIDE_MARIADB,
              Workloads::isMain,
              Map.of()));

  static final List<Comparison> OTHERS =
      List.of(
          new Comparison(
              "Embedded store against brokers in process",
              Provider.EMBEDDED,
              Profile.LOOPBACK,
              IN_PROCESS,
              EVERYTHING,
              EMBEDDED_TARGETS),
          new Comparison(
              "PostgreSQL against brokers over TCP",
              Provider.POSTGRESQL,
              Profile.LOOPBACK,
              OVER_TCP,
              Predicate.not(Workloads::isMain),
              TCP_TARGETS),
          new Comparison(
              "PostgreSQL against brokers over TCP, cloud",
              Provider.POSTGRESQL,
              Profile.CLOUD,
              OVER_TCP,
              Predicate.not(Workloads::isMain),
              Map.of()),
          new Comparison(
              "PostgreSQL against brokers' JDBC stores",
              Provider.POSTGRESQL,
              Profile.LOOPBACK,
              List.of(Provider.ARTEMIS_POSTGRESQL, Provider.ACTIVEMQ_POSTGRESQL),
              EVERYTHING,
              JDBC_TARGETS),
          new Comparison(
              "MariaDB against brokers' JDBC stores",
              Provider.MARIADB,
              Profile.LOOPBACK,
              List.of(Provider.ARTEMIS_MARIADB, Provider.ACTIVEMQ_MARIADB),
              EVERYTHING,
              JDBC_TARGETS),
          new Comparison(
              "Embedded store against any broker, 1 ms sync",
              Provider.EMBEDDED,
              Profile.SLOW_SYNC,
              ANY_JOURNAL,
              EVERYTHING,
              SLOW_SYNC_TARGETS),
          new Comparison(
              "PostgreSQL against any broker, 1 ms sync",
              Provider.POSTGRESQL,
              Profile.SLOW_SYNC,
              ANY_JOURNAL,
              EVERYTHING,
              SLOW_SYNC_TARGETS));

  /** A ratio for each figure that both our store and one of the peers have. */
  List<Ratio> ratios(Results results) {
    return results.figureNames().stream()
        .filter(covers)
        .flatMap(name -> ratio(results, name).stream())
        .toList();
  }

  Optional<Ratio> ratio(Results results, String figure) {
    String plain = Workload.withoutJpa(figure);
    Double target = targets.containsKey(plain) ? targets.get(plain) : FEATURE_TARGETS.get(plain);
    Optional<Sample> best =
        peers.stream()
            .flatMap(peer -> results.median(peer, profile, figure).stream())
            .reduce(Results::better);
    return results
        .median(ours, profile, figure)
        .flatMap(our -> best.map(peer -> new Ratio(our, peer, target)));
  }
}
