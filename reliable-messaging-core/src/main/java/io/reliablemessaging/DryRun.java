package io.reliablemessaging;

/**
 * What an action would do.
 *
 * @param count how many messages it would touch
 * @param upTo stands for those very messages, on any node and for an hour; see {@link
 *     MessageFilter#upTo(String)}
 */
public record DryRun(long count, String upTo) {}
