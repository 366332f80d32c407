package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.FailureLog;
import io.reliablemessaging.internal.store.DeadReason;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Why a message that was handed out was not acknowledged, and so what becomes of it. */
public record Failure(
    Kind kind,
    @Nullable Throwable cause,
    @Nullable Duration delay,
    @Nullable DeadReason deadReason) {

  private static final int MAX_ERROR_LENGTH = 2000;

  /** What the delivery counts as. */
  public enum Kind {
    /** The application never saw the message. */
    UNSEEN,
    /** A delivery that failed through no fault of the message. */
    UNCOUNTED,
    /** The listener wants the message later, and nothing has failed. */
    POSTPONED,
    /** The listener failed, but perhaps because of an outage, so it costs no attempt. */
    SPARED,
    /** An attempt, of which a message has {@code max-deliveries}. */
    COUNTED
  }

  public static Failure unseen() {
    return new Failure(Kind.UNSEEN, null, null, null);
  }

  public static Failure uncounted(@Nullable Throwable cause) {
    return new Failure(Kind.UNCOUNTED, cause, null, null);
  }

  public static Failure counted(@Nullable Throwable cause) {
    return new Failure(Kind.COUNTED, cause, null, null);
  }

  public static Failure retryAfter(Duration delay, @Nullable Throwable cause) {
    return new Failure(Kind.COUNTED, cause, delay, null);
  }

  public static Failure postponed(Duration delay) {
    return new Failure(Kind.POSTPONED, null, delay, null);
  }

  Failure spared() {
    return new Failure(Kind.SPARED, cause, delay, null);
  }

  public static Failure deadLetter(DeadReason reason, @Nullable Throwable cause) {
    return new Failure(Kind.COUNTED, cause, null, reason);
  }

  /** The root cause's class and message, cut to a length that is cheap to store. */
  @Nullable String error() {
    return cause == null ? null : FailureLog.text(FailureLog.root(cause), MAX_ERROR_LENGTH);
  }
}
