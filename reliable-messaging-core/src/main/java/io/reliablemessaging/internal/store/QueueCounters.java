package io.reliablemessaging.internal.store;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * What this node has done with one queue since it started.
 *
 * @param leftToSweep messages that it set out to make delete-pending, which pace the sweeper
 * @param failed deliveries on which a listener failed
 * @param refused sends that found no room
 */
public record QueueCounters(
    LongAdder sent,
    LongAdder acknowledged,
    LongAdder leftToSweep,
    LongAdder leftToSweepBytes,
    LongAdder redelivered,
    LongAdder deadLettered,
    LongAdder failedAsyncSends,
    LongAdder failed,
    LongAdder refused,
    AtomicInteger blockedProducers) {

  QueueCounters() {
    this(
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new AtomicInteger());
  }
}
