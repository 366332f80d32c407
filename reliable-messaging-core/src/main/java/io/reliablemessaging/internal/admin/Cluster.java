package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueSweeper.Status;
import io.reliablemessaging.internal.admin.NodeReport.Activity;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.store.NodeStore.Node;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.topics.SubscriptionRequest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The living nodes at one moment, with their reports added up. */
record Cluster(Map<Node, NodeReport> reports) {

  Activity activity(QueueEntry queue) {
    return reports.values().stream()
        .map(report -> report.queues().getOrDefault(queue.id(), Activity.NONE))
        .reduce(Activity.NONE, Activity::plus);
  }

  NodeReport.Lately lately(QueueEntry queue) {
    return reports.values().stream()
        .map(report -> report.lately().getOrDefault(queue.id(), NodeReport.Lately.NONE))
        .reduce(NodeReport.Lately.NONE, NodeReport.Lately::plus);
  }

  String host(long id) {
    return reports.keySet().stream()
        .filter(node -> node.id() == id)
        .map(Node::host)
        .findAny()
        .orElse("a node whose lease has lapsed");
  }

  List<Diagnosis.Node> nodes(long self) {
    List<Diagnosis.Node> nodes = new ArrayList<>();
    reports.forEach(
        (node, report) -> {
          int consumers = report.queues().values().stream().mapToInt(Activity::consumers).sum();
          String id = Long.toString(node.id());
          Instant started = Instant.ofEpochMilli(node.startedAt());
          nodes.add(new Diagnosis.Node(id, node.host(), started, consumers, node.id() == self));
        });
    return nodes.stream().sorted(Comparator.comparing(Diagnosis.Node::host)).toList();
  }

  List<QueueDetail.Listener> listeners(QueueEntry queue) {
    List<QueueDetail.Listener> found = new ArrayList<>();
    for (Map.Entry<Node, NodeReport> node : reports.entrySet()) {
      String host = node.getKey().host();
      node.getValue().listeners().stream()
          .filter(one -> consumes(one, queue))
          .map(one -> new QueueDetail.Listener(one.name(), host, one.guarantee(), one.reason()))
          .forEach(found::add);
    }
    return found;
  }

  private static boolean consumes(LocalListeners.Entry listener, QueueEntry queue) {
    QueueDefinition.Subscription subscription = queue.definition().subscription();
    if (subscription == null) {
      return !listener.topic() && listener.destination().equals(queue.name());
    }
    String name = listener.subscription();
    return name != null
        && listener.destination().equals(subscription.topic())
        && SubscriptionRequest.isQueueOf(queue.name(), name);
  }

  /** The latest sweep by any node. It is behind, or has an error, if any node's is or has. */
  Status sweeper() {
    return latest(reports.values().stream().map(NodeReport::sweeper).toList());
  }

  static Status latest(List<Status> all) {
    Status latest =
        all.stream()
            .filter(run -> run.lastRun() != null)
            .max(Comparator.comparing(Status::lastRun))
            .orElse(NodeReport.EMPTY.sweeper());
    return new Status(
        latest.lastRun(),
        latest.lastDeleted(),
        all.stream().anyMatch(Status::behind),
        all.stream().map(Status::lastError).filter(Objects::nonNull).findAny().orElse(null));
  }
}
