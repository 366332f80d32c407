package io.reliablemessaging.internal.store;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** What this node has done with one queue since it started. */
public record QueueCounters(
    LongAdder sent,
    LongAdder acknowledged,
    LongAdder acknowledgedBytes,
    LongAdder redelivered,
    LongAdder deadLettered,
    LongAdder failedAsyncSends,
    AtomicInteger consumers,
    AtomicInteger blockedProducers) {

  QueueCounters() {
    this(
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new LongAdder(),
        new AtomicInteger(),
        new AtomicInteger());
  }

  /** For a second way to the same queue, whose consumers are already counted. */
  QueueCounters withOwnConsumers() {
    return new QueueCounters(
        sent,
        acknowledged,
        acknowledgedBytes,
        redelivered,
        deadLettered,
        failedAsyncSends,
        new AtomicInteger(),
        blockedProducers);
  }
}
