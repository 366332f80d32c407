package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.MessageState.DEAD_LETTER;
import static io.reliablemessaging.MessageState.DELAYED;
import static io.reliablemessaging.MessageState.DELETE_PENDING;
import static io.reliablemessaging.MessageState.IN_FLIGHT;
import static io.reliablemessaging.MessageState.PENDING;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.policy.Words;
import io.reliablemessaging.internal.store.AdminRows;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.Sql;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.store.StoreHealth;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntBiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Changes many messages: each chunk is read without locks, then locked and changed in one commit.
 */
record BulkActions(Engine engine) {

  private static final Log log = LogFactory.getLog(BulkActions.class);

  private static final Set<MessageState> WAITING = Set.of(PENDING, DELAYED);

  /** Messages move towards ready, so one that moves meanwhile is still ahead of the scan. */
  private static final List<State> ORDER =
      List.of(
          State.CLAIMED, State.DELAYED, State.RETRYING, State.PARKED, State.READY, State.DELIVERED);

  private static final long CHUNK_BYTES = 32L << 20;

  /** Covers the difference between two nodes' readings of the store's clock. */
  private static final long CLOCK_MARGIN_MILLIS = 100;

  private interface Change {
    int apply(Sql sql, List<RowKey> locked) throws SQLException;
  }

  long purge(QueueEntry queue, MessageFilter filter) {
    // No consumer holds what a transfer queue has in flight, and its target may be gone for good.
    if (!isTransfer(queue)) {
      requireState("purge", filter, PENDING, DELAYED, DELETE_PENDING, DEAD_LETTER);
    }
    return run(
        "Purged",
        queue,
        new Choice(engine, queue, filter, WAITING),
        (range, rows) -> change(range, rows, LockedRows::delete));
  }

  long replay(QueueEntry queue, MessageFilter filter) {
    requireState("replay", filter, DELETE_PENDING);
    if (queue.policy().retention().isZero()) {
      throw new IllegalArgumentException(
          "Queue " + queue + " keeps no delivered messages to replay. Give it a retention.");
    }
    var choice = new Choice(engine, queue, filter, Set.of(DELETE_PENDING));
    return run(
        "Replayed",
        queue,
        choice,
        (range, rows) -> {
          // A replayed message is soon delivered again, and must not be met a second time.
          List<Row> earlier = rows.stream().filter(row -> row.place() <= choice.now()).toList();
          return wake(
              queue, change(range, earlier, (sql, locked) -> AdminRows.replay(sql, locked, now())));
        });
  }

  long release(QueueEntry queue, MessageFilter filter) {
    requireState("release", filter, IN_FLIGHT, DELAYED);
    if (isTransfer(queue) && filter.state() != DELAYED) {
      throw new IllegalArgumentException(
          "The target of queue %s may already have what is in flight, so releasing it could deliver it twice. It is resent until the target answers."
              .formatted(queue));
    }
    Set<MessageState> usual =
        filter.messageId() == null ? Set.of(IN_FLIGHT) : Set.of(IN_FLIGHT, DELAYED);
    return run("Released", queue, new Choice(engine, queue, filter, usual), this::release);
  }

  private int release(Scan.Range range, List<Row> rows) {
    QueueEntry queue = range.queue();
    if (range.state() != State.CLAIMED) {
      boolean resumed = range.state() == State.RETRYING && queue.isSerial();
      return wake(
          queue,
          change(range, rows, (sql, locked) -> LockedRows.makeReady(sql, locked, resumed, now())));
    }
    rows.forEach(row -> engine.lane(queue).consumers().holdings().revoke(row.id()));
    return wake(
        queue,
        change(range, rows, (sql, locked) -> LockedRows.release(sql, locked, queue.isSerial())));
  }

  long redrive(QueueEntry queue, MessageFilter filter) {
    requireState("redrive", filter, DEAD_LETTER, PENDING);
    var choice = new Choice(engine, queue, filter.in(DEAD_LETTER), WAITING);
    return run("Redrove", queue, choice, this::redrive);
  }

  /** A dead letter whose queue has been deleted stays where it is. */
  private int redrive(Scan.Range range, List<Row> rows) {
    int count = 0;
    for (Map.Entry<Long, List<Row>> group :
        rows.stream().collect(Collectors.groupingBy(Row::originQueueId)).entrySet()) {
      QueueEntry origin = engine.catalog().find(group.getKey());
      if (origin == null || origin.isDeleted()) {
        continue;
      }
      Change back = (sql, locked) -> AdminRows.redrive(sql, locked, origin.id(), now());
      // Stored even for a non-persistent queue, whose consumers may be on another node.
      count += wake(origin.stored(), change(range, group.getValue(), back));
      origin.noteStored(true);
    }
    return count;
  }

  private long run(
      String done, QueueEntry queue, Choice choice, ToIntBiFunction<Scan.Range, List<Row>> action) {
    var scan = new Scan(choice.ranges(ORDER), choice.readsMessages());
    long count = 0;
    boolean finished = false;
    try {
      for (var chunk = scan.next(Scan.CHUNK); chunk != null; chunk = scan.next(Scan.CHUNK)) {
        for (List<Row> rows : chosen(choice, chunk)) {
          count += apply(action, chunk.range(), rows);
        }
      }
      finished = true;
      return count;
    } finally {
      log.info(
          "%s %d message(s) of queue %s%s"
              .formatted(done, count, queue, finished ? "" : ", and then failed"));
    }
  }

  /** On a full disk, a lot may be too large for one commit. */
  private static int apply(
      ToIntBiFunction<Scan.Range, List<Row>> action, Scan.Range range, List<Row> rows) {
    try {
      return action.applyAsInt(range, rows);
    } catch (StoreException e) {
      if (rows.size() == 1 || !StoreHealth.lackedRoom(e)) {
        throw e;
      }
      int half = rows.size() / 2;
      return apply(action, range, rows.subList(0, half))
          + apply(action, range, rows.subList(half, rows.size()));
    }
  }

  /** The chunk's chosen rows, in lots that are light enough for one commit. */
  private static List<List<Row>> chosen(Choice choice, Scan.Chunk chunk) {
    List<List<Row>> lots = new ArrayList<>();
    long bytes = CHUNK_BYTES;
    for (Row row : chunk.rows()) {
      if (row.sentAt() <= choice.now() + CLOCK_MARGIN_MILLIS && choice.takes(chunk.range(), row)) {
        if (bytes >= CHUNK_BYTES) {
          lots.add(new ArrayList<>());
          bytes = 0;
        }
        lots.get(lots.size() - 1).add(row);
        bytes += row.size();
      }
    }
    return lots;
  }

  private static int change(Scan.Range range, List<Row> rows, Change change) {
    if (rows.isEmpty()) {
      return 0;
    }
    return range
        .database()
        .transaction(
            sql -> change.apply(sql, AdminRows.lock(sql, range.state(), range.queue().id(), rows)));
  }

  private int wake(QueueEntry queue, int ready) {
    if (ready > 0) {
      engine.lane(queue).consumers().stored(queue, 0);
    }
    return ready;
  }

  static boolean isTransfer(QueueEntry queue) {
    return queue.policy().kind() == QueueKind.TRANSFER;
  }

  private long now() {
    return engine.durable().database().now();
  }

  private static void requireState(String action, MessageFilter filter, MessageState... allowed) {
    MessageState state = filter.state();
    if (state != null && !List.of(allowed).contains(state)) {
      throw new IllegalArgumentException(
          "'%s' works on messages in the states %s, and not on %s ones."
              .formatted(action, Stream.of(allowed).map(Words::of).toList(), Words.of(state)));
    }
  }
}
