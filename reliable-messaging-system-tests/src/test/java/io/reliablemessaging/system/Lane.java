package io.reliablemessaging.system;

import java.util.Locale;

/** The queues of the workload. Each tries another guarantee. */
enum Lane {
  /** An at-least-once listener, and most of the volume. */
  PLAIN(0.83, 200),
  /** A transactional listener that takes batches. */
  BATCHED(0.1, 16),
  /** A transactional listener, which also sends each message on to {@link #FOLLOW_UP}. */
  EFFECT(0.03, 10),
  FOLLOW_UP(0, 0),
  SERIAL(0.01, 4),
  GROUPED(0.02, 24),
  /** Every message is sent twice, with one deduplication id. */
  DEDUPLICATED(0.01, 6);

  private static final int GROUPS = 8;
  private static final int BURST = 6;

  /** For this many ids the groups take turns, and for as many again they come in bursts. */
  private static final int STRETCH = 4 * BURST;

  final double shareOfSends;
  final int largestBatch;

  Lane(double shareOfSends, int largestBatch) {
    this.shareOfSends = shareOfSends;
    this.largestBatch = largestBatch;
  }

  /** Whether its messages are many, and may share rows. */
  boolean isBulk() {
    return this == PLAIN || this == BATCHED;
  }

  String queue() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Names the sequence within which a message of an ordered lane keeps its place. */
  String group(long message) {
    long turn = message / STRETCH % 2 == 0 ? message : message / BURST + message / (2 * STRETCH);
    return this == GROUPED ? "group-" + turn % GROUPS : queue();
  }
}
