package io.reliablemessaging.benchmark.report;

import static java.util.Map.entry;

import java.util.Map;

/** The multiples of the best peer that figures should reach, by the figure's name. */
final class Targets {

  /** These hold against every class of peers. */
  static final Map<String, Double> EVERYWHERE =
      Map.ofEntries(
          entry("transfer", 2.0),
          entry("async", 2.0),
          entry("non-persistent", 2.0),
          entry("batch-listener", 10.0),
          entry("body-100b", 1.0),
          entry("body-100k", 1.0),
          entry("body-10m", 1.0));

  static final Map<String, Double> POSTGRESQL_TRANSACTIONS =
      Map.ofEntries(
          entry("business", 1.5),
          entry("ordered", 1.4),
          entry("bulk", 2.0),
          entry("joined-backlog", 1.25),
          entry("events", 2.0));

  /** {@link MainTable} has those of {@code business} and {@code ordered}, which need no peer. */
  static final Map<String, Double> CLOUD_TRANSACTIONS =
      Map.of("bulk", 2.0, "joined-backlog", 1.25, "events", 2.5);

  static final Map<String, Double> MARIADB_TRANSACTIONS =
      Map.of("business", 1.2, "ordered", 1.1, "bulk", 1.5, "joined-backlog", 1.0);

  static final Map<String, Double> IN_PROCESS =
      Map.ofEntries(
          entry("single", 2.5),
          entry("fanin", 4.0),
          entry("batch", 6.0),
          entry("drain", 6.0),
          entry("groups", 2.0),
          entry("request-reply", 1.25),
          entry("latency p50", 1.0),
          entry("latency p99", 1.0));

  /** A latency may be twice the broker's. */
  static final Map<String, Double> OVER_TCP =
      Map.ofEntries(
          entry("single", 2.0),
          entry("fanin", 3.0),
          entry("batch", 4.0),
          entry("drain", 5.0),
          entry("groups", 1.25),
          entry("request-reply", 1.0),
          entry("latency p50", 0.5),
          entry("latency p99", 0.5),
          entry("latency-after-load p50", 0.5),
          entry("latency-after-load p99", 0.5));

  static final Map<String, Double> POSTGRESQL_STORES = jdbcStores(3.0);

  static final Map<String, Double> MARIADB_STORES = jdbcStores(2.0);

  static final Map<String, Double> SLOW_SYNC =
      Map.of("fanin", 2.0, "batch", 2.0, "drain", 2.0, "business", 2.0);

  private Targets() {}

  private static Map<String, Double> jdbcStores(double single) {
    return Map.ofEntries(
        entry("single", single),
        entry("fanin", 10.0),
        entry("batch", 10.0),
        entry("drain", 10.0),
        entry("business", 2.0),
        entry("latency p50", 1.0),
        entry("latency p99", 1.0));
  }
}
