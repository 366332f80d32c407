package io.reliablemessaging;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One queue in full.
 *
 * @param settings those in effect on this node, by their names in {@code rm.queues}; no secrets
 * @param blockedProducers sends that wait for room in the queue, on all nodes
 */
public record QueueDetail(
    QueueStatus status,
    Map<String, Object> settings,
    List<Listener> listeners,
    List<Holder> holders,
    int blockedProducers) {

  /**
   * A listener on some node.
   *
   * @param guarantee {@code exactly-once}, {@code at-least-once} or {@code at-most-once}
   * @param reason why it has no more than that
   */
  public record Listener(String name, String host, String guarantee, @Nullable String reason) {}

  /** A node that has claimed messages of the queue. */
  public record Holder(String node, String host, long inFlight, double oldestInFlightSeconds) {}
}
