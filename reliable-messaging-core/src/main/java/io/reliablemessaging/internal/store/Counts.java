package io.reliablemessaging.internal.store;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Counts of a store's messages. Each sees one moment, so that a message which changes state is
 * counted once, and stops after {@code limit} reads. One read may count many messages.
 */
public interface Counts {

  Undelivered undelivered(long queueId, long now, int limit);

  Tally inState(State state, long queueId, int limit);

  /** The messages of a dead-letter queue, by the id of the queue that they came from. */
  Map<Long, Long> byOrigin(long queueId, int limit);

  List<Holder> holders(long queueId);

  /** The claimed messages of a queue, by tenant. */
  Map<Long, Long> inFlightByTenant(long queueId);

  /** The ready messages of a queue. A tenant may have several parts, and 0 stands for none. */
  List<Share> readyByTenant(long queueId);

  /** How far a fan-out is. */
  Progress progress(long fanOut);

  /** A queue's unacknowledged messages. With a system name, those of that system's queue. */
  Usage usage(@Nullable String system, long queueId);

  /** The bytes of all unacknowledged messages, or an upper bound of at most {@code enough}. */
  long bytes(long enough);

  /** A number of messages and their encoded size. */
  record Usage(long messages, long bytes) {}

  /** A queue's messages that are not acknowledged. A time is {@link Times#NEVER} with none. */
  record Undelivered(
      long pending,
      long delayed,
      long inFlight,
      long pendingSince,
      long inFlightSince,
      long reads) {

    public static final Undelivered NONE = new Undelivered(0, 0, 0, Times.NEVER, Times.NEVER, 0);

    public long all() {
      return pending + delayed + inFlight;
    }

    public Undelivered plus(Undelivered other) {
      return new Undelivered(
          pending + other.pending,
          delayed + other.delayed,
          inFlight + other.inFlight,
          Math.min(pendingSince, other.pendingSince),
          Math.min(inFlightSince, other.inFlightSince),
          reads + other.reads);
    }
  }

  /** A number of messages, and of the reads that counted them. */
  record Tally(long messages, long reads) {

    public static final Tally NONE = new Tally(0, 0);
  }

  /** What one node has claimed in a queue. */
  record Holder(long node, long count, long since) {}

  /** Some ready messages of a tenant, and where they begin. */
  record Share(long tenant, long messages, Inspection.Position from) {}

  /** The parts of a fan-out that wait or are claimed, and those that ended unacknowledged. */
  record Progress(long left, long failed) {}
}
