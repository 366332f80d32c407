package io.reliablemessaging;

/**
 * Dead letters that failed alike.
 *
 * @param reason their {@code JMS_RM_DeadReason}
 * @param error the first line of their last error, with {@code #} for each number and UUID, so that
 *     "order 17" and "order 18" fall together; empty if they have none
 */
public record ErrorGroup(String reason, String error, long count) {}
