package io.reliablemessaging.internal.store;

import io.reliablemessaging.ErrorCodes;
import jakarta.jms.JMSException;
import org.jspecify.annotations.Nullable;

/** A failure of a store. */
public final class StoreException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  /** What went wrong, as far as it matters to a caller. */
  public enum Kind {
    /** The store is at fault, not the work: other work would fail too. */
    UNAVAILABLE,
    TIMEOUT,
    /** The disk had no room, though it may have for a smaller commit. */
    FULL,
    OTHER
  }

  private final Kind kind;
  private final boolean outcomeUnknown;

  public StoreException(
      @Nullable String what, @Nullable Throwable cause, Kind kind, boolean outcomeUnknown) {
    super(
        (outcomeUnknown
                ? "The store failed during a commit, which may or may not have taken effect: "
                : "The store failed: ")
            + what,
        cause);
    this.kind = kind;
    this.outcomeUnknown = outcomeUnknown;
  }

  /** Nothing was written, because the store could not be had in time. */
  public static StoreException unavailable(String why) {
    return new StoreException(why, null, Kind.UNAVAILABLE, false);
  }

  /** A write was ended by something other than the database, such as a lack of memory. */
  public static StoreException of(Throwable cause, boolean outcomeUnknown) {
    return new StoreException(cause.toString(), cause, Kind.OTHER, outcomeUnknown);
  }

  /** The work may have committed, so it must not be repeated blindly. */
  public boolean isOutcomeUnknown() {
    return outcomeUnknown;
  }

  public boolean isUnavailable() {
    return outcomeUnknown || kind == Kind.UNAVAILABLE;
  }

  public boolean isTimeout() {
    return kind == Kind.TIMEOUT;
  }

  public boolean isFull() {
    return kind == Kind.FULL;
  }

  /** This failure for a caller of the Jakarta Messaging API. */
  public JMSException toJmsException() {
    String code = outcomeUnknown ? ErrorCodes.OUTCOME_UNKNOWN : ErrorCodes.STORE_FAILED;
    var exception = new JMSException(getMessage(), code, this);
    exception.initCause(this);
    return exception;
  }
}
