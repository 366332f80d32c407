package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.system.NodeApplication.Settings;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** One thread for each lane, sending at a steady rate in every way that an application can. */
final class Senders {

  private enum Way {
    ONE_MESSAGE,
    TRANSACTED_SESSION,
    DATABASE_TRANSACTION,
    /** A database transaction with a few hundred sends. */
    BULK_TRANSACTION
  }

  private static final Log LOG = LogFactory.getLog(Senders.class);

  /** The most single messages that a bulk lane sends at the same time. */
  private static final int AT_ONCE = 6;

  private static final int LARGEST_BULK = 500;

  private final Settings settings;
  private final Ledger ledger;
  private final JmsTemplate jms;
  private final JmsTemplate transactedJms;
  private final JdbcTemplate jdbc;
  private final Rows rows;
  private final TransactionTemplate transactions;
  private final ClientSenders client;
  private final AtomicLong nextId;
  private final List<Thread> threads = new ArrayList<>();
  private final ExecutorService helpers = Executors.newCachedThreadPool();
  private volatile boolean stopped;

  Senders(
      Settings settings,
      Ledger ledger,
      JmsTemplate jms,
      ClientSenders client,
      AtomicLong nextId,
      ObjectProvider<JdbcTemplate> jdbc,
      ObjectProvider<Rows> rows,
      ObjectProvider<TransactionTemplate> transactions) {
    this.settings = settings;
    this.ledger = ledger;
    this.jms = jms;
    this.transactedJms = new JmsTemplate(jms.getConnectionFactory());
    this.transactedJms.setSessionTransacted(true);
    this.jdbc = jdbc.getIfAvailable();
    this.rows = rows.getIfAvailable();
    this.transactions = transactions.getIfAvailable();
    this.client = client;
    this.nextId = nextId;
  }

  void start() {
    SplittableRandom seeds = new SplittableRandom(settings.seed());
    for (Lane lane : Lane.values()) {
      SplittableRandom random = seeds.split();
      if (lane.rate(settings.rate()) > 0) {
        threads.add(new Thread(() -> run(lane, random), "send-" + lane.queue()));
      }
    }
    threads.forEach(Thread::start);
  }

  void stop() throws InterruptedException {
    stopped = true;
    threads.forEach(LockSupport::unpark);
    for (Thread thread : threads) {
      thread.join();
    }
    helpers.shutdown();
  }

  private void run(Lane lane, SplittableRandom random) {
    double nanosPerMessage = 1e9 / lane.rate(settings.rate());
    while (!stopped) {
      long began = System.nanoTime();
      int size = lane.usesClient() ? client.sendSome(lane, random) : sendSome(lane, random);
      if (!stopped) {
        LockSupport.parkNanos(began + (long) (size * nanosPerMessage) - System.nanoTime());
      }
    }
  }

  /** Returns how many messages it has tried to send. */
  private int sendSome(Lane lane, SplittableRandom random) {
    int ways = transactions == null ? 2 : lane == Lane.PLAIN ? 4 : 3;
    Way way = Way.values()[random.nextInt(ways)];
    int size =
        1
            + switch (way) {
              case ONE_MESSAGE -> random.nextInt(lane.isBulk() ? AT_ONCE : 1);
              case TRANSACTED_SESSION, DATABASE_TRANSACTION -> random.nextInt(lane.largestBatch);
              case BULK_TRANSACTION -> random.nextInt(lane.largestBatch, LARGEST_BULK);
            };
    boolean joined = way == Way.DATABASE_TRANSACTION || way == Way.BULK_TRANSACTION;
    Kind kind = joined ? Kind.SENDING_JOINED : Kind.SENDING;
    if (way != Way.ONE_MESSAGE && random.nextInt(10) == 0) {
      kind = Kind.SENDING_DOOMED;
    }
    long first = nextId.getAndAdd(size);
    if (way == Way.ONE_MESSAGE) {
      sendAtOnce(lane, first, size);
    } else {
      send(new Event(kind, settings.number(), lane, first, size), way, random.split());
    }
    return size;
  }

  /** Each message has a thread and an outcome of its own, and some share a commit. */
  private void sendAtOnce(Lane lane, long first, int count) {
    LongStream.range(first, first + count)
        .mapToObj(id -> new Event(Kind.SENDING, settings.number(), lane, id, 1))
        .map(one -> CompletableFuture.runAsync(() -> send(one, Way.ONE_MESSAGE, null), helpers))
        .toList()
        .forEach(CompletableFuture::join);
  }

  /** Only a database transaction makes random choices. */
  private void send(Event batch, Way way, SplittableRandom random) {
    ledger.append(batch);
    boolean confirmed = trySend(batch, way, random);
    if (batch.lane() == Lane.DEDUPLICATED) {
      confirmed |= trySend(batch, way, random);
    }
    if (confirmed && batch.kind() != Kind.SENDING_DOOMED) {
      ledger.append(
          new Event(Kind.CONFIRMED, batch.node(), batch.lane(), batch.id(), batch.detail()));
    }
  }

  private boolean trySend(Event batch, Way way, SplittableRandom random) {
    try {
      switch (way) {
        case ONE_MESSAGE -> sendEach(batch.lane(), batch.id(), batch.detail());
        case TRANSACTED_SESSION -> transactedJms.execute(session -> sendInSession(batch, session));
        case DATABASE_TRANSACTION, BULK_TRANSACTION ->
            transactions.executeWithoutResult(
                transaction -> {
                  sendJoined(batch, random);
                  if (batch.kind() == Kind.SENDING_DOOMED) {
                    transaction.setRollbackOnly();
                  }
                });
      }
      return true;
    } catch (RuntimeException e) {
      LOG.warn("No confirmation for " + batch + ": " + e);
      return false;
    }
  }

  /** The row comes before or after the sends. Half of the transactions undo other sends midway. */
  private void sendJoined(Event batch, SplittableRandom random) {
    boolean rowFirst = random.nextBoolean();
    long before = random.nextLong(batch.detail() + 1);
    if (rowFirst) {
      rows.addBatch(batch);
    }
    sendEach(batch.lane(), batch.id(), before);
    if (random.nextBoolean()) {
      sendAndUndo(batch.lane(), 1 + random.nextLong(1 + batch.detail() / 3), random);
    }
    sendEach(batch.lane(), batch.id() + before, batch.detail() - before);
    if (!rowFirst) {
      rows.addBatch(batch);
    }
  }

  private void sendAndUndo(Lane lane, long size, SplittableRandom random) {
    long first = nextId.getAndAdd(size);
    ledger.append(new Event(Kind.SENDING_DOOMED, settings.number(), lane, first, size));
    Savepoints way = random.nextBoolean() ? Savepoints.JDBC : Savepoints.PLAIN_SQL;
    way.undo(jdbc, () -> sendEach(lane, first, size));
  }

  private void sendEach(Lane lane, long first, long count) {
    LongStream.range(first, first + count)
        .forEach(id -> jms.send(lane.queue(), session -> message(session, lane, id)));
  }

  private static Void sendInSession(Event batch, Session session) throws JMSException {
    MessageProducer producer = session.createProducer(session.createQueue(batch.lane().queue()));
    for (long id = batch.id(); id < batch.id() + batch.detail(); id++) {
      producer.send(message(session, batch.lane(), id));
    }
    if (batch.kind() == Kind.SENDING_DOOMED) {
      session.rollback();
    } else {
      session.commit();
    }
    return null;
  }

  static Message message(Session session, Lane lane, long id) throws JMSException {
    Message message = session.createTextMessage(Long.toString(id));
    message.setStringProperty("lane", lane.name());
    if (lane == Lane.GROUPED) {
      message.setStringProperty("JMSXGroupID", lane.group(id));
    } else if (lane == Lane.DEDUPLICATED) {
      message.setStringProperty("JMS_RM_DeduplicationId", Long.toString(id));
    } else if (id / 100 % 8 == 0) {
      message.setJMSCorrelationID(Long.toString(id));
    }
    return message;
  }
}
