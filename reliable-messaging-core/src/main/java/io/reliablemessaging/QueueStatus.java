package io.reliablemessaging;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The figures of one queue, over all nodes.
 *
 * @param kind spelled as in the settings, such as {@code dead-letter}
 * @param inFlight claimed by nodes, prefetch included
 * @param total the sum of the four counts before it
 * @param deadLetters messages from this queue that wait in a dead-letter queue
 * @param oldestPendingSeconds how long the oldest pending message has been due; 0 with none
 * @param oldestInFlightSeconds how long ago the oldest claim was made; 0 with none
 * @param paused the paused flows, such as {@code receive} and {@code transfer-out}
 * @param countedAt when the counts were exact; a queue that is costly to count is counted less
 *     often. Null until a node has first counted a long queue: the counts are then lower bounds.
 * @param reason why it is in its state and what to do, unless all is well
 * @param pausedUntil by flow, the end of each pause that has one
 * @param target where it forwards its messages, if it does and this node knows
 */
public record QueueStatus(
    String name,
    String kind,
    long pending,
    long delayed,
    long inFlight,
    long deletePending,
    long total,
    long deadLetters,
    double oldestPendingSeconds,
    double oldestInFlightSeconds,
    int consumers,
    List<String> paused,
    @Nullable Instant countedAt,
    QueueState state,
    @Nullable String reason,
    Map<String, Instant> pausedUntil,
    @Nullable Outage outage,
    @Nullable String target) {

  /** An outage that the queue waits out. A probe that is overdue comes when a consumer is free. */
  public record Outage(Instant since, Instant nextProbeAt) {}

  /**
   * Returns the longer of the two ages. For a transfer or relay queue it is how far the target
   * lags.
   */
  public double lagSeconds() {
    return Math.max(oldestPendingSeconds, oldestInFlightSeconds);
  }
}
