package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Provider;
import java.util.List;
import java.util.function.Predicate;

/**
 * A named piece of load.
 *
 * @param providers those that have the feature
 */
public record Workload(String name, Group group, Predicate<Provider> providers, Scenario scenario) {

  /** Workloads that are chosen together. Those at scale each get a JVM and a store of their own. */
  public enum Group {
    MAIN,
    FEATURES,
    BODIES,
    SCALE
  }

  /** Runs a workload and reports its figures; throws if a message is not accounted for. */
  public interface Scenario {
    void run(Run run) throws Exception;
  }

  /** Whether a provider that stores messages in files still needs a database server. */
  public boolean writesRows() {
    return name.equals("business") || name.startsWith("batch-listener");
  }

  public boolean countsStatements() {
    return name.equals("idle");
  }

  public boolean isBridged() {
    return name.equals("transfer");
  }

  /** The listener modes to try on the provider, of those that the options allow a peer. */
  public List<Acknowledge> modes(Provider provider, Options options) {
    if (provider.isOurs()) {
      return List.of(Acknowledge.DEFAULT);
    }
    return name.startsWith("dups-ok") ? List.of(Acknowledge.DUPS_OK) : options.acknowledge();
  }

  public String heap() {
    return name.equals("backlog") ? "256m" : "2g";
  }
}
