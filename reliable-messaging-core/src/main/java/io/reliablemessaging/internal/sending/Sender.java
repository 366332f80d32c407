package io.reliablemessaging.internal.sending;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.JMSException;
import jakarta.jms.TransactionRolledBackException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.JmsException;

/** Admits sends, and stores them now or later, each in the store of its queue. */
public final class Sender implements AutoCloseable {

  /** The way into one store. */
  public record Route(GroupCommit commits, FlowControl flow, FollowUps followUps) {}

  private static final Consumer<Send> UNOBSERVED = send -> {};

  private final Route durable;
  private final @Nullable Route memory;
  private final long maxMessageBytes;
  private final Duration lockTimeout;
  private final Clock clock;
  private final AsyncSends async;
  private volatile Consumer<Send> observer = UNOBSERVED;

  /** {@code memory} is there when some queue is not persistent. */
  public Sender(
      Route durable,
      @Nullable Route memory,
      ReliableMessagingSettings settings,
      Scheduler scheduler) {
    this.durable = durable;
    this.memory = memory;
    this.maxMessageBytes = settings.getProducer().getMaxMessageSize().toBytes();
    this.lockTimeout = settings.getStore().getStatementTimeout();
    this.clock = scheduler.clock();
    this.async = new AsyncSends(sends -> write(durable, sends, List.of()), settings, scheduler);
  }

  /** The observer sees each send once it has committed, and must not block. */
  public void observe(Consumer<Send> newObserver) {
    observer = newObserver;
  }

  private Route route(QueueEntry queue) {
    return queue.policy().persistent() ? durable : Objects.requireNonNull(memory);
  }

  /** Checks a message against the limits, and makes one send of it for each queue. */
  public List<Send> admit(List<QueueEntry> queues, Outgoing message, boolean mayBlock)
      throws JMSException {
    int size = message.data().length;
    if (size > maxMessageBytes) {
      throw RmMessage.tooLarge(size, message.destination(), maxMessageBytes);
    }
    List<Send> sends = new ArrayList<>(queues.size());
    try {
      for (QueueEntry queue : queues) {
        NewMessages.check(queue, message.marks());
        SharedTargets.Target target =
            queue.policy().kind() == QueueKind.SHARED_SEND
                ? durable.flow.sharedTargets.of(queue)
                : null;
        NewMessage stored = NewMessages.of(queue, target, message, false);
        // The write may come much later, and must not put off a message that has a due time.
        stored = message.delayMillis() > 0 ? stored.at(storeOf(queue).now()) : stored;
        sends.add(new Send(queue, stored, route(queue).flow.admit(queue, size, mayBlock)));
      }
    } catch (JMSException | RuntimeException | Error e) {
      sends.forEach(Send::release);
      throw e;
    }
    return sends;
  }

  /** Commits sends and acknowledgements together, after any asynchronous sends so far. */
  public void store(List<Send> sends, List<Claim> acknowledged) {
    List<Send> lasting = those(true, sends, Send::queue);
    try {
      if (!lasting.isEmpty()) {
        flushAsync();
      }
      // The durable store goes first: it is the one that can fail.
      write(durable, lasting, those(true, acknowledged, Claim::queue));
      try {
        if (memory != null) {
          write(memory, those(false, sends, Send::queue), those(false, acknowledged, Claim::queue));
        }
      } catch (RuntimeException | Error e) {
        if (lasting.isEmpty()) {
          throw e;
        }
        // Some sends are stored, so the caller must not take this for a rollback.
        throw StoreException.of(e, true);
      }
    } finally {
      sends.forEach(Send::release);
    }
  }

  private <T> List<T> those(boolean persistent, List<T> all, Function<T, QueueEntry> queue) {
    if (memory == null || all.isEmpty()) {
      return all;
    }
    if (all.size() == 1) {
      return queue.apply(all.get(0)).policy().persistent() == persistent ? all : List.of();
    }
    List<T> chosen = new ArrayList<>(all);
    chosen.removeIf(one -> queue.apply(one).policy().persistent() != persistent);
    return chosen;
  }

  private void write(Route route, List<Send> sends, List<Claim> acknowledged) {
    if (!sends.isEmpty() || !acknowledged.isEmpty()) {
      route.commits.write(sends, acknowledged);
      sends.forEach(observer);
      sends.forEach(send -> route.followUps.stored(send.queue(), send.message().labels()));
    }
  }

  /** Tells of messages that the durable store has made by itself. */
  public void announce(QueueEntry queue, List<NewMessage> messages) {
    if (!messages.isEmpty()) {
      messages.forEach(
          one -> observer.accept(new Send(queue, one, FlowControl.Reservation.UNLIMITED)));
      durable.commits.announce(queue, messages.size(), 0);
    }
  }

  /**
   * Makes a change in a commit of its own, after any asynchronous sends so far.
   *
   * @return how many stored messages it reached
   */
  public long change(KeyChange change, List<Long> unsentParts) {
    flushAsync();
    long start = clock.nanos();
    while (true) {
      try {
        KeyChange.Result result = storeOf(change.queue()).change(change, unsentParts);
        changed(change, result);
        return result.changed().size();
      } catch (KeyChange.LockedException e) {
        if (clock.nanos() - start > lockTimeout.toNanos()
            || Thread.currentThread().isInterrupted()) {
          throw new StoreException(
              "another transaction kept messages of this key in queue %s locked, so nothing was changed. End that transaction sooner, or raise rm.store.statement-timeout."
                  .formatted(change.queue()),
              null,
              StoreException.Kind.TIMEOUT,
              false);
        }
        // With no connection in hand, which claims would lack.
        LockSupport.parkNanos(Tuning.KEY_REST_NANOS);
      }
    }
  }

  /** Follows up a change that has committed. */
  public void changed(KeyChange change, KeyChange.Result result) {
    Route route = route(change.queue());
    route.followUps.removed(change.queue(), result);
    if (change.kind() == KeyChange.Kind.RESCHEDULE && !result.changed().isEmpty()) {
      route.commits.announce(change.queue(), 0, change.dueAt());
    }
  }

  public MessageStore storeOf(QueueEntry queue) {
    return route(queue).commits.store();
  }

  /** For persistent queues. The future fails with a JMSException, on the writing thread. */
  public CompletableFuture<Void> storeLater(List<Send> sends) throws JMSException {
    return async.submit(sends);
  }

  /** Appends sends in a transaction of the application's. */
  public List<Uncommitted> append(DurableStore.Joined transaction, List<Send> sends) {
    long now = durable.commits.store().now();
    List<Batch.Append> appends = new ArrayList<>(sends.size());
    List<Uncommitted> uncommitted = new ArrayList<>(sends.size());
    for (Send send : sends) {
      boolean together = durable.commits.settlesTogether(send.queue());
      appends.add(
          new Batch.Append(send.queue(), List.of(send.message().at(now)), 0, null, together));
      uncommitted.add(new Uncommitted(send, now));
    }
    transaction.append(appends);
    return uncommitted;
  }

  /** What is kept of an appended send until its transaction ends, which may hold very many. */
  public final class Uncommitted {

    private final QueueEntry queue;
    private final FlowControl.Reservation reservation;
    private final int size;
    private final long dueAt;
    private final Labels labels;
    private final @Nullable Send observed;

    private Uncommitted(Send send, long now) {
      queue = send.queue();
      reservation = send.reservation();
      size = send.size();
      dueAt = send.message().dueAt(now);
      labels =
          send.message().labels().role() == Labels.Role.PLAIN
              ? Labels.NONE
              : send.message().labels();
      observed = observer == UNOBSERVED ? null : send;
    }

    /** Null unless the sender has an observer. */
    public @Nullable Send observed() {
      return observed;
    }

    public void committed() {
      release();
      if (observed != null) {
        observer.accept(observed);
      }
      durable.commits.announce(queue, 1, dueAt);
      durable.followUps.stored(queue, labels);
    }

    public void release() {
      reservation.release(size);
    }
  }

  /** Waits until the asynchronous sends so far are stored. */
  public void flushAsync() {
    if (!async.flush()) {
      throw StoreException.unavailable("earlier asynchronous sends are still not stored");
    }
  }

  /** A failure to store, for a caller of the Jakarta Messaging API. */
  public static JMSException failure(Throwable thrown) {
    RuntimeException cause =
        thrown instanceof RuntimeException own ? own : StoreException.of(thrown, false);
    if (cause instanceof StoreException store) {
      return store.toJmsException();
    }
    if (cause instanceof JmsException && cause.getCause() instanceof JMSException translated) {
      return translated;
    }
    JMSException exception =
        cause instanceof ClaimLostException
            ? new TransactionRolledBackException(cause.getMessage(), null, cause)
            : new JMSException(cause.getMessage(), null, cause);
    exception.initCause(cause);
    return exception;
  }

  @Override
  public void close() {
    durable.flow.close();
    if (memory != null) {
      memory.flow.close();
    }
    async.close();
  }
}
