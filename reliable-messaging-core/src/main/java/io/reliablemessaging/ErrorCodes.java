package io.reliablemessaging;

/**
 * What {@code getErrorCode()} gives on a {@code JMSException}, a {@code JMSRuntimeException} and
 * Spring's {@code JmsException}. A send that throws with any code but {@link #OUTCOME_UNKNOWN}, or
 * with none, was not stored.
 */
public final class ErrorCodes {

  /** The send or commit may have been stored. Repeat it only with a deduplication id. */
  public static final String OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN";

  /** The store failed, and nothing was written. */
  public static final String STORE_FAILED = "STORE_FAILED";

  private ErrorCodes() {}
}
