package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Upkeep;
import io.reliablemessaging.internal.store.rows.Table.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Takes locked messages out of their queue, as its settings say.
 *
 * @param durable the table that has the dead-letter queues
 */
record DeadLetters(Table durable) {

  private static final Log log = LogFactory.getLog(DeadLetters.class);

  int expire(Rows rows, QueueEntry queue, List<Row> locked) {
    if (queue.policy().onExpiry() == OnExpiry.DISCARD) {
      rows.delete(Row.keys(locked));
      return locked.size();
    }
    return move(rows, queue, locked, DeadReason.EXPIRED, history -> history);
  }

  /** {@code last} adds to a message's history what happened last. Returns the number of rows. */
  int move(
      Rows rows,
      QueueEntry queue,
      List<Row> locked,
      DeadReason reason,
      UnaryOperator<History> last) {
    if (locked.isEmpty()) {
      return 0;
    }
    String name = queue.policy().deadLetterQueue();
    long target = Keys.of(name);
    long now = durable.now();
    Function<Row, Move> dead =
        row -> Move.afresh(row, target, now, last.apply(row.history()).dead(queue.id(), reason));
    if (queue.policy().persistent()) {
      Move.all(rows, locked, dead);
    } else {
      List<Row> letters = rows.read(Row.keys(locked), Integer.MAX_VALUE);
      durable.use(Mode.TRANSACTION, other -> Move.all(other, copy(other, letters, target), dead));
      rows.delete(Row.keys(locked));
    }
    int messages = Bundles.count(locked);
    queue.counters().deadLettered().add(messages);
    if (reason != DeadReason.EXPIRED) {
      log.warn(
          "%d message(s) of queue %s go to '%s': %s"
              .formatted(messages, queue, name, reason.word()));
    }
    return locked.size();
  }

  /** The copies are inserted as claimed, since only then does an insert tell their keys. */
  private static List<Row> copy(Rows table, List<Row> letters, long queueId) {
    List<Row> inserted = new ArrayList<>();
    for (Row letter : letters) {
      List<NewRow> copy = List.of(letter.copyTo(queueId));
      RowKey key = table.insert(copy, Map.of(), Upkeep.TRANSFER_OWNER, letter.sentAt())[0];
      inserted.add(letter.with(Objects.requireNonNull(key), letter.history(), null, null));
    }
    return inserted;
  }
}
