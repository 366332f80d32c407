package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.internal.background.Tuning;

/** How many claimed messages a feed holds, and how many it should. Guarded by the feed's lock. */
final class Room {

  private final Feed feed;
  private final Consumers consumers;
  private final Followers followers;

  /** How many messages the open offers of {@link HandOvers} may bring. */
  int reserved;

  Room(Feed feed, Followers followers) {
    this.feed = feed;
    this.consumers = feed.consumers;
    this.followers = followers;
  }

  /** How many claimed messages no consumer has yet. */
  int held() {
    return feed.buffer.size() + followers.size();
  }

  /** How many more messages the consumers can use. Followers are of no use to one that waits. */
  int free(long now) {
    return mayHold(now) && freeBytes() > 0 && !consumers.background.isBackedUp()
        ? feed.wanted() + feed.wantedForBatches + spare(now) - feed.buffer.size() - reserved
        : 0;
  }

  /** The part of the prefetch that followers leave. */
  int spare(long now) {
    return Math.max(0, prefetch(now) - followers.size());
  }

  /** Whether the buffer is low enough to be worth a claim. */
  boolean isLow(long now) {
    return (held() <= prefetch(now) / 2 + feed.wanted() || feed.buffer.size() < feed.wanted())
        && feed.buffer.bytes() <= freeBytes()
        && free(now) > 0;
  }

  /** How many of the buffered messages should not be given back. */
  int worthKeeping(long now) {
    Delivery head = feed.buffer.peek();
    if (head == null || !mayHold(now)) {
      return 0;
    }
    boolean stale = now - head.bufferedNanos > Tuning.PREFETCH_STALE_NANOS;
    return stale ? feed.wanted() + prefetch(now) : Integer.MAX_VALUE;
  }

  boolean mayHold(long now) {
    return feed.isWanted() && consumers.lease().isValidAt(now);
  }

  private int prefetch(long now) {
    return feed.pace.prefetch(feed.queue.policy().prefetch(), now);
  }

  long freeBytes() {
    return Tuning.PREFETCH_MAX_BYTES - feed.buffer.bytes() - followers.bytes();
  }
}
