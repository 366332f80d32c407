package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Upkeep;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Takes locked messages out of their queue, as its settings say. */
final class DeadLetters {

  private static final Log log = LogFactory.getLog(DeadLetters.class);

  private DeadLetters() {}

  static void expire(Rows rows, QueueEntry queue, List<Row> locked, long now) {
    if (queue.policy().onExpiry() == OnExpiry.DISCARD) {
      FanOuts.drop(rows, locked);
    } else {
      move(rows, queue, locked, DeadReason.EXPIRED, now);
    }
  }

  static void move(Rows rows, QueueEntry queue, List<Row> locked, DeadReason reason, long now) {
    if (locked.isEmpty()) {
      return;
    }
    String name = queue.policy().deadLetterQueue();
    long target = Keys.of(name);
    // Without a turn the letters rank as given back: out of order, and reread by every selector.
    long turn = rows.gates().awaitTurn(target, now, Tuning.TURN_WAIT_NANOS);
    FanOuts.countAsFailed(rows, locked);
    Move.all(
        rows,
        locked,
        row -> Move.afresh(row, target, turn, now, row.history().dead(queue.id(), reason)));
    int messages = Bundles.count(locked);
    queue.counters().deadLettered().add(messages);
    if (reason != DeadReason.EXPIRED) {
      log.warn(
          "%d message(s) of queue %s go to '%s': %s"
              .formatted(messages, queue, name, reason.word()));
    }
  }

  /** Writes a dead letter in the durable store for a message that another store holds. */
  static int copy(Rows rows, RowClaim claim, Outcome outcome, long now) {
    Row row = claim.message();
    var message =
        new NewMessage(
            null,
            claim.queue().id(),
            row.priority(),
            0,
            0,
            row.groupKey(),
            null,
            row.correlationKey(),
            row.labels(),
            0,
            false,
            false,
            0,
            claim.data());
    // It is inserted as claimed, since only then does an insert tell its key.
    RowKey key =
        rows.insert(
                List.of(NewRow.of(message, true)), Map.of(), Upkeep.TRANSFER_OWNER, row.sentAt())[
            0];
    History history = outcome.after(row.history(), claim.queue().id(), now);
    Row copy = row.with(Objects.requireNonNull(key), history, null, null);
    move(rows, claim.queue(), List.of(copy), Objects.requireNonNull(outcome.reason()), now);
    return 1;
  }
}
