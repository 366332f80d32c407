package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Product;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.workload.Parked.Past;
import io.reliablemessaging.benchmark.workload.Workload.Group;
import io.reliablemessaging.benchmark.workload.Workload.Scenario;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.unit.DataSize;

/** Every workload, in the order of the report. */
public final class Workloads {
  private static final Predicate<Provider> JMS = provider -> provider.product().hasJms();
  private static final Predicate<Provider> OURS = Provider::isOurs;
  private static final Predicate<Provider> OURS_ON_A_SERVER = OURS.and(Provider::storesInDatabase);
  private static final Predicate<Provider> POSTGRESQL = Provider.POSTGRESQL::equals;
  private static final Predicate<Provider> WITH_A_SERVER =
      JMS.and(provider -> provider.storesInDatabase() || provider.isRemote());
  private static final Scenario FANIN = steady(Traffic.FANIN, Listeners.Plain.class);
  private static final Scenario DRAIN = run -> Measures.drain(run, run.app(), run.backlog());

  private static final List<Workload> MAIN =
      Stream.of(
              withJdbcAndJpa("business", provider -> true, Business::run),
              withJdbcAndJpa("ordered", JMS, Business::ordered),
              withJdbcAndJpa("bare", OURS_ON_A_SERVER, Business::bare),
              withJdbcAndJpa("joined-backlog", JMS, Business::joinedBacklog),
              withJdbcAndJpa("bulk", JMS, Business::bulk),
              withJdbcAndJpa("events", oursAnd(Product.MODULITH), Business::events))
          .flatMap(List::stream)
          .toList();

  private static final List<Workload> OTHERS =
      List.of(
          // It is first, so that it meets no other workload's clean-up.
          new Workload("latency", Group.COMMITS, JMS, Latency::onOneNode),
          new Workload("single", Group.COMMITS, JMS, Single::run),
          new Workload("fanin", Group.COMMITS, JMS, FANIN),
          new Workload("batch", Group.COMMITS, JMS, steady(Traffic.BATCH, Listeners.Plain.class)),
          new Workload("drain", Group.COMMITS, JMS, DRAIN),
          new Workload(
              "groups",
              Group.COMMITS,
              JMS,
              steady(Traffic.fanin(Senders::groups), Listeners.Groups.class)),
          new Workload("request-reply", Group.COMMITS, JMS, Features::requestReply),
          new Workload("latency-after-load", Group.COMMITS, WITH_A_SERVER, Latency::afterLoad),
          feature("fanout", JMS, Fanout::run),
          feature(
              "selector", JMS, steady(Traffic.fanin(Senders::regions), Listeners.Regions.class)),
          feature("async", oursAnd(Product.ACTIVEMQ), Features::async),
          feature("non-persistent", JMS, Features::nonPersistent),
          feature("deduplication", oursAnd(Product.ARTEMIS), Features::deduplication),
          feature(
              "max-in-flight",
              OURS,
              run -> Measures.steady(run, run.app().withQueue("max-in-flight=8"), Traffic.FANIN)),
          feature("rate-limit", OURS, Features::rateLimit),
          feature("json", JMS, Features::json),
          feature("batch-listener", JMS, run -> Business.drainInBatches(run, Traffic.BATCH)),
          feature(
              "batch-listener-joined", JMS, run -> Business.drainInBatches(run, Business.JOINED)),
          feature(
              "transfer",
              OURS.or(List.of(Provider.ARTEMIS, Provider.ARTEMIS_TCP)::contains),
              Features::transfer),
          feature("dups-ok-fanin", JMS, FANIN),
          feature("dups-ok-drain", JMS, DRAIN),
          feature("jms-client", JMS, steady(Traffic.fanin(Senders::client), Listeners.Plain.class)),
          feature(
              "jms-context", JMS, steady(Traffic.fanin(Senders::context), Listeners.Plain.class)),
          feature(
              "stock-container",
              JMS,
              steady(Traffic.FANIN, Listeners.StockFactory.class, Listeners.Plain.class)),
          feature("latency-nodes", OURS_ON_A_SERVER, Latency::betweenNodes),
          new Workload("body-100b", Group.BODIES, JMS, Features.bodies(DataSize.ofBytes(100), 16)),
          new Workload(
              "body-100k", Group.BODIES, JMS, Features.bodies(DataSize.ofKilobytes(100), 16)),
          new Workload("body-10m", Group.BODIES, JMS, Features.bodies(DataSize.ofMegabytes(10), 2)),
          new Workload("backlog", Group.SCALE, OURS, run -> Backlogs.waiting(run, Traffic.BATCH)),
          new Workload(
              "backlog-rows",
              Group.SCALE,
              OURS,
              run -> Backlogs.waiting(run, Traffic.BATCH_OF_ROWS)),
          new Workload("find", Group.SCALE, OURS, Finding::run),
          new Workload("sweep", Group.SCALE, OURS, Backlogs::sweep),
          new Workload("delayed", Group.SCALE, OURS, Parked::delayed),
          new Workload("blocked-group", Group.SCALE, OURS, Parked.blockedGroup(Past.NONE)),
          new Workload(
              "blocked-once-delayed", Group.SCALE, OURS, Parked.blockedGroup(Past.DELAYED)),
          new Workload("blocked-redriven", Group.SCALE, OURS, Parked.blockedGroup(Past.REDRIVEN)),
          new Workload("unmatched", Group.SCALE, OURS, Parked.unmatched(Past.NONE)),
          new Workload("once-delayed", Group.SCALE, OURS, Parked.unmatched(Past.DELAYED)),
          new Workload("redriven", Group.SCALE, OURS, Parked.unmatched(Past.REDRIVEN)),
          new Workload("stuck-groups", Group.SCALE, OURS, StuckGroups::run),
          new Workload("snapshot", Group.SCALE, POSTGRESQL, Endurance::snapshot),
          new Workload("snapshot-mixed", Group.SCALE, POSTGRESQL, Endurance::snapshotMixed),
          new Workload("sustained", Group.SCALE, OURS, Endurance::sustained),
          new Workload(
              "sustained-business", Group.SCALE, OURS_ON_A_SERVER, Endurance::sustainedBusiness),
          new Workload("idle", Group.SCALE, OURS, Idle::run),
          new Workload("nodes", Group.SCALE, OURS_ON_A_SERVER, Nodes::run),
          new Workload("shards", Group.SCALE, POSTGRESQL, Sharding::business),
          new Workload("idle-shards", Group.SCALE, POSTGRESQL, Sharding::idle),
          new Workload("log-volume", Group.SCALE, POSTGRESQL, LogVolume::writeAhead),
          new Workload("binlog-volume", Group.SCALE, Provider.MARIADB::equals, LogVolume::binary),
          new Workload("client-business", Group.CLIENT, OURS, ClientSends::business),
          new Workload("client-business-jpa", Group.CLIENT, OURS, ClientSends::business),
          new Workload("client-fanin", Group.CLIENT, OURS, ClientSends::fanin),
          new Workload("relay", Group.CLIENT, OURS, KafkaRelay::backlog),
          new Workload("relay-latency", Group.CLIENT, OURS, KafkaRelay::latency),
          new Workload("key-changes", Group.CLIENT, OURS, KeyChanges::run),
          new Workload("tenants", Group.CLIENT, OURS, Tenants::run),
          new Workload("schedules", Group.CLIENT, OURS, Schedules::run));

  private static final List<Workload> ALL = Stream.concat(MAIN.stream(), OTHERS.stream()).toList();

  private Workloads() {}

  /** The workloads with these names, or in the groups with these names, in the order given. */
  public static List<Workload> named(List<String> names) {
    return names.stream().flatMap(name -> matching(name).stream()).distinct().toList();
  }

  public static boolean isMain(String name) {
    return MAIN.stream().anyMatch(workload -> workload.name().equals(name));
  }

  private static List<Workload> matching(String name) {
    List<Workload> found =
        ALL.stream()
            .filter(
                workload ->
                    workload.name().equals(name) || workload.group().name().equalsIgnoreCase(name))
            .toList();
    if (found.isEmpty()) {
      String choices =
          Stream.concat(
                  Stream.of(Group.values()).map(Group::toString), ALL.stream().map(Workload::name))
              .collect(Collectors.joining(", "));
      throw new IllegalArgumentException(
          "There is no workload '" + name + "'. Choose from " + choices);
    }
    return found;
  }

  private static List<Workload> withJdbcAndJpa(
      String name, Predicate<Provider> providers, Scenario scenario) {
    return List.of(
        new Workload(name, Group.MAIN, providers, scenario),
        new Workload(name + Workload.JPA, Group.MAIN, providers, scenario));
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
