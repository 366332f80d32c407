package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.background.Alarm;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.TransferStore.Outbox;
import io.reliablemessaging.internal.store.TransferStore.Superseded;
import io.reliablemessaging.internal.transfer.Reply.Outcome;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** The thread that forwards one transfer queue, or stands by while another node does. */
final class Forwarder {

  private static final Log log = LogFactory.getLog(Forwarder.class);

  private static final long MILLI = 1_000_000;
  private static final long STANDBY_NANOS = 1000 * MILLI;
  private static final long PAUSED_NANOS = 100 * MILLI;
  private static final long FIRST_RETRY_NANOS = 5 * MILLI;
  private static final long MAX_RETRY_NANOS = 5000 * MILLI;
  private static final long MAX_FULL_RETRY_NANOS = 250 * MILLI;

  /** Under load, batches start this far apart so that they are large. */
  private static final long SPACING_NANOS = 10 * MILLI;

  /** For this long after an answer, the target gets messages without being asked first. */
  private static final long IN_TOUCH_NANOS = 1000 * MILLI;

  /** Failures are logged only after this many in a row. */
  private static final int QUIET_FAILURES = 5;

  private final QueueEntry queue;
  private final TransferStore store;
  private final Consumers consumers;
  private final Clock clock;
  private final TargetClient client;
  private final Alarm alarm;
  private final Thread thread;
  private volatile boolean woken = true;
  private volatile boolean stopped;

  private @Nullable Outbox outbox;
  private long inTouchUntil;
  private long lastBatchNanos;
  private int failures;

  /** Whether the target has yet to learn that its last answer arrived. */
  private boolean owesReceipt;

  /** How many messages a request may hold. It shrinks when the far side takes fewer. */
  private int window = Request.MAX_ENTRIES;

  /** The size of the largest message that the target takes. */
  private long largest;

  /** The id of a message that something on the way has refused by its size. */
  private long tooLarge;

  Forwarder(QueueEntry queue, TransferStore store, Consumers consumers, TargetClient client) {
    this.store = store;
    this.clock = consumers.clock();
    this.inTouchUntil = clock.nanos();
    this.lastBatchNanos = inTouchUntil;
    this.queue = queue;
    this.consumers = consumers;
    this.client = client;
    this.alarm = new Alarm(log, "Forwarding queue " + queue);
    this.thread = Scheduler.start("transfer", this::run);
  }

  void wake() {
    if (!woken) {
      woken = true;
      LockSupport.unpark(thread);
    }
  }

  /** A request that is under way is abandoned: whoever forwards next asks what became of it. */
  void stop() {
    stopped = true;
    thread.interrupt();
  }

  private void run() {
    while (!stopped) {
      try {
        step();
      } catch (InterruptedException e) {
        return;
      } catch (Superseded e) {
        outbox = null;
      } catch (IOException | RuntimeException | OutOfMemoryError e) {
        // After a failure of the store, only the store knows how far the queue has got.
        outbox = e instanceof IOException ? outbox : null;
        inTouchUntil = clock.nanos();
        backOff(e, MAX_RETRY_NANOS);
      }
    }
  }

  private void step() throws IOException, InterruptedException {
    QueuePolicy.Target target = queue.policy().target();
    if (!mayForward() || target == null) {
      rest(PAUSED_NANOS);
      return;
    }
    if (outbox == null || outbox.owner() != consumers.lease().owner()) {
      inTouchUntil = clock.nanos();
      outbox =
          store.open(queue, consumers.lease().owner(), Request.MAX_ENTRIES, Request.MAX_DATA_BYTES);
    }
    Outbox box = outbox;
    if (box == null) {
      alarm.clear();
      rest(STANDBY_NANOS);
    } else if (!box.sent().unconfirmed().isEmpty()) {
      send(box, target.queue());
    } else if (!woken && !box.hasBacklog()) {
      if (owesReceipt && !isInTouch()) {
        // Lets the target forget the stream in time, should nothing more ever come.
        owesReceipt = false;
        exchange(box, target.queue(), List.of());
      } else {
        LockSupport.parkNanos(this, STANDBY_NANOS);
      }
    } else if (isInTouch()) {
      advance(box, 0, Map.of(), true);
    } else {
      // Messages stay pending, free to expire or be purged, while the target is away.
      woken = false;
      accept(box, exchange(box, target.queue(), List.of()));
    }
  }

  private boolean mayForward() {
    return queue.policy().kind() == QueueKind.TRANSFER
        && !queue.isPaused(QueueFlow.TRANSFER_OUT)
        && consumers.lease().isValid();
  }

  private boolean isInTouch() {
    return inTouchUntil - clock.nanos() > 0;
  }

  /** After a failure an empty request goes first: the last one may have arrived after all. */
  private void send(Outbox box, String targetQueue) throws IOException, InterruptedException {
    var messages = box.sent().unconfirmed().stream().limit(isInTouch() ? window : 0).toList();
    long now = consumers.store().now();
    List<Request.Entry> entries = new ArrayList<>(messages.size());
    for (StoredMessage message : messages) {
      byte[] data = message.data();
      // One that has expired meanwhile still goes, since it may have arrived, and expires there.
      long life = message.expiresAt() == 0 ? 0 : Math.max(1, message.expiresAt() - now);
      entries.add(
          data != null && data.length <= largest && message.id() != tooLarge
              ? new Request.Entry(Math.max(0, now - message.sentAt()), life, data)
              : Request.Entry.WITHDRAWN);
    }
    try {
      accept(box, exchange(box, targetQueue, entries));
    } catch (IOException e) {
      boolean bySize = e instanceof TargetClient.Rejected rejected && rejected.status == 413;
      if (bySize && messages.size() > 1) {
        window = messages.size() / 2;
        return;
      }
      if (bySize && messages.size() == 1) {
        tooLarge = messages.get(0).id();
      }
      // A proxy may enforce a size limit by closing the connection, so try with less.
      if (failures > 1 && !messages.isEmpty()) {
        window = Math.max(1, messages.size() / 2);
      }
      throw e;
    }
  }

  private Reply exchange(Outbox box, String targetQueue, List<Request.Entry> entries)
      throws IOException, InterruptedException {
    TransferStore.Sent sent = box.sent();
    return client.exchange(
        new Request(targetQueue, sent.stream(), sent.batch(), sent.confirmed() + 1, entries));
  }

  private void accept(Outbox box, Reply reply) throws IOException {
    long count = reply.reached() - box.sent().confirmed();
    boolean astray = reply.outcome() == Outcome.BEHIND || reply.outcome() == Outcome.AHEAD;
    if (astray || count < 0 || count > box.sent().unconfirmed().size()) {
      startNewStream(box, reply.reached(), count);
      throw new IOException("The target is at another position");
    }
    largest = reply.largest();
    inTouchUntil = clock.nanos() + (reply.outcome() == Outcome.PAUSED ? 0 : IN_TOUCH_NANOS);
    if (count > 0) {
      owesReceipt = true;
      failures = 0;
      tooLarge = 0;
      alarm.clear();
      window = Math.min(Request.MAX_ENTRIES, window + window / 2 + 1);
    }
    if (reply.outcome() == Outcome.FULL) {
      window = (int) Math.max(1, Math.min(window, 2 * count));
    }
    advance(box, (int) count, reply.refusals(), reply.outcome() == Outcome.OPEN);
    if (reply.outcome() != Outcome.OPEN) {
      String why = reply.outcome() == Outcome.FULL ? "is full" : "has transfer-in paused";
      backOff(new IOException("The target queue " + why), MAX_FULL_RETRY_NANOS);
    }
  }

  private void advance(Outbox box, int count, Map<Long, Reply.Refusal> refusals, boolean open) {
    boolean refills = open && count == box.sent().unconfirmed().size();
    if (refills) {
      if (count > 1 && !box.hasBacklog()) {
        rest(lastBatchNanos + SPACING_NANOS - clock.nanos());
      }
      woken = false;
      lastBatchNanos = clock.nanos();
    }
    Map<Long, String> errors = new HashMap<>();
    refusals.forEach((position, refusal) -> errors.put(position, refusal.explanation));
    box.advance(count, errors, refills && mayForward());
  }

  /** Logs after the commit, which fails if another node has taken the queue over meanwhile. */
  private void startNewStream(Outbox box, long reached, long difference) {
    box.startNewStream();
    log.error(
        difference < 0
            ? "The target of queue %s lacks %d message(s) that it once confirmed. Was its database restored, or target.url changed? Forwarding goes on with the next message; replay those that are retained.%s"
                .formatted(queue, -difference, Intake.unlessForgotten(reached))
            : "The target of queue %s has had messages that this store does not know of. Was this database restored or copied? Forwarding goes on, and the target may get some messages again."
                .formatted(queue));
    woken = true;
  }

  private void backOff(Throwable cause, long maxNanos) {
    if (failures >= QUIET_FAILURES && !stopped) {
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
