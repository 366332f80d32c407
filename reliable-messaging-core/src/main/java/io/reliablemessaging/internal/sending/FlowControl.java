package io.reliablemessaging.internal.sending;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.WhenFull;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.QueueStore;
import jakarta.jms.JMSException;
import jakarta.jms.ResourceAllocationException;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Keeps sends within the limits of their queue and of the store. A producer waits on its own thread
 * and holds nothing meanwhile, so it stalls nobody else.
 */
public final class FlowControl {

  /** The error code of a refusal that no waiting would cure. */
  public static final String NEVER_FITS = "NEVER_FITS";

  private static final Log log = LogFactory.getLog(FlowControl.class);

  private final MessageStore messages;
  private final Clock clock;
  private final long storeLimit;
  private final Allowance store;
  final SharedTargets sharedTargets;
  private final Map<QueueEntry, Allowance> queues =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** When each queue that is logged as full last had no room. */
  private final Map<Long, Long> lastFullNanos = new ConcurrentHashMap<>();

  private volatile boolean closed;

  /** A negative limit is none. */
  public FlowControl(MessageStore messages, QueueStore catalog, long storeMaxBytes, Clock clock) {
    this.messages = messages;
    this.clock = clock;
    this.storeLimit = storeMaxBytes < 0 ? Allowance.NONE : storeMaxBytes;
    // Well below a large limit, the store may answer with its size on disk, which is cheap.
    long enough = storeLimit >= Tuning.LARGE_STORE_BYTES ? storeLimit / 2 : -1;
    this.store =
        new Allowance(() -> new Counts.Usage(0, messages.count(all -> all.bytes(enough))), clock);
    this.sharedTargets = new SharedTargets(messages, catalog, clock);
  }

  /** Room that was reserved for one message. */
  @FunctionalInterface
  public interface Reservation {
    Reservation UNLIMITED = size -> {};

    void release(int size);
  }

  /** Reserves room, waiting for it if the queue says so and the caller can. */
  Reservation admit(QueueEntry queue, int size, boolean mayBlock) throws JMSException {
    String fault = messages.refusal();
    if (fault != null) {
      throw new ResourceAllocationException(fault);
    }
    Reservation reservation = tryAdmit(queue, size);
    if (reservation != null) {
      if (!lastFullNanos.isEmpty()) {
        reportIfCalm(queue);
      }
      return reservation;
    }
    QueuePolicy policy = queue.policy();
    boolean shared = policy.kind() == QueueKind.SHARED_SEND;
    if (size > largest(shared ? sharedTargets.of(queue).queue() : queue)) {
      throw new ResourceAllocationException(
          "A message of %d bytes can never fit in queue %s. Raise its max-bytes or rm.store.max-bytes."
              .formatted(size, queue),
          NEVER_FITS);
    }
    if (!queue.isPaused(QueueFlow.SEND)) {
      queue.counters().refused().increment();
    }
    boolean blocks = mayBlock && policy.whenFull() == WhenFull.BLOCK;
    if (lastFullNanos.put(queue.id(), clock.nanos()) == null) {
      log.warn(refusal(queue) + (blocks ? " Producers wait." : " Sends fail."));
    }
    if (!blocks) {
      throw new ResourceAllocationException(refusal(queue));
    }
    return await(queue, size, policy.fullTimeout());
  }

  private void reportIfCalm(QueueEntry queue) {
    Long full = lastFullNanos.get(queue.id());
    if (full != null
        && queue.counters().blockedProducers().get() == 0
        && clock.nanos() - full > Tuning.FULL_CALM_NANOS
        && lastFullNanos.remove(queue.id(), full)) {
      log.info("Queue " + queue + " takes messages again");
    }
  }

  private Reservation await(QueueEntry queue, int size, Duration timeout) throws JMSException {
    long deadline = clock.nanos() + timeout.toNanos();
    queue.counters().blockedProducers().incrementAndGet();
    try {
      for (long pause = Tuning.FIRST_PAUSE_NANOS;
          deadline - clock.nanos() > 0 && !closed && !Thread.currentThread().isInterrupted();
          pause = Math.min(2 * pause, Tuning.FULL_MAX_PAUSE_NANOS)) {
        LockSupport.parkNanos(this, Math.min(pause, deadline - clock.nanos()));
        Reservation reservation = tryAdmit(queue, size);
        if (reservation != null) {
          return reservation;
        }
      }
    } finally {
      queue.counters().blockedProducers().decrementAndGet();
    }
    throw new ResourceAllocationException(
        refusal(queue) + " The send waited for up to its full-timeout of " + timeout + ".");
  }

  /** The size of the largest message that can ever fit. */
  public long largest(QueueEntry queue) {
    return Math.min(storeLimit, Objects.requireNonNullElse(queue.policy().maxBytes(), storeLimit));
  }

  private @Nullable Reservation tryAdmit(QueueEntry queue, int size) throws JMSException {
    if (queue.isPaused(QueueFlow.SEND)) {
      return null;
    }
    if (queue.policy().kind() != QueueKind.SHARED_SEND) {
      return tryReserve(queue, size);
    }
    // The other system's store has a limit too, but only its own nodes know it.
    SharedTargets.Target target = sharedTargets.of(queue);
    return target.queue().isPaused(QueueFlow.SEND)
        ? null
        : target.allowance().tryReserve(size, target.queue().policy());
  }

  /** Reserves room if there is some, whether or not sending is paused. */
  public @Nullable Reservation tryReserve(QueueEntry queue, int size) {
    QueuePolicy policy = queue.policy();
    if (policy.maxMessages() == null && policy.maxBytes() == null) {
      return store.tryReserve(size, Allowance.NONE, storeLimit);
    }
    long id = queue.id();
    Reservation inQueue =
        queues
            .computeIfAbsent(
                queue,
                key -> new Allowance(() -> messages.count(all -> all.usage(null, id)), clock))
            .tryReserve(size, policy);
    if (inQueue == null) {
      return null;
    }
    Reservation inStore = null;
    try {
      inStore = store.tryReserve(size, Allowance.NONE, storeLimit);
      return inStore == null ? null : both(inQueue, inStore);
    } finally {
      if (inStore == null) {
        inQueue.release(size);
      }
    }
  }

  private static Reservation both(Reservation first, Reservation second) {
    return size -> {
      first.release(size);
      second.release(size);
    };
  }

  private String refusal(QueueEntry queue) throws JMSException {
    if (queue.policy().kind() != QueueKind.SHARED_SEND || queue.isPaused(QueueFlow.SEND)) {
      return refusal(queue, storeLimit);
    }
    SharedTargets.Target target = sharedTargets.of(queue);
    return "Queue %s leads to system '%s'. %s"
        .formatted(queue, target.system(), refusal(target.queue(), Allowance.NONE));
  }

  private static String refusal(QueueEntry queue, long storeLimit) {
    if (queue.isPaused(QueueFlow.SEND)) {
      return "Sending to queue " + queue + " is paused. Resume it through the queues endpoint.";
    }
    QueuePolicy policy = queue.policy();
    StringJoiner limits = new StringJoiner(", ");
    if (policy.maxMessages() != null) {
      limits.add("max-messages=" + policy.maxMessages());
    }
    if (policy.maxBytes() != null) {
      limits.add("max-bytes=" + policy.maxBytes());
    }
    if (storeLimit != Allowance.NONE) {
      limits.add("rm.store.max-bytes=" + storeLimit);
    }
    return "Queue %s is full (%s). Consume faster, or raise the limit.".formatted(queue, limits);
  }

  /** Ends the waits of blocked producers. */
  void close() {
    closed = true;
  }
}
