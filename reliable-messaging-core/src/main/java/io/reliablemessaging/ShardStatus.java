package io.reliablemessaging;

import org.jspecify.annotations.Nullable;

/**
 * One shard, as this node sees it.
 *
 * @param error why it is down; it holds no text of the driver's
 */
public record ShardStatus(String name, boolean up, @Nullable String error) {}
