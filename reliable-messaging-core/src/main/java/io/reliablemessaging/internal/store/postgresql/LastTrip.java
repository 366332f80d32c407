package io.reliablemessaging.internal.store.postgresql;

import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.RowKey;
import io.reliablemessaging.internal.store.rows.Rows.Remains;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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

  private final Map<List<String>, String> texts;
  private final List<String> statements = new ArrayList<>(2);
  private final List<@Nullable Object> values = new ArrayList<>(24);
  private @Nullable QueueEntry acknowledged;

  /** {@code texts} remembers each trip's whole text, which the driver need then not hash again. */
  LastTrip(Sql sql, Map<List<String>, String> texts) {
    super(sql);
    this.texts = texts;
  }

  @Override
  void write(Sql.Bound statement) {
    statements.add(statement.text());
    values.addAll(statement.values());
  }

  @Override
  public int acknowledgeAll(QueueEntry queue, List<RowKey> keys, Remains remains, long now) {
    if ((remains == Remains.NOTHING && keys.size() > 1) || statements.size() >= MAX_STATEMENTS) {
      return acknowledge(keys, remains, now);
    }
    acknowledged = queue;
    long owner = keys.get(0).place();
    if (remains == Remains.NOTHING) {
      statements.add(PostgresDialect.SCANS_OFF);
      write(onRows("delete-or-fail", keys, queue.id(), owner));
      statements.add(PostgresDialect.SCANS_ON);
    } else {
      write(
          onRows(
              "acknowledge-or-fail",
              keys,
              queue.id(),
              owner,
              now,
              dropUpTo(remains),
              host(remains)));
    }
    return keys.size();
  }

  void commit() {
    if (statements.isEmpty()) {
      return;
    }
    String text = texts.computeIfAbsent(statements, all -> String.join(";", all) + ";COMMIT");
    try {
      sql.update(new Sql.Bound(text, values));
    } catch (Sql.Failure e) {
      if (acknowledged != null && String.valueOf(e.cause.getMessage()).contains(LOST)) {
        throw new ClaimLostException(acknowledged);
      }
      throw e;
    }
  }
}
