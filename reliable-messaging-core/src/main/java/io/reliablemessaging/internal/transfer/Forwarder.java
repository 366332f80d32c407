package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.TransferStore.Outbox;
import io.reliablemessaging.internal.store.TransferStore.Superseded;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The thread that forwards one queue in batches, or stands by while another node does. A subclass
 * speaks to the target.
 */
abstract sealed class Forwarder permits TransferForwarder, RelayForwarder {

  static final Log log = LogFactory.getLog(Forwarder.class);

  static final long MILLI = 1_000_000;
  private static final long STANDBY_NANOS = 1000 * MILLI;
  private static final long PAUSED_NANOS = 100 * MILLI;
  private static final long FIRST_RETRY_NANOS = 5 * MILLI;
  private static final long MAX_RETRY_NANOS = 5000 * MILLI;

  /** Failures are logged only after this many in a row, or after one that was slow to show. */
  private static final int QUIET_FAILURES = 5;

  final QueueEntry queue;
  final QueueKind kind;
  final Consumers consumers;
  final Clock clock;
  private final TransferStore store;
  private final long spacingNanos;
  private final Alarm alarm;
  private volatile @Nullable Thread thread;
  private volatile boolean stopped;

  /** Whether messages may have come since the last batch was taken. */
  volatile boolean woken;

  /** How many steps have failed since the target last took a message. */
  int failures;

  private @Nullable Outbox outbox;
  private long stepNanos;
  private long lastBatchNanos;

  /** Under load, batches start {@code spacing} apart so that they are large. */
  Forwarder(
      QueueEntry queue,
      QueueKind kind,
      TransferStore store,
      Consumers consumers,
      Duration spacing) {
    this.queue = queue;
    this.kind = kind;
    this.store = store;
    this.consumers = consumers;
    this.clock = consumers.clock();
    this.spacingNanos = spacing.toNanos();
    this.lastBatchNanos = clock.nanos();
    this.alarm = new Alarm(log, "Forwarding queue " + queue);
  }

  /** Does the next thing: sends the unconfirmed messages, takes a batch, or idles. */
  abstract void forward(Outbox box) throws IOException, InterruptedException;

  /** Forgets what is known of the target: after a failure or a take-over, and at the end. */
  abstract void loseTouch();

  /** A hint that messages are ready (0) or due at a time. */
  void wake(long dueAt) {
    if (!woken) {
      woken = true;
      LockSupport.unpark(thread);
    }
  }

  final void start() {
    thread = Scheduler.start(Words.of(kind), this::run);
  }

  /** A batch that is under way gets the time given. Whoever forwards next finishes it otherwise. */
  final void stop(long graceNanos) {
    stopped = true;
    Thread own = thread;
    if (own == null) {
      return;
    }
    LockSupport.unpark(own);
    try {
      TimeUnit.NANOSECONDS.timedJoin(own, graceNanos);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    own.interrupt();
  }

  private void run() {
    while (!stopped) {
      try {
        stepNanos = clock.nanos();
        step();
      } catch (InterruptedException e) {
        break;
      } catch (Superseded e) {
        outbox = null;
      } catch (IOException | RuntimeException | OutOfMemoryError | LinkageError e) {
        // After a failure of the store, only the store knows how far the queue has got. A relay
        // also reads its batch again, so that an operator can purge what the broker never takes.
        outbox = e instanceof IOException && kind == QueueKind.TRANSFER ? outbox : null;
        loseTouch();
        backOff(e, MAX_RETRY_NANOS);
      }
    }
    loseTouch();
  }

  private void step() throws IOException, InterruptedException {
    if (!mayForward()) {
      rest(PAUSED_NANOS);
      return;
    }
    if (outbox == null || outbox.owner() != consumers.lease().owner()) {
      loseTouch();
      outbox =
          store.open(queue, consumers.lease().owner(), Request.MAX_ENTRIES, Request.MAX_DATA_BYTES);
    }
    if (outbox == null) {
      alarm.clear();
      rest(STANDBY_NANOS);
    } else {
      forward(outbox);
    }
  }

  final boolean mayForward() {
    return queue.policy().kind() == kind
        && !stopped
        && !queue.isPaused(QueueFlow.TRANSFER_OUT)
        && consumers.lease().isValid();
  }

  /**
   * 0 if it never expires. One that has expired meanwhile still goes, since it may have arrived.
   */
  static long lifeLeft(StoredMessage message, long now) {
    return message.expiresAt() == 0 ? 0 : Math.max(1, message.expiresAt() - now);
  }

  /** New messages cut this short. */
  final void idle() {
    LockSupport.parkNanos(this, STANDBY_NANOS);
  }

  /** Settles the first unconfirmed messages and, if it {@code refills}, takes the next batch. */
  final void advance(Outbox box, int count, Map<Long, String> refusals, boolean refills) {
    if (count > 0) {
      failures = 0;
      alarm.clear();
    }
    if (refills) {
      if (count > 1 && !box.hasBacklog()) {
        rest(lastBatchNanos + spacingNanos - clock.nanos());
      }
      woken = false;
      lastBatchNanos = clock.nanos();
    }
    box.advance(count, refusals, refills && mayForward());
  }

  final void backOff(Throwable cause, long maxNanos) {
    boolean slow = clock.nanos() - stepNanos > MAX_RETRY_NANOS;
    if ((failures >= QUIET_FAILURES || slow) && !stopped) {
      alarm.raise(cause);
    }
    long limit =
        Math.min(maxNanos, TimeUnit.NANOSECONDS.convert(queue.policy().retry().maxDelay()));
    rest(Math.max(FIRST_RETRY_NANOS, Math.min(limit, FIRST_RETRY_NANOS << failures)));
    failures = Math.min(failures + 1, 20);
  }

  /** New messages do not cut this short. */
  private void rest(long nanos) {
    long end = clock.nanos() + nanos;
    Thread resting = Thread.currentThread();
    if (nanos > 0) {
      clock.after(nanos, () -> LockSupport.unpark(resting));
    }
    while (end - clock.nanos() > 0 && !stopped) {
      LockSupport.park(this);
    }
  }
}
