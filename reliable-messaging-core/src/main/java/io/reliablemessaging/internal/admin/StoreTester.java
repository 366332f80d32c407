package io.reliablemessaging.internal.admin;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueTester;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.DeliveryFacts;
import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import jakarta.jms.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** The {@link QueueTester} of one node. It records sends from its construction on. */
public final class StoreTester implements QueueTester {

  private static final int MOST_MESSAGES = 100_000;
  private static final long MOST_BYTES = 64L << 20;
  private static final long POLL_NANOS = 5_000_000;

  private final Engine engine;
  private final BulkActions bulk;

  // Guarded by this.
  private final List<Send> sends = new ArrayList<>();
  private long sendCount;
  private long sentBytes;

  public StoreTester(Engine engine) {
    this.engine = engine;
    this.bulk = new BulkActions(engine);
    engine.sender().observe(this::record);
  }

  private synchronized void record(Send send) {
    if (send.message().state() == State.SCHEDULED) {
      return;
    }
    sendCount++;
    sentBytes += send.message().data().length;
    if (!isOverfull()) {
      sends.add(send);
    }
  }

  private synchronized boolean isOverfull() {
    return sendCount > MOST_MESSAGES || sentBytes > MOST_BYTES;
  }

  private synchronized long sendCount() {
    return sendCount;
  }

  @Override
  public void awaitIdle(Duration timeout, String... names) {
    long end = engine.clock().nanos() + timeout.toNanos();
    while (true) {
      long before = sendCount();
      List<String> busy = busy(names);
      // Looks twice: a listener may have moved its work to a queue that was looked at earlier.
      if (busy.isEmpty() && busy(names).isEmpty() && sendCount() == before) {
        return;
      }
      if (engine.clock().nanos() - end > 0 || Thread.currentThread().isInterrupted()) {
        throw new AssertionError("Not idle after %d ms: %s".formatted(timeout.toMillis(), busy));
      }
      LockSupport.parkNanos(POLL_NANOS);
    }
  }

  private List<String> busy(String[] names) {
    engine.sender().flushAsync();
    engine.followUp();
    engine.durable().consumers().followUps().finishFanOuts(null);
    Stream<QueueEntry> queues =
        names.length == 0
            ? living().filter(queue -> queue.consumers().get() > 0)
            : Stream.of(names).flatMap(name -> named(name).stream());
    List<String> busy = new ArrayList<>();
    for (QueueEntry queue : queues.toList()) {
      Counts.Undelivered left = engine.undelivered(queue, Integer.MAX_VALUE);
      if (left.pending() + left.inFlight() > 0) {
        busy.add(
            "%s has %d pending, %d in flight and %d consumer(s)"
                .formatted(queue, left.pending(), left.inFlight(), queue.consumers().get()));
      }
    }
    return busy;
  }

  @Override
  public List<Message> sent(String destination) {
    engine.sender().flushAsync();
    return recorded().stream()
        .filter(send -> isNamed(send.queue(), destination))
        // The copies of a publication share one array.
        .map(send -> send.message().data())
        .distinct()
        .<Message>map(
            data -> MessageCodec.decode(data, DeliveryFacts.NONE, engine.messages().trusted()))
        .toList();
  }

  private synchronized List<Send> recorded() {
    if (isOverfull()) {
      throw new IllegalStateException(
          "More was sent than QueueTester remembers. Call reset() before each test.");
    }
    return List.copyOf(sends);
  }

  @Override
  public long makeDue(String destination) {
    engine.sender().flushAsync();
    engine.followUp();
    return named(destination).stream().mapToLong(this::makeDue).sum();
  }

  private long makeDue(QueueEntry queue) {
    if (queue.outageSince() != 0) {
      engine.catalog().setOutage(queue, queue.outageSince(), 0);
    }
    long released = bulk.release(queue, MessageFilter.all().in(MessageState.DELAYED));
    return released + engine.schedules().tickEarly(queue);
  }

  @Override
  public void reset() {
    engine.sender().flushAsync();
    // Messages that await parts go first, or purging those parts would make them due.
    MessageFilter delayed = MessageFilter.all().in(MessageState.DELAYED);
    engine.store().messages().heads(State.AWAITING, State.AWAITING).stream()
        .flatMap(head -> Stream.ofNullable(engine.catalog().known(head.queueId())))
        .forEach(queue -> bulk.purge(queue, delayed));
    for (QueueEntry queue : living().toList()) {
      bulk.purge(queue, StoreAdmin.SCHEDULES);
      bulk.purge(queue, MessageFilter.all());
      Stream.of(QueueFlow.values())
          .filter(flow -> queue.isPaused(flow) || queue.outageSince() != 0)
          .forEach(flow -> engine.catalog().resume(queue, flow));
    }
    engine.schedules().declare();
    synchronized (this) {
      sends.clear();
      sendCount = 0;
      sentBytes = 0;
    }
  }

  private Stream<QueueEntry> living() {
    return engine.catalog().known().stream().filter(queue -> !queue.isDeleted());
  }

  private List<QueueEntry> named(String name) {
    List<QueueEntry> queues = living().filter(queue -> isNamed(queue, name)).toList();
    if (queues.isEmpty()) {
      throw new UnknownQueueException(name);
    }
    return queues;
  }

  private static boolean isNamed(QueueEntry queue, String name) {
    QueueDefinition.Subscription subscription = queue.definition().subscription();
    return queue.name().equals(name) || (subscription != null && subscription.topic().equals(name));
  }
}
