package io.reliablemessaging.internal.sending;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Inserts;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.NewRow;
import io.reliablemessaging.internal.store.StoreException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.TransactionRolledBackException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jms.JmsException;

/** The ways to store a send: at once, later, or as part of a Spring transaction. */
public final class Sender implements AutoCloseable {

  /** The way into one store. */
  public record Route(Database database, GroupCommit commits, FlowControl flow) {}

  /** The way into non-persistent queues. */
  public record Memory(
      BiConsumer<List<Send>, List<? extends Acknowledgement>> writer, FlowControl flow) {}

  private final Route durable;
  private final @Nullable Memory memory;
  private final @Nullable DataSource dataSource;
  private final long maxMessageBytes;
  private final AsyncSends async;

  private volatile Consumer<Send> observer = send -> {};

  /** {@code memory} is there when some queue is not persistent. */
  public Sender(
      Route durable,
      @Nullable Memory memory,
      @Nullable DataSource dataSource,
      ReliableMessagingSettings settings) {
    this.durable = durable;
    this.memory = memory;
    this.dataSource = dataSource;
    this.maxMessageBytes = settings.getProducer().getMaxMessageSize().toBytes();
    this.async = new AsyncSends(sends -> write(sends, List.of()), settings);
  }

  /** The observer sees each send once it has committed, and must not block. */
  public void observe(Consumer<Send> newObserver) {
    observer = newObserver;
  }

  @Nullable DataSource dataSource() {
    return dataSource;
  }

  Database database() {
    return durable.database;
  }

  public @Nullable SpringTransaction currentTransaction() {
    return SpringTransaction.current(this);
  }

  /** Checks a message against the limits, and makes one send of it for each queue. */
  public List<Send> admit(List<QueueEntry> queues, Outgoing message, boolean mayBlock)
      throws JMSException {
    int size = message.data().length;
    if (size > maxMessageBytes) {
      throw new MessageFormatException(
          "A message of %d bytes for '%s' is over the limit of %d bytes. Send a reference to the data, or raise rm.producer.max-message-size."
              .formatted(size, message.destination().name(), maxMessageBytes));
    }
    List<Send> sends = new ArrayList<>(queues.size());
    try {
      for (QueueEntry queue : queues) {
        NewRow row =
            queue.policy().kind() == QueueKind.SHARED_SEND
                ? sharedRow(queue, message)
                : row(queue, message, false);
        sends.add(new Send(queue, row, flow(queue).admit(queue, size, mayBlock)));
      }
    } catch (JMSException | RuntimeException | Error e) {
      sends.forEach(Send::release);
      throw e;
    }
    return sends;
  }

  private NewRow sharedRow(QueueEntry queue, Outgoing message) throws JMSException {
    SharedTargets.Target target = durable.flow.sharedTargets().of(queue);
    Duration ownLife = queue.policy().timeToLive();
    Duration life = ownLife != null ? ownLife : target.queue().policy().timeToLive();
    return row(target.system(), target.queue(), life, message, false);
  }

  public static NewRow row(QueueEntry queue, Outgoing message, boolean transferred) {
    return row(null, queue, queue.policy().timeToLive(), message, transferred);
  }

  private static NewRow row(
      @Nullable String system,
      QueueEntry queue,
      @Nullable Duration queueLife,
      Outgoing message,
      boolean transferred) {
    long life = message.timeToLiveMillis();
    return new NewRow(
        queue.id(),
        message.priority(),
        message.delayMillis(),
        life == 0 && queueLife != null
            ? queueLife.toMillis() + Math.min(message.delayMillis(), Long.MAX_VALUE / 2)
            : life,
        message.groupId() == null ? 0 : Keys.of(message.groupId()),
        message.deduplicationId() == null
            ? null
            : Keys.dedup(queue.id(), message.deduplicationId()),
        message.correlationId() == null ? 0 : Keys.of(message.correlationId()),
        transferred,
        message.data(),
        system,
        1);
  }

  /** Commits sends and acknowledgements together, after any asynchronous sends so far. */
  public void store(List<Send> sends, List<? extends Acknowledgement> acknowledgements) {
    try {
      storeInOrder(sends, acknowledgements);
    } finally {
      sends.forEach(Send::release);
    }
  }

  void storeInOrder(List<Send> sends, List<? extends Acknowledgement> acknowledgements) {
    if (!sends.isEmpty() && sends.stream().anyMatch(send -> send.queue().policy().persistent())) {
      flushAsync();
    }
    write(sends, acknowledgements);
  }

  /** The future fails with a JMSException. Its callbacks run on the writing thread. */
  public CompletableFuture<Void> storeLater(List<Send> sends) throws JMSException {
    return async.submit(sends);
  }

  /** Stores sends to a non-persistent queue, which a database in trouble does not hold up. */
  public void storeInMemory(List<Send> sends) {
    try {
      writeToMemory(sends, List.of());
    } finally {
      sends.forEach(Send::release);
    }
  }

  /** Writes sends on the transaction's connection or, where that cannot be, after its commit. */
  public void join(SpringTransaction transaction, List<Send> sends) {
    // A publication's queues are all persistent, so one answer holds for all.
    boolean joins = sends.get(0).queue().policy().persistent() && transaction.connection() != null;
    long now = durable.database.now();
    if (joins) {
      try {
        flushAsync();
        List<NewRow> rows = sends.stream().map(Send::row).toList();
        transaction.run(sql -> Inserts.insertUnclaimed(sql, rows, now));
      } catch (RuntimeException | Error e) {
        sends.forEach(Send::release);
        throw e;
      }
    }
    transaction.add(
        new SpringTransaction.Part() {
          @Override
          public List<Send> held() {
            return joins ? List.of() : sends;
          }

          @Override
          public void committed() {
            for (Send send : sends) {
              send.release();
              if (joins) {
                send.queue().counters().sent().increment();
                observer.accept(send);
                durable.commits.arrivals().stored(send.queue(), send.row().dueAt(now));
              }
            }
          }

          @Override
          public void rolledBack() {
            sends.forEach(Send::release);
          }
        });
  }

  /** Waits until the asynchronous sends so far are stored. */
  public void flushAsync() {
    if (!async.flush()) {
      throw StoreException.unavailable("earlier asynchronous sends are still not stored");
    }
  }

  private void write(List<Send> sends, List<? extends Acknowledgement> acknowledgements) {
    if (memory == null) {
      writeDurably(sends, acknowledgements);
      return;
    }
    // The durable store goes first: it is the one that can fail.
    List<Send> durableSends = having(true, sends, Send::queue);
    writeDurably(durableSends, having(true, acknowledgements, Acknowledgement::queue));
    try {
      writeToMemory(
          having(false, sends, Send::queue),
          having(false, acknowledgements, Acknowledgement::queue));
    } catch (RuntimeException | Error e) {
      if (durableSends.isEmpty()) {
        throw e;
      }
      throw StoreException.of(e, true);
    }
  }

  private static <T> List<T> having(
      boolean persistent, List<? extends T> all, Function<T, QueueEntry> queue) {
    List<T> chosen = new ArrayList<>();
    for (T one : all) {
      if (queue.apply(one).policy().persistent() == persistent) {
        chosen.add(one);
      }
    }
    return chosen;
  }

  private void writeDurably(List<Send> sends, List<? extends Acknowledgement> acknowledgements) {
    if (!sends.isEmpty() || !acknowledgements.isEmpty()) {
      durable.commits.write(sends, acknowledgements);
      sends.forEach(observer);
    }
  }

  private void writeToMemory(List<Send> sends, List<? extends Acknowledgement> acknowledgements) {
    Objects.requireNonNull(memory).writer.accept(sends, acknowledgements);
    sends.forEach(observer);
  }

  private FlowControl flow(QueueEntry queue) {
    return queue.policy().persistent() ? durable.flow : Objects.requireNonNull(memory).flow;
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
