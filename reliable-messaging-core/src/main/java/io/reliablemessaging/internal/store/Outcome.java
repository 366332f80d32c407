package io.reliablemessaging.internal.store;

import org.jspecify.annotations.Nullable;

/**
 * What becomes of a claimed message. The last three kinds record a failed delivery.
 *
 * @param attempt whether that delivery counts towards {@code max-deliveries}
 * @param dueAt when a retry is due
 * @param reason why a dead letter is one
 * @param failedAt when the listener failed, or 0 if it is not to blame
 */
public record Outcome(
    Kind kind,
    boolean attempt,
    @Nullable String error,
    long dueAt,
    @Nullable DeadReason reason,
    long failedAt) {

  public static final Outcome ACKNOWLEDGE = new Outcome(Kind.ACKNOWLEDGE, false, null, 0, null, 0);
  public static final Outcome GIVE_BACK = new Outcome(Kind.GIVE_BACK, false, null, 0, null, 0);

  public boolean isFailure() {
    return kind != Kind.ACKNOWLEDGE && kind != Kind.GIVE_BACK;
  }

  /** Whether the listener, or the target of a forwarder, has failed on the message. */
  public boolean isBlamed() {
    return failedAt != 0 || (reason != null && error != null);
  }

  public History after(History before, long queueId, long now) {
    Trail trail = before.trail();
    if (isBlamed()) {
      trail = trail.failed(failedAt != 0 ? failedAt : now, queueId, error);
    }
    return isFailure() ? before.failed(attempt, error, failedAt, trail) : before;
  }

  /** The ways out of the claimed state. */
  public enum Kind {
    /** It is removed or becomes delete-pending, as its queue and its settlement say. */
    ACKNOWLEDGE,
    /**
     * Nobody saw it, and it is ready again ahead of the fresh messages of its priority. A
     * {@linkplain Claim#follows() follower} is parked, until a claim is told of its group.
     */
    GIVE_BACK,
    /** It stays claimed, to be handed out again at once. */
    REDELIVER,
    /** It waits until it is due, and goes on holding up its group. */
    RETRY,
    /** It moves to its queue's dead-letter queue. */
    DEAD_LETTER
  }
}
