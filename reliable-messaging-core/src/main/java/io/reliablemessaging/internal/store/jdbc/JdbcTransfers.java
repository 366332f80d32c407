package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.rows.Backlog;
import io.reliablemessaging.internal.store.rows.Commit;
import io.reliablemessaging.internal.store.rows.RowStore;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The tables of transfers. */
record JdbcTransfers(Database database, RowStore messages) implements TransferStore {

  @Override
  public @Nullable Outbox open(QueueEntry queue, long node, int maxMessages, long maxBytes) {
    var outbox = new JdbcOutbox(this, queue, new Backlog(messages, queue, maxMessages, maxBytes));
    return outbox.takeOver(node) ? outbox : null;
  }

  @Override
  public long forwarder(long queueId) {
    return database.read(sql -> sql.number("find-sent", 0, queueId));
  }

  @Override
  public @Nullable Received received(long stream) {
    Sql.Reader<Received> reader =
        row -> new Received(stream, row.getLong(1), row.getLong(2), row.getBytes(3));
    // Not a plain read: where commits are synced apart, what it finds may not be yet.
    return database.lookUp(Mode.STATEMENT, sql -> sql.first("find-received", reader, stream));
  }

  @Override
  public List<Batch.Appended> receive(Batch batch, Received next, long from) {
    var commit = new Commit(messages, batch);
    Object[] values = {
      next.stream(), next.reached(), next.batch(), next.refusals(), messages.now(), from
    };
    return commit.result(
        database.transaction(
            sql -> {
              if (from == 0
                  ? !sql.insertIfAbsent("insert-received", values)
                  : sql.update("advance-received", values) == 0) {
                throw new Superseded();
              }
              return commit.write(sql.rows());
            }));
  }

  @Override
  public void confirm(Received stream) {
    database.statement(
        sql -> sql.update("confirm-received", stream.stream(), stream.reached(), -messages.now()));
  }

  @Override
  public void forgetConfirmed() {
    long before = messages.now() - TimeUnit.DAYS.toMillis(KEPT_DAYS);
    for (long stream : database.read(sql -> sql.numbers("confirmed-streams", before))) {
      database.statement(sql -> sql.update("delete-received", stream));
    }
  }
}
