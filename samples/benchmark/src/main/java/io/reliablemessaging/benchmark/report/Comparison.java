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
              Targets.POSTGRESQL_TRANSACTIONS),
          new Comparison(
              "PostgreSQL, cloud",
              Provider.POSTGRESQL,
              Profile.CLOUD,
              BESIDE_POSTGRESQL,
              Workloads::isMain,
              Targets.CLOUD_TRANSACTIONS),
          new Comparison(
              "MariaDB, loopback",
              Provider.MARIADB,
              Profile.LOOPBACK,
              BESIDE_MARIADB,
              Workloads::isMain,
              Targets.MARIADB_TRANSACTIONS),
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
              Targets.IN_PROCESS),
          new Comparison(
              "PostgreSQL against brokers over TCP",
              Provider.POSTGRESQL,
              Profile.LOOPBACK,
              OVER_TCP,
              Predicate.not(Workloads::isMain),
              Targets.OVER_TCP),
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
              Targets.POSTGRESQL_STORES),
          new Comparison(
              "MariaDB against brokers' JDBC stores",
              Provider.MARIADB,
              Profile.LOOPBACK,
              List.of(Provider.ARTEMIS_MARIADB, Provider.ACTIVEMQ_MARIADB),
              EVERYTHING,
              Targets.MARIADB_STORES),
          new Comparison(
              "Embedded store against any broker, 1 ms sync",
              Provider.EMBEDDED,
              Profile.SLOW_SYNC,
              ANY_JOURNAL,
              EVERYTHING,
              Targets.SLOW_SYNC),
          new Comparison(
              "PostgreSQL against any broker, 1 ms sync",
              Provider.POSTGRESQL,
              Profile.SLOW_SYNC,
              ANY_JOURNAL,
              EVERYTHING,
              Targets.SLOW_SYNC));

  /** A ratio for each figure that both our store and one of the peers have. */
  List<Ratio> ratios(Results results) {
    return results.figureNames().stream()
        .filter(covers)
        .flatMap(name -> ratio(results, name).stream())
        .toList();
  }

  Optional<Ratio> ratio(Results results, String figure) {
    String plain = Workload.withoutJpa(figure);
    Double target = targets.containsKey(plain) ? targets.get(plain) : Targets.EVERYWHERE.get(plain);
    Optional<Sample> best =
        peers.stream()
            .flatMap(peer -> results.median(peer, profile, figure).stream())
            .reduce(Results::better);
    return results
        .median(ours, profile, figure)
        .flatMap(our -> best.map(peer -> new Ratio(our, peer, target)));
  }
}
