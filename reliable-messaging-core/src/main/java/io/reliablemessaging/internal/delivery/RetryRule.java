package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Times;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Decides what becomes of a message whose delivery has failed. */
final class RetryRule {

  private RetryRule() {}

  /** {@code history} is the message's before this failure. */
  static Outcome outcome(QueueEntry queue, History history, Failure failure, long now) {
    QueuePolicy.Retry retry = queue.policy().retry();
    boolean attempt = failure.kind() == Failure.Kind.COUNTED;
    boolean spared = failure.kind() == Failure.Kind.SPARED;
    long failedAt = attempt || spared ? now : 0;
    DeadReason reason = failure.deadReason();
    if (reason == null && failedAt != 0 && giveUpAt(retry, history, now) <= now) {
      reason = DeadReason.GAVE_UP;
    } else if (reason == null && attempt && isLastAttempt(queue, history)) {
      reason = DeadReason.MAX_DELIVERIES;
    }
    // Moving a letter within its own queue would deliver it again at once, without end.
    if (reason != null && !queue.name().equals(queue.policy().deadLetterQueue())) {
      return new Outcome(Outcome.Kind.DEAD_LETTER, attempt, failure.error(), 0, reason, failedAt);
    }
    int failures = 1 + (attempt ? history.attempts() : history.deliveries());
    Duration asked = failure.delay();
    if (asked == null && !spared && failures <= retry.immediate()) {
      return new Outcome(Outcome.Kind.REDELIVER, attempt, failure.error(), 0, null, failedAt);
    }
    // Unlike toMillis, this conversion does not overflow.
    long millis =
        asked != null
            ? Math.max(0, TimeUnit.MILLISECONDS.convert(asked))
            : backOff(retry, Math.max(1, failures - retry.immediate()));
    if (asked == null && reason == null && failedAt != 0) {
      // The last try comes when the time is up, and not a whole wait later.
      millis = Math.min(millis, giveUpAt(retry, history, now) - now);
    }
    return new Outcome(
        Outcome.Kind.RETRY, attempt, failure.error(), Times.after(now, millis), null, failedAt);
  }

  /** Whether one more failed attempt makes the message a dead letter by their count. */
  static boolean isLastAttempt(QueueEntry queue, History history) {
    QueuePolicy policy = queue.policy();
    Integer max = policy.maxDeliveries();
    return policy.retry().giveUpAfter() == null && max != null && history.attempts() + 1 >= max;
  }

  private static long giveUpAt(QueuePolicy.Retry retry, History history, long now) {
    Duration after = retry.giveUpAfter();
    long first = history.firstFailedAt() == 0 ? now : history.firstFailedAt();
    return after == null ? Times.NEVER : first + after.toMillis();
  }

  /** Messages that failed together must not all come back together. */
  private static long backOff(QueuePolicy.Retry retry, int n) {
    double stretch = 1 + retry.jitter() * ThreadLocalRandom.current().nextDouble();
    return (long) (retry.delay(n).toMillis() * stretch);
  }
}
