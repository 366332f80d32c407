package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.ErrorGroup;
import io.reliablemessaging.Matches;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueOverview;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.Tenants;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.Fault;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds up what several shards have said. */
final class Sums {

  private Sums() {}

  private static <T, K> Collection<List<T>> grouped(Stream<T> items, Function<T, K> key) {
    Map<K, List<T>> groups = new LinkedHashMap<>();
    items.forEach(
        item -> groups.computeIfAbsent(key.apply(item), any -> new ArrayList<>()).add(item));
    return groups.values();
  }

  private static <T> long sum(List<T> items, ToLongFunction<T> figure) {
    return items.stream().mapToLong(figure).sum();
  }

  private static <T> double max(List<T> items, ToDoubleFunction<T> figure) {
    return items.stream().mapToDouble(figure).max().orElse(0);
  }

  private static String types(Stream<String> types) {
    return types.distinct().sorted().collect(Collectors.joining(", "));
  }

  static QueueOverview overview(List<QueueOverview> all) {
    return new QueueOverview(
        new QueueOverview.Store(
            types(all.stream().map(one -> one.store().type())),
            (int) max(all, one -> one.store().nodes())),
        Cluster.latest(all.stream().map(QueueOverview::sweeper).toList()),
        grouped(all.stream().flatMap(one -> one.queues().stream()), QueueStatus::name).stream()
            .map(Sums::status)
            .sorted(Comparator.comparing(QueueStatus::name))
            .toList());
  }

  /** The state is that of the shard where it is most urgent. */
  private static QueueStatus status(List<QueueStatus> all) {
    QueueStatus worst = Collections.min(all, Comparator.comparing(QueueStatus::state));
    Map<String, Instant> pausedUntil = new TreeMap<>();
    all.forEach(
        one ->
            one.pausedUntil()
                .forEach(
                    (flow, end) ->
                        pausedUntil.merge(
                            flow, end, BinaryOperator.maxBy(Comparator.naturalOrder()))));
    boolean counted = all.stream().allMatch(one -> one.countedAt() != null);
    return new QueueStatus(
        worst.name(),
        worst.kind(),
        sum(all, QueueStatus::pending),
        sum(all, QueueStatus::delayed),
        sum(all, QueueStatus::inFlight),
        sum(all, QueueStatus::deletePending),
        sum(all, QueueStatus::total),
        sum(all, QueueStatus::deadLetters),
        max(all, QueueStatus::oldestPendingSeconds),
        max(all, QueueStatus::oldestInFlightSeconds),
        // The same threads serve every shard.
        (int) max(all, QueueStatus::consumers),
        all.stream().flatMap(one -> one.paused().stream()).distinct().toList(),
        counted
            ? all.stream()
                .map(QueueStatus::countedAt)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(null)
            : null,
        worst.state(),
        worst.reason(),
        pausedUntil,
        all.stream().map(QueueStatus::outage).filter(Objects::nonNull).findFirst().orElse(null),
        worst.target());
  }

  static QueueDetail detail(List<QueueDetail> all) {
    List<QueueDetail.Holder> holders =
        grouped(all.stream().flatMap(one -> one.holders().stream()), QueueDetail.Holder::host)
            .stream()
            .map(
                same ->
                    new QueueDetail.Holder(
                        same.get(0).node(),
                        same.get(0).host(),
                        sum(same, QueueDetail.Holder::inFlight),
                        max(same, QueueDetail.Holder::oldestInFlightSeconds)))
            .toList();
    return new QueueDetail(
        status(all.stream().map(QueueDetail::status).toList()),
        all.get(0).settings(),
        all.stream().flatMap(one -> one.listeners().stream()).distinct().toList(),
        holders,
        (int) sum(all, QueueDetail::blockedProducers));
  }

  /** A fault makes the node unhealthy only if no shard works, so otherwise it gets another type. */
  static Diagnosis diagnosis(Map<String, Diagnosis> byShard, Map<String, String> down) {
    List<Diagnosis> all = List.copyOf(byShard.values());
    boolean anyWorks =
        all.stream().anyMatch(one -> one.problems().stream().noneMatch(Fault::isFault));
    String shardDown = Words.of(ProblemType.SHARD_DOWN);
    List<Diagnosis.Problem> problems = new ArrayList<>();
    down.forEach((shard, why) -> problems.add(ProblemType.SHARD_DOWN.on(null, shard, why)));
    Map<String, Diagnosis.Traffic> traffic = new TreeMap<>();
    byShard.forEach(
        (shard, one) -> {
          for (Diagnosis.Problem problem : one.problems()) {
            String type = anyWorks && Fault.isFault(problem) ? shardDown : problem.type();
            problems.add(
                new Diagnosis.Problem(
                    type,
                    problem.queue(),
                    "Shard '%s': %s".formatted(shard, problem.description())));
          }
          one.traffic().forEach((queue, own) -> traffic.merge(queue, own, Sums::traffic));
        });
    // A node has another id in each shard.
    List<Diagnosis.Node> nodes =
        grouped(
                all.stream().flatMap(one -> one.nodes().stream()),
                node -> List.of(node.host(), node.self()))
            .stream()
            .map(same -> Collections.min(same, Comparator.comparing(Diagnosis.Node::startedAt)))
            .toList();
    return new Diagnosis(
        types(all.stream().map(Diagnosis::storeType)),
        problems,
        types(all.stream().map(Diagnosis::wakeUps)),
        nodes,
        traffic);
  }

  private static Diagnosis.Traffic traffic(Diagnosis.Traffic one, Diagnosis.Traffic other) {
    return new Diagnosis.Traffic(
        one.sends() + other.sends(),
        one.acknowledgements() + other.acknowledgements(),
        one.redeliveries() + other.redeliveries(),
        one.blockedProducers() + other.blockedProducers());
  }

  static List<ErrorGroup> errors(List<List<ErrorGroup>> all) {
    return grouped(
            all.stream().flatMap(List::stream), group -> List.of(group.reason(), group.error()))
        .stream()
        .map(
            same ->
                new ErrorGroup(
                    same.get(0).reason(), same.get(0).error(), sum(same, ErrorGroup::count)))
        .sorted(ErrorGroups.LARGEST_FIRST)
        .toList();
  }

  static Matches matches(
      ShardCalls.Answers<Matches> answers, Function<MessagePage.Entry, @Nullable Instant> order) {
    List<Matches> all = answers.some();
    List<MessagePage.Entry> found =
        all.stream()
            .flatMap(one -> one.messages().stream())
            .sorted(
                Comparator.comparing(
                    entry -> Objects.requireNonNullElse(order.apply(entry), Instant.MAX)))
            .toList();
    return new Matches(
        found.stream().limit(QueueAdmin.MAX_PAGE_SIZE).toList(),
        answers.missed().isEmpty()
            && found.size() <= QueueAdmin.MAX_PAGE_SIZE
            && all.stream().allMatch(Matches::complete));
  }

  static Tenants tenants(List<Tenants> all) {
    List<Tenants.Backlog> listed = all.stream().flatMap(one -> one.tenants().stream()).toList();
    List<Tenants.Backlog> backlogs =
        grouped(listed.stream(), backlog -> Optional.ofNullable(backlog.tenant())).stream()
            .map(
                same ->
                    new Tenants.Backlog(
                        same.get(0).tenant(),
                        sum(same, Tenants.Backlog::pending),
                        sum(same, Tenants.Backlog::inFlight),
                        max(same, Tenants.Backlog::oldestPendingSeconds)))
            .sorted(Comparator.comparingLong(one -> -one.pending() - one.inFlight()))
            .toList();
    int repeated = listed.size() - backlogs.size();
    return new Tenants(
        backlogs.stream().limit(TenantBacklogs.MOST).toList(),
        (int) sum(all, Tenants::count) - repeated);
  }
}
