package io.reliablemessaging.internal.admin;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueTester;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.message.DeliveryFacts;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.store.Counts;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.transaction.SpringTransaction;
import io.reliablemessaging.listener.JsonMessageConverter;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.jms.support.converter.MessageConversionException;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.util.ClassUtils;

/** The {@link QueueTester} of one node. It records sends from its construction on. */
public final class StoreTester implements QueueTester {

  private static final int MOST_MESSAGES = 100_000;
  private static final long MOST_BYTES = 64L << 20;
  private static final long POLL_NANOS = 5_000_000;

  private final Engine engine;
  private final BulkActions bulk;
  private final Supplier<MessageConverter> converter;

  // Guarded by this.
  private final List<Send> sends = new ArrayList<>();
  private long sendCount;
  private long sentBytes;

  public StoreTester(Engine engine, Supplier<MessageConverter> converter) {
    this.converter = converter;
    this.engine = engine;
    this.bulk = new BulkActions(engine);
    engine.sender().observe(this::record);
  }

  private synchronized void record(Send send) {
    if (isSchedule(send)) {
      return;
    }
    sendCount++;
    sentBytes += send.message().data().length;
    if (!isOverfull()) {
      sends.add(send);
    }
  }

  private static boolean isSchedule(Send send) {
    return send.message().state() == State.SCHEDULED;
  }

  private synchronized boolean isOverfull() {
    return sendCount > MOST_MESSAGES || sentBytes > MOST_BYTES;
  }

  synchronized long sendCount() {
    return sendCount;
  }

  @Override
  public void awaitIdle(Duration timeout, String... names) {
    long end = engine.clock().nanos() + timeout.toNanos();
    while (true) {
      long sent = sendCount();
      long awaiting = awaiting();
      List<String> busy = busy(names);
      // Looks twice: a listener may have moved its work to a queue that was looked at earlier.
      if (busy.isEmpty()
          && busy(names).isEmpty()
          && awaiting() == awaiting
          && sendCount() == sent) {
        return;
      }
      if (engine.clock().nanos() - end > 0 || Thread.currentThread().isInterrupted()) {
        throw new AssertionError("Not idle after %d ms: %s".formatted(timeout.toMillis(), busy));
      }
      LockSupport.parkNanos(POLL_NANOS);
    }
  }

  /** How many messages await their parts. Such a message becomes work with no send. */
  private long awaiting() {
    MessageStore store = engine.store().messages();
    return store.heads(State.AWAITING, State.AWAITING).stream()
        .map(
            head ->
                store.count(all -> all.inState(head.state(), head.queueId(), Integer.MAX_VALUE)))
        .mapToLong(Counts.Tally::messages)
        .sum();
  }

  private List<String> busy(String[] names) {
    engine.sender().flushAsync();
    engine.followUp();
    engine.durable().consumers().followUps().finishFanOuts(null);
    Stream<QueueEntry> queues =
        names.length == 0
            ? living().filter(this::isConsumed)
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

  private boolean isConsumed(QueueEntry queue) {
    return queue.consumers().get() > 0 || engine.listeners().isRunningOn(queue.name());
  }

  @Override
  public List<Message> sent(String destination) {
    engine.sender().flushAsync();
    return messages(recorded(), destination);
  }

  @Override
  public <T> List<T> sent(String destination, Class<T> type) {
    return payloads(sent(destination), type);
  }

  @Override
  public <T> List<T> staged(String destination, Class<T> type) {
    SpringTransaction transaction = engine.transactions().current();
    if (transaction == null) {
      throw new IllegalStateException(
          "This thread has no open transaction. Make the test @Transactional, or use sent() for sends that have committed.");
    }
    return payloads(messages(transaction.sends(), destination), type);
  }

  private <T> List<T> payloads(List<Message> messages, Class<T> type) {
    return messages.stream().map(message -> payload(message, type)).toList();
  }

  private <T> T payload(Message message, Class<T> type) {
    try {
      Object payload =
          converter.get() instanceof JsonMessageConverter json
              ? json.fromMessage(message, ResolvableType.forClass(type))
              : converter.get().fromMessage(message);
      if (!type.isInstance(payload)) {
        throw new MessageConversionException(
            "A payload is a %s, and not a %s"
                .formatted(ClassUtils.getDescriptiveType(payload), type.getName()));
      }
      return type.cast(payload);
    } catch (JMSException e) {
      throw new MessageConversionException("A payload cannot be read: " + e.getMessage(), e);
    }
  }

  private List<Message> messages(List<Send> all, String destination) {
    requireKnown(destination);
    return all.stream()
        .filter(send -> isNamed(send.queue(), destination) && !isSchedule(send))
        // The copies of a publication share one array.
        .map(send -> send.message().data())
        .distinct()
        .<Message>map(data -> engine.messages().decode(data, DeliveryFacts.NONE))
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
    requireKnown(name);
    return living().filter(queue -> isNamed(queue, name)).toList();
  }

  /** A misspelt name would otherwise pass for a queue that is idle and empty. */
  private void requireKnown(String name) {
    if (engine.catalog().known().stream().noneMatch(queue -> isNamed(queue, name))
        && !engine.catalog().usedTopics().contains(name)
        && !engine.settings().getTopics().containsKey(name)
        && engine.listeners().all().stream().noneMatch(one -> one.destination().equals(name))) {
      throw new UnknownQueueException(name);
    }
  }

  private static boolean isNamed(QueueEntry queue, String name) {
    QueueDefinition.Subscription subscription = queue.definition().subscription();
    return queue.name().equals(name) || (subscription != null && subscription.topic().equals(name));
  }
}
