package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Product;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.workload.Workload.Group;
import io.reliablemessaging.benchmark.workload.Workload.Scenario;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.util.unit.DataSize;

/** Every workload, in the order of the report. */
public final class Workloads {
  private static final Predicate<Provider> ANY = provider -> true;
  private static final Predicate<Provider> OURS = Provider::isOurs;
  private static final Predicate<Provider> OURS_ON_A_SERVER = OURS.and(Provider::storesInDatabase);
  private static final Scenario FANIN = steady(Traffic.FANIN, Listeners.Plain.class);
  private static final Scenario DRAIN =
      run -> Measures.drain(run, run.app(), run.options().backlog());

  private static final List<Workload> ALL =
      List.of(
          new Workload("single", Group.MAIN, ANY, Single::run),
          new Workload("fanin", Group.MAIN, ANY, FANIN),
          new Workload("batch", Group.MAIN, ANY, steady(Traffic.BATCH, Listeners.Plain.class)),
          new Workload("drain", Group.MAIN, ANY, DRAIN),
          new Workload("business", Group.MAIN, ANY, Business::run),
          new Workload("latency", Group.MAIN, ANY, Latency::onOneNode),
          feature("fanout", ANY, Fanout::run),
          feature(
              "selector", ANY, steady(Traffic.fanin(Senders::regions), Listeners.Regions.class)),
          feature("request-reply", ANY, Features::requestReply),
          feature("async", oursAnd(Product.ACTIVEMQ), Features::async),
          feature("non-persistent", ANY, Features::nonPersistent),
          feature("groups", ANY, steady(Traffic.fanin(Senders::groups), Listeners.Groups.class)),
          feature("deduplication", oursAnd(Product.ARTEMIS), Features::deduplication),
          feature(
              "max-in-flight",
              OURS,
              run -> Measures.steady(run, run.app().withQueue("max-in-flight=8"), Traffic.FANIN)),
          feature("rate-limit", OURS, Features::rateLimit),
          feature("json", ANY, Features::json),
          feature("batch-listener", ANY, run -> Business.drainInBatches(run, Traffic.BATCH)),
          feature(
              "batch-listener-joined", ANY, run -> Business.drainInBatches(run, Business.JOINED)),
          feature(
              "transfer",
              OURS.or(List.of(Provider.ARTEMIS, Provider.ARTEMIS_TCP)::contains),
              Features::transfer),
          feature("dups-ok-fanin", ANY, FANIN),
          feature("dups-ok-drain", ANY, DRAIN),
          feature("jms-client", ANY, steady(Traffic.fanin(Senders::client), Listeners.Plain.class)),
          feature(
              "jms-context", ANY, steady(Traffic.fanin(Senders::context), Listeners.Plain.class)),
          feature(
              "stock-container",
              ANY,
              steady(Traffic.FANIN, Listeners.StockFactory.class, Listeners.Plain.class)),
          feature("latency-nodes", OURS_ON_A_SERVER, Latency::betweenNodes),
          new Workload("body-100b", Group.BODIES, ANY, Features.bodies(DataSize.ofBytes(100), 16)),
          new Workload(
              "body-100k", Group.BODIES, ANY, Features.bodies(DataSize.ofKilobytes(100), 16)),
          new Workload("body-10m", Group.BODIES, ANY, Features.bodies(DataSize.ofMegabytes(10), 2)),
          new Workload("backlog", Group.SCALE, OURS, Backlogs::waiting),
          new Workload("sweep", Group.SCALE, OURS, Backlogs::sweep),
          new Workload("delayed", Group.SCALE, OURS, Parked::delayed),
          new Workload("blocked-group", Group.SCALE, OURS, Parked::blockedGroup),
          new Workload("unmatched", Group.SCALE, OURS, Parked::unmatched),
          new Workload("snapshot", Group.SCALE, Provider.POSTGRESQL::equals, Endurance::snapshot),
          new Workload("sustained", Group.SCALE, OURS, Endurance::sustained),
          new Workload("idle", Group.SCALE, OURS, Idle::run),
          new Workload("nodes", Group.SCALE, OURS_ON_A_SERVER, Nodes::run));

  private Workloads() {}

  /** The workloads with these names, or in the groups with these names, in the order given. */
  public static List<Workload> named(List<String> names) {
    return names.stream().flatMap(name -> matching(name).stream()).distinct().toList();
  }

  private static List<Workload> matching(String name) {
    List<Workload> found =
        ALL.stream()
            .filter(
                workload ->
                    workload.name().equals(name) || workload.group().name().equalsIgnoreCase(name))
            .toList();
    if (found.isEmpty()) {
      throw new IllegalArgumentException(
          "There is no workload '"
              + name
              + "'. Choose from main, features, bodies, scale, "
              + ALL.stream().map(Workload::name).collect(Collectors.joining(", ")));
    }
    return found;
  }

  private static Workload feature(String name, Predicate<Provider> providers, Scenario scenario) {
    return new Workload(name, Group.FEATURES, providers, scenario);
  }

  private static Predicate<Provider> oursAnd(Product peer) {
    return OURS.or(provider -> provider.product() == peer);
  }

  private static Scenario steady(Traffic traffic, Class<?>... listeners) {
    return run -> Measures.steady(run, run.app().listeners(listeners), traffic);
  }
}
