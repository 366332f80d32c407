package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.testing.TestStore;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * A named piece of load.
 *
 * @param providers those that have the feature
 */
public record Workload(String name, Group group, Predicate<Provider> providers, Scenario scenario) {
  static final String JPA = "-jpa";

  private static final Set<Provider> ON_POSTGRESQL =
      EnumSet.of(
          Provider.POSTGRESQL,
          Provider.ARTEMIS_TCP,
          Provider.ACTIVEMQ_TCP,
          Provider.DB_SCHEDULER,
          Provider.MODULITH);
  private static final Set<Provider> ON_MARIADB =
      EnumSet.of(Provider.MARIADB, Provider.ARTEMIS_TCP_MARIADB, Provider.ACTIVEMQ_TCP_MARIADB);
  private static final Set<Provider> IN_PROCESS =
      EnumSet.of(Provider.EMBEDDED, Provider.ARTEMIS, Provider.ACTIVEMQ);
  private static final Set<Provider> STORED_IN_MARIADB =
      EnumSet.of(Provider.MARIADB, Provider.ACTIVEMQ_MARIADB);

  /** As MySQL logs by default. MariaDB's annotations would repeat each INSERT's text. */
  private static final Map<String, String> BINARY_LOG =
      Map.ofEntries(
          Map.entry("log-bin", "log"),
          Map.entry("sync-binlog", "1"),
          Map.entry("binlog-format", "ROW"),
          Map.entry("binlog-annotate-row-events", "OFF"));

  /** Workloads that are chosen together. */
  public enum Group {
    /** In the application's transactions. */
    MAIN,
    /** In the provider's own commits. */
    COMMITS,
    FEATURES,
    BODIES,
    SCALE,
    /** The features of {@code QueueClient}. */
    CLIENT;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Runs a workload and reports its figures; throws if a message is not accounted for. */
  public interface Scenario {
    void run(Run run) throws Exception;
  }

  /** The name of the same workload with JDBC. */
  public static String withoutJpa(String name) {
    return name.replace(JPA, "");
  }

  static boolean usesJpa(String name) {
    return name.endsWith(JPA);
  }

  public boolean usesJpa() {
    return usesJpa(name);
  }

  /** Whether this is a cell of the run. Where the options name providers, it is one of them. */
  public boolean runsOn(Provider provider, Profile profile, Options options) {
    return providers.test(provider)
        && profile.suits(provider)
        && (!options.providers().isEmpty() || isUsual(provider, profile));
  }

  private boolean isUsual(Provider provider, Profile profile) {
    if (ON_POSTGRESQL.contains(provider)) {
      return true;
    }
    if (group == Group.MAIN && profile != Profile.SLOW_SYNC) {
      return profile == Profile.LOOPBACK && ON_MARIADB.contains(provider);
    }
    return STORED_IN_MARIADB.contains(provider)
        ? profile == Profile.LOOPBACK && (name.equals("single") || name.equals("binlog-volume"))
        : IN_PROCESS.contains(provider);
  }

  /** Whether it fills its store, and so gets one of its own, with a JVM. */
  public boolean runsAlone() {
    return group == Group.SCALE || (group == Group.CLIENT && !name.startsWith("client-"));
  }

  /** Whether a provider that stores messages in files still needs a database server. */
  public boolean writesRows() {
    return group == Group.MAIN
        || name.startsWith("batch-listener")
        || name.startsWith("client-business");
  }

  /** What a workload needs in order to count; it would change the figures of the others. */
  public Map<String, String> serverSettings(Provider provider) {
    if (provider.database() == TestStore.MARIADB) {
      return name.equals("binlog-volume") ? BINARY_LOG : Map.of();
    }
    return switch (name) {
      case "idle", "stuck-groups" -> Map.of("shared_preload_libraries", "pg_stat_statements");
      case "idle-shards" ->
          Map.of("shared_preload_libraries", "pg_stat_statements", "max_connections", "400");
      case "log-volume" -> Map.of("autovacuum", "off");
      default -> Map.of();
    };
  }

  public boolean isBridged() {
    return name.equals("transfer");
  }

  /** The listener modes to try on the provider. */
  public List<Acknowledge> modes(Provider provider, Options options) {
    if (!provider.product().isBroker()) {
      return List.of(Acknowledge.DEFAULT);
    }
    if (name.startsWith("dups-ok")) {
      return List.of(Acknowledge.DUPS_OK);
    }
    if (!options.acknowledge().isEmpty()) {
      return options.acknowledge();
    }
    return group == Group.MAIN
        ? List.of(Acknowledge.CLIENT)
        : List.of(Acknowledge.CLIENT, Acknowledge.TRANSACTED);
  }

  public String heap() {
    return name.startsWith("backlog") ? "256m" : "2g";
  }
}
