package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueState;
import io.reliablemessaging.internal.admin.NodeReport.Activity;
import io.reliablemessaging.internal.admin.NodeReport.Lately;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.QueueEntry;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides a queue's state, for the endpoint, health, the meters and the dashboard alike.
 *
 * @param tolerance how long a forwarder may make no progress
 */
record Verdict(QueueEntry queue, Activity activity, Lately lately, Duration tolerance) {

  private static final int SLOW_SECONDS = 30;
  private static final int SUCCESSES_PER_FAILURE = 10;

  /**
   * What the store says of the queue.
   *
   * @param lagSeconds how long its oldest message has been pending or in flight
   * @param hasFailedRetry whether the next retry is that of a failure, and not a postponed message
   * @param atMaxBytes whether one more message of the usual size would exceed its max-bytes
   */
  record Facts(
      Counts.Undelivered waiting,
      double lagSeconds,
      long deadLetters,
      boolean counted,
      boolean hasFailedRetry,
      boolean atMaxBytes) {}

  /** The states that hold, most urgent first. The last is always idle. */
  List<QueueState> states(Facts facts) {
    return Stream.of(QueueState.values()).filter(state -> holds(state, facts)).toList();
  }

  /** False if it can have no state that is a problem, whatever a count would find. */
  boolean mayHaveProblem(boolean hasRetries) {
    QueuePolicy policy = queue.policy();
    return isStill()
        || hasRetries
        || lately.failures() + lately.refusals() + activity.blockedProducers() > 0
        || queue.outageSince() != 0
        || policy.maxMessages() != null
        || policy.maxBytes() != null;
  }

  private boolean holds(QueueState state, Facts facts) {
    Counts.Undelivered waiting = facts.waiting;
    boolean forwards = queue.policy().forwards();
    boolean deadLetterQueue = queue.policy().kind() == QueueKind.DEAD_LETTER;
    return switch (state) {
      case STALLED -> forwards && isStill() && facts.lagSeconds * 1000 > tolerance.toMillis();
      case FULL -> isFull(facts);
      case OUTAGE -> queue.outageSince() != 0;
      case PAUSED -> queue.definition().paused() != 0;
      case NO_CONSUMER -> !forwards && isStill() && waiting.pending() > 0;
      case FAILING ->
          queue.outageSince() == 0
              && (lately.failures() * SUCCESSES_PER_FAILURE > lately.successes()
                  || (facts.hasFailedRetry && lately.successes() == 0));
      case SLOW -> !deadLetterQueue && facts.lagSeconds > SLOW_SECONDS;
      case DEAD_LETTERS ->
          deadLetterQueue
              ? waiting.pending() > 0
              : facts.deadLetters > 0 && lately.successes() == 0;
      case COUNTING -> !facts.counted;
      case FLOWING ->
          activity.sends() + activity.acknowledgements() > 0
              || waiting.pending() + waiting.inFlight() > 0;
      case DELAYED -> waiting.delayed() > 0;
      case IDLE -> true;
    };
  }

  /** Whether nothing takes messages from a queue that ought to be emptied. */
  private boolean isStill() {
    QueuePolicy policy = queue.policy();
    return activity.acknowledgements() == 0
        && (policy.forwards()
            ? !queue.isPaused(QueueFlow.TRANSFER_OUT)
            : activity.consumers() == 0
                && policy.kind() != QueueKind.DEAD_LETTER
                && policy.kind() != QueueKind.SHARED_SEND);
  }

  /**
   * Senders in transactions, and those that are refused, never wait, so waiting ones cannot tell.
   */
  private boolean isFull(Facts facts) {
    QueuePolicy policy = queue.policy();
    Long most = policy.maxMessages();
    // The limit of the store, or of another system's queue, also refuses sends to an empty queue.
    boolean emptied = facts.waiting.all() == 0 && (most != null || policy.maxBytes() != null);
    return (most != null && facts.waiting.all() >= most)
        || facts.atMaxBytes
        || (lately.refusals() > 0 && !emptied)
        || (activity.blockedProducers() > 0 && !queue.isPaused(QueueFlow.SEND));
  }

  /** The cause and the cure, or null for a state in which all is well. */
  @Nullable String reason(QueueState state, long now) {
    Diagnosis.Problem problem = problem(state, now);
    return problem != null
        ? problem.description()
        : switch (state) {
          case PAUSED ->
              "An operator has paused it. A pause lasts until its end, or until it is resumed.";
          case SLOW ->
              "A message has waited or been in flight for over %d s. Raise concurrency, or release a message that is stuck."
                  .formatted(SLOW_SECONDS);
          case DEAD_LETTERS ->
              "Dead letters wait. Mend their cause and redrive them, or purge them.";
          case COUNTING -> "It is long, and its first count has not finished.";
          default -> null;
        };
  }

  /** What health reports of a state, if anything. */
  Diagnosis.@Nullable Problem problem(QueueState state, long now) {
    String name = queue.name();
    return switch (state) {
      case STALLED -> ProblemType.TRANSFER_STALLED.on(name);
      case FULL -> ProblemType.FULL.on(name);
      case OUTAGE -> ProblemType.OUTAGE.on(name, (now - queue.outageSince()) / 1000);
      case NO_CONSUMER -> ProblemType.NO_CONSUMER.on(name);
      case FAILING -> ProblemType.FAILING.on(name);
      default -> null;
    };
  }
}
