package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.system.NodeApplication.Settings;
import java.util.SplittableRandom;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** Makes calls as one batch of the ledger, in or outside a transaction, and undoes some. */
final class ClientCalls {

  enum Outcome {
    CONFIRMED,
    UNDONE,
    UNKNOWN
  }

  private static final Log LOG = LogFactory.getLog(ClientCalls.class);

  private final int node;
  private final Ledger ledger;
  private final JdbcTemplate jdbc;
  private final Rows rows;
  private final TransactionTemplate transactions;

  ClientCalls(
      Settings settings,
      Ledger ledger,
      ObjectProvider<JdbcTemplate> jdbc,
      ObjectProvider<Rows> rows,
      ObjectProvider<TransactionTemplate> transactions) {
    this.node = settings.number();
    this.ledger = ledger;
    this.jdbc = jdbc.getIfAvailable();
    this.rows = rows.getIfAvailable();
    this.transactions =
        transactions.getIfAvailable(() -> new TransactionTemplate(new WithoutResource()));
  }

  /** The work sends {@code size} messages, which are numbered from {@code id}. */
  Outcome make(Lane lane, long id, int size, SplittableRandom random, Runnable work) {
    boolean doomed = random.nextInt(5) == 0;
    boolean alone = !doomed && random.nextInt(3) == 0;
    Kind kind =
        doomed ? Kind.SENDING_DOOMED : alone || rows == null ? Kind.SENDING : Kind.SENDING_JOINED;
    Event batch = new Event(kind, node, lane, id, size);
    ledger.append(batch);
    try {
      if (alone) {
        work.run();
      } else if (doomed) {
        undo(work, random);
        return Outcome.UNDONE;
      } else {
        commit(batch, work);
      }
    } catch (RuntimeException e) {
      LOG.warn("No confirmation for " + batch + ": " + e);
      return Outcome.UNKNOWN;
    }
    ledger.append(new Event(Kind.CONFIRMED, node, lane, id, size));
    return Outcome.CONFIRMED;
  }

  private void commit(Event batch, Runnable work) {
    transactions.executeWithoutResult(
        transaction -> {
          work.run();
          if (rows != null) {
            rows.addBatch(batch);
          }
        });
  }

  private void undo(Runnable work, SplittableRandom random) {
    transactions.executeWithoutResult(
        transaction -> {
          if (jdbc != null && random.nextBoolean()) {
            (random.nextBoolean() ? Savepoints.JDBC : Savepoints.PLAIN_SQL).undo(jdbc, work);
          } else {
            work.run();
            transaction.setRollbackOnly();
          }
        });
  }

  /** Stands for the application's own database beside the embedded store. */
  @SuppressWarnings("serial")
  private static final class WithoutResource extends AbstractPlatformTransactionManager {

    @Override
    protected Object doGetTransaction() {
      return new Object();
    }

    @Override
    protected void doBegin(Object transaction, TransactionDefinition definition) {}

    @Override
    protected void doCommit(DefaultTransactionStatus status) {}

    @Override
    protected void doRollback(DefaultTransactionStatus status) {}
  }
}
