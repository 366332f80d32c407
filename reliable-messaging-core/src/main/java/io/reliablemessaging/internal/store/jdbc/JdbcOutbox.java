package io.reliablemessaging.internal.store.jdbc;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Labels;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.Upkeep;
import io.reliablemessaging.internal.store.rows.Backlog;
import io.reliablemessaging.internal.store.rows.HeldRows;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowKey;
import io.reliablemessaging.internal.store.rows.RowStore;
import io.reliablemessaging.internal.store.rows.Settling;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * One row of {@code rm_transfer_out}. It lists the ids of the unconfirmed rows, which gives each
 * message its position. Every change names the revision that it is based on, so two nodes that both
 * believe they forward the queue cannot both give out a position.
 */
final class JdbcOutbox implements TransferStore.Outbox {

  private static final SecureRandom RANDOM = new SecureRandom();

  private record Stream(
      long node, long revision, long id, long batch, long confirmed, List<Row> rows) {}

  private final Database database;
  private final RowStore messages;
  private final QueueEntry queue;
  private final Backlog backlog;
  private Stream stream;

  /** The messages in the stream's rows. */
  private List<Row> unconfirmed = List.of();

  JdbcOutbox(JdbcTransfers store, QueueEntry queue, Backlog backlog) {
    this.database = store.database();
    this.messages = store.messages();
    this.queue = queue;
    this.backlog = backlog;
    this.stream = find();
  }

  private Stream find() {
    List<Stream> stored =
        database.read(sql -> sql.list("find-sent", row -> read(row, queue.id()), queue.id()));
    if (stored.isEmpty()) {
      database.statement(
          sql -> sql.insertIfAbsent("insert-sent", queue.id(), RANDOM.nextLong(), new byte[0]));
    }
    return stored.isEmpty() ? find() : stored.get(0);
  }

  /** Returns false if another living node forwards the queue. */
  boolean takeOver(long node) {
    Stream found = stream;
    if (found.node != node && new JdbcNodes(database, null).living().contains(found.node)) {
      return false;
    }
    stream = new Stream(node, found.revision, found.id, found.batch, found.confirmed, found.rows);
    commit(
        sql -> {
          List<Row> held = HeldRows.read(sql.rows(), queue.id(), found.rows);
          return save(sql, found.id, found.batch, found.confirmed, held);
        });
    return true;
  }

  /** Each message is read as if it had left the queue: with its key and no data. */
  private static Stream read(ResultSet row, long queueId) throws SQLException {
    List<Row> rows = new ArrayList<>();
    // Some drivers read an empty blob as null.
    ByteBuffer ids = ByteBuffer.wrap(Objects.requireNonNullElse(row.getBytes(6), new byte[0]));
    while (ids.hasRemaining()) {
      var key =
          new RowKey(ids.getLong(), null, State.CLAIMED, queueId, Upkeep.TRANSFER_OWNER, 0, 1);
      rows.add(new Row(key, 0, 0, 0, 0, 0, null, 0, Labels.NONE, false, History.NONE, null, null));
    }
    return new Stream(
        row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5), rows);
  }

  @Override
  public long owner() {
    return stream.node;
  }

  @Override
  public TransferStore.Sent sent() {
    return new TransferStore.Sent(stream.id, stream.batch, stream.confirmed, unconfirmed);
  }

  @Override
  public boolean hasBacklog() {
    return backlog.hasMore();
  }

  @Override
  public void advance(int count, Map<Long, String> refusals, boolean refill) {
    if (refill) {
      backlog.tend();
    } else if (count == 0) {
      return;
    }
    if (hasBundles() && (rowsOf(count) < 0 || !refusals.isEmpty())) {
      commit(
          sql -> {
            List<Row> single = HeldRows.split(sql.rows(), stream.rows);
            return save(sql, stream.id, stream.batch, stream.confirmed, single);
          });
    }
    int settled = rowsOf(count);
    List<Row> rest = stream.rows.subList(settled, stream.rows.size());
    var settling = new Settling(messages, List.of());
    DeadReason reason =
        queue.policy().kind() == QueueKind.RELAY
            ? DeadReason.RELAY_REFUSED
            : DeadReason.TRANSFER_REFUSED;
    int acknowledged = 0;
    for (int i = 0; i < settled; i++) {
      RowKey key = stream.rows.get(i).key();
      String refusal = refusals.get(stream.confirmed + 1 + i);
      Outcome outcome =
          refusal == null
              ? Outcome.ACKNOWLEDGE
              : new Outcome(Outcome.Kind.DEAD_LETTER, false, refusal, 0, reason, 0);
      settling.addForwarded(queue, key, outcome);
      acknowledged += refusal == null ? key.messages() : 0;
    }
    commit(
        sql -> {
          if (!settling.write(sql.rows()) && hasBundles()) {
            // A bundle may have been split, and the next take-over finds its messages.
            throw new TransferStore.Superseded();
          }
          List<Row> taken = refill ? backlog.take(sql.rows()) : List.of();
          long batch = taken.isEmpty() ? stream.batch : RANDOM.nextLong();
          List<Row> next = new ArrayList<>(rest);
          next.addAll(taken);
          return count == 0 && taken.isEmpty()
              ? stream
              : save(sql, stream.id, batch, stream.confirmed + count, next);
        });
    queue.counters().acknowledged().add(acknowledged);
  }

  /** How many rows hold the first messages, or -1 if those end inside a bundle. */
  private int rowsOf(int count) {
    int rows = 0;
    int left = count;
    while (left > 0) {
      left -= stream.rows.get(rows++).key().messages();
    }
    return left == 0 ? rows : -1;
  }

  private boolean hasBundles() {
    return unconfirmed.size() > stream.rows.size();
  }

  @Override
  public void startNewStream() {
    commit(sql -> save(sql, RANDOM.nextLong(), RANDOM.nextLong(), 0, stream.rows));
  }

  private void commit(Function<Sql, Stream> change) {
    stream = database.transaction(change::apply);
    unconfirmed = HeldRows.messages(stream.rows);
  }

  private Stream save(Sql sql, long id, long batch, long confirmed, List<Row> rows) {
    ByteBuffer ids = ByteBuffer.allocate(Long.BYTES * rows.size());
    rows.forEach(row -> ids.putLong(row.id()));
    Object[] values = {queue.id(), stream.revision, stream.node, id, batch, confirmed, ids.array()};
    if (sql.update("save-sent", values) == 0) {
      throw new TransferStore.Superseded();
    }
    return new Stream(stream.node, stream.revision + 1, id, batch, confirmed, rows);
  }
}
