package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.DeadLetters;
import io.reliablemessaging.internal.store.ClaimedRows;
import io.reliablemessaging.internal.store.ClaimedRows.Remains;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.Nodes;
import io.reliablemessaging.internal.store.Places;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.SentStream;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.transfer.Reply.Refusal;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The stream of one transfer queue, as the node that forwards it last committed it. One thread uses
 * it, and drops it when a method throws: the store then says what holds.
 */
final class Outbox {

  private static final SecureRandom RANDOM = new SecureRandom();

  private final QueueEntry queue;
  private final Consumers node;
  private final Backlog backlog;
  private SentStream stream;
  private List<Numbered> unconfirmed;

  private Outbox(QueueEntry queue, Consumers node, SentStream stream, List<Numbered> unconfirmed) {
    this.queue = queue;
    this.node = node;
    this.backlog = new Backlog(queue, node);
    this.stream = stream;
    this.unconfirmed = unconfirmed;
  }

  /** Takes the queue over, or returns null while another living node forwards it. */
  static @Nullable Outbox open(QueueEntry queue, Consumers node) {
    Database database = node.database();
    long self = node.lease().owner();
    SentStream found = database.lookUp(sql -> SentStream.find(sql, queue.id()));
    if (found == null) {
      database.statement(sql -> SentStream.create(sql, queue.id(), RANDOM.nextLong()));
      return open(queue, node);
    }
    if (found.node() != self
        && database.read(Nodes::all).stream().anyMatch(other -> other.id() == found.node())) {
      return null;
    }
    var own =
        new SentStream(
            queue.id(),
            found.revision() + 1,
            self,
            found.stream(),
            found.batch(),
            found.confirmed(),
            found.ids());
    return database.transaction(
        sql -> {
          save(sql, own);
          return new Outbox(queue, node, own, read(sql, own));
        });
  }

  private static List<Numbered> read(Sql sql, SentStream stream) throws SQLException {
    Map<Long, Numbered> found = new HashMap<>();
    List<RowKey> keys = LockedRows.claimedBy(sql, stream.queueId(), Places.NUMBERED);
    if (!keys.isEmpty()) {
      LockedRows.read(sql, keys).forEach(row -> found.put(row.id(), Numbered.of(row, row)));
    }
    return stream.ids().stream()
        .map(id -> found.getOrDefault(id, new Numbered(id, null, 0, 0, new byte[0])))
        .toList();
  }

  /** The node's id when it took the queue over. */
  long owner() {
    return stream.node();
  }

  long confirmed() {
    return stream.confirmed();
  }

  /** The messages at the positions after {@link #confirmed()}. */
  List<Numbered> unconfirmed() {
    return unconfirmed;
  }

  boolean hasBacklog() {
    return backlog.hasMore();
  }

  Request request(String targetQueue, List<Request.Entry> entries) {
    return new Request(targetQueue, stream.stream(), stream.batch(), confirmed() + 1, entries);
  }

  /**
   * Settles the first unconfirmed messages. If that is all of them and {@code refill} is set, the
   * same commit gives the next batch its positions.
   */
  void advance(int count, Map<Long, Refusal> refusals, boolean refill) {
    List<Numbered> rest = unconfirmed.subList(count, unconfirmed.size());
    boolean takes = refill && rest.isEmpty();
    if (count == 0 && !takes) {
      return;
    }
    if (takes) {
      backlog.tendCursor();
    }
    record Committed(SentStream stream, List<Numbered> unconfirmed, int acknowledged) {}
    Committed committed =
        node.database()
            .transaction(
                sql -> {
                  long now = node.database().now();
                  int acknowledged = settle(sql, count, refusals, now);
                  List<Numbered> next = takes ? backlog.take(sql, now) : rest;
                  if (count == 0 && next.isEmpty()) {
                    return new Committed(stream, next, 0);
                  }
                  long batch = takes && !next.isEmpty() ? RANDOM.nextLong() : stream.batch();
                  return new Committed(
                      save(sql, revised(stream.stream(), batch, confirmed() + count, next)),
                      next,
                      acknowledged);
                });
    stream = committed.stream;
    unconfirmed = committed.unconfirmed;
    queue.counters().acknowledged().add(committed.acknowledged);
  }

  private int settle(Sql sql, int count, Map<Long, Refusal> refusals, long now)
      throws SQLException {
    List<RowKey> stored = new ArrayList<>(count);
    Map<Refusal, List<RowKey>> refused = new HashMap<>();
    for (int i = 0; i < count; i++) {
      RowKey key = unconfirmed.get(i).key();
      Refusal refusal = refusals.get(confirmed() + 1 + i);
      if (key != null) {
        (refusal == null ? stored : refused.computeIfAbsent(refusal, why -> new ArrayList<>()))
            .add(key);
      }
    }
    for (Map.Entry<Refusal, List<RowKey>> group : refused.entrySet()) {
      var rows = new ClaimedRows(queue.id(), Places.NUMBERED, group.getValue());
      rows.countDelivery(sql, false, group.getKey().explanation);
      node.deadLetters().move(sql, queue, rows.lock(sql), DeadLetters.TRANSFER_REFUSED);
    }
    Remains remains = queue.policy().retention().isZero() ? Remains.ROW : Remains.MESSAGE;
    return stored.isEmpty()
        ? 0
        : new ClaimedRows(queue.id(), Places.NUMBERED, stored).acknowledge(sql, remains, now);
  }

  /** Makes the unconfirmed messages the first of a stream that the target has never seen. */
  void startNewStream() {
    SentStream fresh = revised(RANDOM.nextLong(), RANDOM.nextLong(), 0, unconfirmed);
    stream = node.database().transaction(sql -> save(sql, fresh));
  }

  private SentStream revised(long id, long batch, long confirmed, List<Numbered> messages) {
    List<Long> ids = messages.stream().map(Numbered::id).toList();
    return new SentStream(queue.id(), stream.revision() + 1, owner(), id, batch, confirmed, ids);
  }

  private static SentStream save(Sql sql, SentStream stream) throws SQLException {
    if (!stream.save(sql)) {
      throw new Superseded();
    }
    return stream;
  }
}
