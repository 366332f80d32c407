package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Times;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Decides what becomes of a message whose delivery has failed. */
final class RetryRule {

  private RetryRule() {}

  /** {@code history} is the message's before this failure. */
  static Outcome outcome(QueueEntry queue, History history, Failure failure, long now) {
    QueuePolicy policy = queue.policy();
    boolean attempt = failure.kind() == Failure.Kind.COUNTED;
    int failures = 1 + (attempt ? history.attempts() : history.deliveries());
    DeadReason reason = failure.deadReason();
    if (reason == null
        && attempt
        && policy.maxDeliveries() != null
        && failures >= policy.maxDeliveries()) {
      reason = DeadReason.MAX_DELIVERIES;
    }
    // Moving a letter within its own queue would deliver it again at once, without end.
    if (reason != null && !queue.name().equals(policy.deadLetterQueue())) {
      return new Outcome(Outcome.Kind.DEAD_LETTER, attempt, failure.error(), 0, reason);
    }
    if (failure.delay() == null && failures <= Tuning.IMMEDIATE_REDELIVERIES) {
      return new Outcome(Outcome.Kind.REDELIVER, attempt, failure.error(), 0, null);
    }
    Duration delay =
        failure.delay() != null
            ? failure.delay()
            : policy.retry().delay(failures - Tuning.IMMEDIATE_REDELIVERIES);
    // Unlike toMillis, this conversion does not overflow.
    long dueAt = Times.after(now, Math.max(0, TimeUnit.MILLISECONDS.convert(delay)));
    return new Outcome(Outcome.Kind.RETRY, attempt, failure.error(), dueAt, null);
  }
}
