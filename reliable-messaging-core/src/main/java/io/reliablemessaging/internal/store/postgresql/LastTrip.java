package io.reliablemessaging.internal.store.postgresql;

import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.RowKey;
import io.reliablemessaging.internal.store.rows.Rows.Remains;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Collects the last statements of the application's transaction, and sends them in one round trip
 * with its COMMIT. After an error the server runs none of the rest, so an acknowledgement that
 * finds its claim lost raises one.
 */
final class LastTrip extends PostgresRows {

  /** The text of that error, as the statements have it. */
  private static final String LOST = "the message is no longer held by this consumer";

  /** The driver prepares each different text anew, so there must be few. */
  private static final int MAX_STATEMENTS = 4;

  private final List<Sql.Bound> statements = new ArrayList<>(2);
  private @Nullable QueueEntry acknowledged;

  LastTrip(Sql sql) {
    super(sql);
  }

  @Override
  void write(Sql.Bound insert) {
    statements.add(insert);
  }

  @Override
  public int acknowledgeAll(QueueEntry queue, List<RowKey> keys, Remains remains, long now) {
    if (remains == Remains.NOTHING || statements.size() >= MAX_STATEMENTS) {
      return acknowledge(keys, remains, now);
    }
    acknowledged = queue;
    int dropUpTo = remains == Remains.ROW ? DROPPED_DATA_BYTES : -1;
    statements.add(
        onRows("acknowledge-or-fail", keys, queue.id(), keys.get(0).place(), now, dropUpTo));
    return keys.size();
  }

  void commit() {
    if (statements.isEmpty()) {
      return;
    }
    var text = new StringBuilder();
    List<@Nullable Object> values = new ArrayList<>();
    for (Sql.Bound statement : statements) {
      text.append(statement.text()).append(';');
      values.addAll(statement.values());
    }
    try {
      sql.update(new Sql.Bound(text.append("COMMIT").toString(), values));
    } catch (Sql.Failure e) {
      if (acknowledged != null && String.valueOf(e.cause.getMessage()).contains(LOST)) {
        throw new ClaimLostException(acknowledged);
      }
      throw e;
    }
  }
}
