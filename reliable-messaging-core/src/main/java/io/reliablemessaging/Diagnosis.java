package io.reliablemessaging;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How the system is doing.
 *
 * @param wakeUps how this node learns of other nodes' sends: {@code notifications}, {@code
 *     polling}, or {@code in-process} on the embedded store
 * @param traffic by queue, over all nodes; quiet queues are left out
 */
public record Diagnosis(
    String storeType,
    List<Problem> problems,
    String wakeUps,
    List<Node> nodes,
    Map<String, Traffic> traffic) {

  /**
   * Something that needs attention.
   *
   * @param type {@code no-consumer}, {@code full}, {@code failing}, {@code outage}, {@code
   *     producers-blocked}, {@code sweeper-behind}, {@code transfer-stalled}, {@code old-snapshot}
   *     or {@code polling}; or one of those that make the node unhealthy: {@code store-damaged},
   *     {@code disk-full}, {@code store-unwritable} and {@code claims-failing}
   * @param description what is wrong and what to do; it holds no error text and no message content
   */
  public record Problem(String type, @Nullable String queue, String description) {}

  /**
   * A node that holds a lease.
   *
   * @param self whether it is the one that answers
   */
  public record Node(String id, String host, Instant startedAt, int consumers, boolean self) {}

  /** Messages a second over the last few seconds, and the sends that wait for room now. */
  public record Traffic(
      double sends, double acknowledgements, double redeliveries, int blockedProducers) {}
}
