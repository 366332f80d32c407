package io.reliablemessaging.internal.admin;

import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.internal.admin.NodeReport.Activity;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.topics.SubscriptionRequest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/** The living nodes at one moment, with their reports added up. */
record Cluster(List<Member> members) {

  record Member(long id, String host, long startedAt, NodeReport report) {

    int consumers() {
      return report.queues().values().stream().mapToInt(Activity::consumers).sum();
    }
  }

  Activity activity(QueueEntry queue) {
    Activity sum = Activity.NONE;
    for (Member member : members) {
      sum = sum.plus(member.report.queues().getOrDefault(queue.id(), Activity.NONE));
    }
    return sum;
  }

  int consumers(QueueEntry queue) {
    return activity(queue).consumers();
  }

  String host(long node) {
    return members.stream()
        .filter(member -> member.id == node)
        .map(Member::host)
        .findAny()
        .orElse("a node whose lease has lapsed");
  }

  List<QueueDetail.Listener> listeners(QueueEntry queue) {
    List<QueueDetail.Listener> found = new ArrayList<>();
    for (Member member : members) {
      for (LocalListeners.Entry listener : member.report.listeners()) {
        if (consumes(listener, queue)) {
          found.add(
              new QueueDetail.Listener(
                  listener.name(), member.host, listener.guarantee(), listener.reason()));
        }
      }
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

  /** The latest run of any node, with any node's trouble. */
  QueueSweeper.Status sweeper() {
    List<QueueSweeper.Status> all = members.stream().map(node -> node.report.sweeper()).toList();
    QueueSweeper.Status latest =
        all.stream()
            .max(
                Comparator.comparing(run -> Objects.requireNonNullElse(run.lastRun(), Instant.MIN)))
            .orElse(NodeReport.EMPTY.sweeper());
    return new QueueSweeper.Status(
        latest.lastRun(),
        latest.lastDeleted(),
        all.stream().anyMatch(QueueSweeper.Status::behind),
        all.stream()
            .map(QueueSweeper.Status::lastError)
            .filter(Objects::nonNull)
            .findAny()
            .orElse(null));
  }
}
