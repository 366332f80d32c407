package io.reliablemessaging;

/**
 * Dead letters that failed alike.
 *
 * @param reason their {@code JMS_RM_DeadReason}
 * @param error the first line of their last error, with {@code #} for each number and UUID, so that
 *     "order 17" and "order 18" fall together. An HTTP status stays. Empty if they have none, and
 *     {@link #OTHER} for those outside the 500 largest groups.
 */
public record ErrorGroup(String reason, String error, long count) {

  /** The error of the group that takes what the named ones leave. */
  public static final String OTHER = "(other errors)";
}
