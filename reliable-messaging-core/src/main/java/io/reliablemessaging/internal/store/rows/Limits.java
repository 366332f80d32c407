package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.Times;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one claim may take: of its queue, of each tenant, and as a probe in an outage. Where the
 * queue has any limit, the claim holds the gate.
 */
final class Limits {

  private final Rows rows;
  private final QueueEntry queue;
  private final QueuePolicy policy;
  private final long nowMicros;

  /** When the outage began in which this claim probes, or 0. */
  private final long outage;

  private final Paces paces;
  private @Nullable Map<Long, Long> inFlight;
  private final Map<Long, Integer> taken = new HashMap<>();

  /** How long the queue's rate limit makes the next claim wait. */
  long pauseNanos;

  /** When a tenant that its rate limit has held back may go on. */
  long nextDueAt = Times.NEVER;

  Limits(Rows rows, QueueEntry queue, QueuePolicy policy, long outage, long now) {
    this(
        rows,
        (key, limit) -> rows.gates().paces(queue.id(), key, limit),
        queue,
        policy,
        outage,
        now);
  }

  /** For asking {@link #allowedOf} outside a transaction. Without the gate it is only a guide. */
  static Limits ofTenants(Table table, QueueEntry queue) {
    Paces.Pages pages =
        (key, limit) -> table.use(Mode.READ, rows -> rows.gates().paces(queue.id(), key, limit));
    QueuePolicy policy = queue.policy();
    return table.use(
        Mode.READ,
        rows -> {
          var limits = new Limits(rows, pages, queue, policy, 0, table.now());
          if (policy.perTenant().maxInFlight() != null) {
            limits.inFlight();
          }
          return limits;
        });
  }

  private Limits(
      Rows rows, Paces.Pages pages, QueueEntry queue, QueuePolicy policy, long outage, long now) {
    this.rows = rows;
    this.paces = new Paces(pages);
    this.queue = queue;
    this.policy = policy;
    this.outage = outage;
    this.nowMicros = now * 1000;
  }

  /** {@code nextClaimMicros} is the gate's. */
  int allowed(int wanted, long nextClaimMicros) {
    boolean single = outage != 0 || queue.isSerial();
    if (wanted == 0 || (outage != 0 && nextProbeMicros() > nowMicros)) {
      return 0;
    }
    Integer max = single ? Integer.valueOf(1) : policy.maxInFlight();
    int limit = wanted;
    if (max != null) {
      long claimed = rows.counts().inState(State.CLAIMED, queue.id(), max).messages();
      limit = (int) Math.min(limit, max - claimed);
    }
    Double rate = policy.rateLimit();
    if (rate != null && limit > 0) {
      pauseNanos =
          Math.max(0, Math.min(nextClaimMicros - nowMicros, Tuning.RATE_BURST_MICROS)) * 1000;
      limit = Math.min(limit, allowedAt(rate, nextClaimMicros));
    }
    return Math.max(0, limit);
  }

  long nextProbeMicros() {
    return paces.of(-outage, outage * 1000 + micros(policy.retry().delay()));
  }

  private static long micros(Duration time) {
    return time.toMillis() * 1000;
  }

  /** How many more messages of a tenant may be claimed. */
  int allowedOf(long tenant) {
    Integer max = policy.perTenant().maxInFlight();
    Double rate = policy.perTenant().rateLimit();
    long allowed = max == null ? Integer.MAX_VALUE : max - inFlight().getOrDefault(tenant, 0L);
    if (rate != null) {
      long next = paces.of(tenant, 0);
      heldUntil(next);
      allowed = Math.min(allowed, allowedAt(rate, next));
    }
    return (int) allowed - taken.getOrDefault(tenant, 0);
  }

  void take(long tenant) {
    if (policy.perTenant().limits()) {
      taken.merge(tenant, 1, Integer::sum);
    }
  }

  private void heldUntil(long micros) {
    nextDueAt = micros > nowMicros ? Math.min(nextDueAt, micros / 1000 + 1) : nextDueAt;
  }

  private Map<Long, Long> inFlight() {
    inFlight = inFlight != null ? inFlight : rows.counts().inFlightByTenant(queue.id());
    return inFlight;
  }

  private int allowedAt(double rate, long nextMicros) {
    long early = withBurst(nextMicros) - nowMicros;
    return early > 0 ? 0 : (int) (1 - early * rate / 1e6);
  }

  private long withBurst(long nextMicros) {
    return Math.max(nextMicros, nowMicros - Tuning.RATE_BURST_MICROS);
  }

  private long after(int count, double rate, long nextMicros) {
    return withBurst(nextMicros) + (long) Math.min(Math.ceil(count * 1e6 / rate), 1e18);
  }

  /** Stores what the claim of so many messages has used up. */
  void spend(int count, long nextClaimMicros) {
    Double rate = policy.rateLimit();
    if (rate != null) {
      rows.gates().setNextClaim(queue.id(), after(count, rate, nextClaimMicros));
    }
    Map<Long, Long> changed = new HashMap<>();
    Double tenantRate = policy.perTenant().rateLimit();
    if (tenantRate != null) {
      taken.forEach(
          (tenant, own) -> changed.put(tenant, after(own, tenantRate, paces.of(tenant, 0))));
      changed.values().forEach(this::heldUntil);
    }
    if (outage != 0) {
      Duration lasted = Duration.ofMillis(nowMicros / 1000 - outage);
      changed.put(-outage, nowMicros + micros(policy.retry().delayAfter(lasted)));
    }
    if (!changed.isEmpty()) {
      // A pace that has built up its whole burst says no more than none does.
      paces.store(rows.gates(), queue.id(), changed, withBurst(0));
    }
  }
}
