package io.reliablemessaging.internal.delivery;

import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.catalog.QueueEntry;
import io.reliablemessaging.internal.store.Bundles;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.LockedRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.RowKey;
import io.reliablemessaging.internal.store.Sql;
import java.sql.SQLException;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Takes locked messages out of their queue, as its settings say. */
public final class DeadLetters {

  static final String MAX_DELIVERIES = "max-deliveries";
  static final String EXPIRED = "expired";
  static final String CRASHED_CONSUMER = "crashed-consumer";
  public static final String UNREADABLE = "unreadable";
  public static final String TRANSFER_REFUSED = "transfer-refused";

  private static final Log log = LogFactory.getLog(DeadLetters.class);

  private final Database durable;
  private final Lease durableLease;

  /** Dead-letter queues are always in the durable store. */
  public DeadLetters(Database durable, Lease durableLease) {
    this.durable = durable;
    this.durableLease = durableLease;
  }

  public int expire(Sql sql, QueueEntry queue, List<? extends RowKey> rows) throws SQLException {
    return queue.policy().onExpiry() == OnExpiry.DISCARD
        ? LockedRows.delete(sql, rows)
        : move(sql, queue, rows, EXPIRED);
  }

  public int move(Sql sql, QueueEntry queue, List<? extends RowKey> rows, String reason)
      throws SQLException {
    if (rows.isEmpty()) {
      return 0;
    }
    String name = queue.policy().deadLetterQueue();
    long target = Keys.of(name);
    long now = durable.now();
    int moved;
    if (queue.policy().persistent()) {
      moved = LockedRows.deadLetter(sql, rows, queue.id(), target, reason, now);
    } else {
      List<Row> letters = LockedRows.read(sql, rows);
      durable.transaction(
          other -> {
            for (Row letter : letters) {
              LockedRows.insertDeadLetter(
                  other, sql, letter, queue.id(), target, reason, durableLease.owner(), now);
            }
            return 0;
          });
      moved = LockedRows.delete(sql, rows);
    }
    int messages = Bundles.count(rows);
    queue.counters().deadLettered().add(messages);
    if (!reason.equals(EXPIRED)) {
      log.warn("%d message(s) of queue %s go to '%s': %s".formatted(messages, queue, name, reason));
    }
    return moved;
  }
}
