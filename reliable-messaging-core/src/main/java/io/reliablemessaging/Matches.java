package io.reliablemessaging;

import java.util.List;

/**
 * Messages of several queues, {@link QueueAdmin#MAX_PAGE_SIZE} at most.
 *
 * @param complete false if there are more, or if the search stopped at its limit
 */
public record Matches(List<MessagePage.Entry> messages, boolean complete) {}
