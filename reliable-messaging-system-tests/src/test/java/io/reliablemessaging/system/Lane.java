package io.reliablemessaging.system;

import java.util.Locale;

/** The queues of the workload. Each tries another guarantee. */
enum Lane {
  /** An at-least-once listener, and most of the volume. */
  PLAIN(0.79, 200),
  /** A transactional listener that takes batches. */
  BATCHED(0.1, 16),
  /** A transactional listener, which also sends each message on to {@link #FOLLOW_UP}. */
  EFFECT(0.03, 10),
  FOLLOW_UP(0, 0),
  SERIAL(0.01, 4),
  GROUPED(0.02, 24),
  /** Every message is sent twice, with one deduplication id. */
  DEDUPLICATED(0.01, 6),
  /** Each message has a key, by which it is then cancelled or rescheduled. */
  CANCELLED(0.01, 1),
  /** A few messages share a key, and each replaces the one before. */
  REPLACED(0.01, 5),
  /** A schedule that ticks every second. A message's id is its tick, in epoch seconds. */
  TICK(0, 1),
  /** Each message awaits some of {@link #PART}. */
  FAN_OUT(0.01, 7),
  /** Some messages are cancelled, and the listener rejects some. */
  PART(0, 0),
  /** Three tenants, whose listeners linger. */
  TENANTS(0.01, 12);

  /** The {@code per-tenant.max-in-flight} of application.yaml. */
  static final int TENANT_LIMIT = 2;

  /** Even a short run gives each lane of the client this many messages a second. */
  private static final int LEAST_CLIENT_RATE = 8;

  private static final double SCHEDULE_SENDS_A_SECOND = 0.2;

  private static final int GROUPS = 8;
  private static final int BURST = 6;

  /** For this many ids the groups take turns, and for as many again they come in bursts. */
  private static final int STRETCH = 4 * BURST;

  private final double shareOfSends;
  final int largestBatch;

  Lane(double shareOfSends, int largestBatch) {
    this.shareOfSends = shareOfSends;
    this.largestBatch = largestBatch;
  }

  /** Whether its messages are many, and may share rows. */
  boolean isBulk() {
    return this == PLAIN || this == BATCHED;
  }

  boolean usesClient() {
    return compareTo(CANCELLED) >= 0;
  }

  /** The messages a second of a node that sends so many in all. */
  double rate(int nodeRate) {
    double share = shareOfSends * nodeRate;
    if (this == TICK && nodeRate > 0) {
      return SCHEDULE_SENDS_A_SECOND;
    }
    return usesClient() && share > 0 ? Math.max(LEAST_CLIENT_RATE, share) : share;
  }

  /** No batch is long enough to come back to its first tenant. */
  static String tenant(long message) {
    return "tenant-" + message / BURST % 3;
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
