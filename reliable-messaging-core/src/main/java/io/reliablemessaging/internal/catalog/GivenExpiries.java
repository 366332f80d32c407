package io.reliablemessaging.internal.catalog;

import io.reliablemessaging.internal.message.DeliveryFacts;
import io.reliablemessaging.internal.message.MessageCodec;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.store.Database;
import io.reliablemessaging.internal.store.Expiries;
import io.reliablemessaging.internal.store.ReadyRows;
import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.State;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The expiries that a queue's time-to-live gave to messages whose sender set none. */
final class GivenExpiries {

  private static final int PAGE = 500;
  private static final int INLINE_BYTES = 16 << 10;
  private static final TrustedClasses NO_CLASSES = new TrustedClasses(List.of());

  /** A decoded message shows the store's expiry only if it has none of its own. */
  private static final DeliveryFacts MARKED = new DeliveryFacts(1, 1, null, null, null);

  private GivenExpiries() {}

  /** Takes them off the waiting messages. */
  static void remove(Database database, QueueEntry queue) {
    for (State state : List.of(State.DELAYED, State.RETRYING, State.PARKED, State.READY)) {
      List<Row> page = page(database, queue, state, null);
      for (; !page.isEmpty(); page = page(database, queue, state, page.get(page.size() - 1))) {
        List<Row> given = page.stream().filter(row -> hasGivenExpiry(database, row)).toList();
        if (!given.isEmpty()) {
          database.transactionPatiently(sql -> Expiries.remove(sql, state, queue.id(), given));
        }
      }
    }
  }

  private static List<Row> page(
      Database database, QueueEntry queue, State state, @Nullable Row after) {
    return database.readPatiently(
        sql -> ReadyRows.peekAfter(sql, state, queue.id(), after, PAGE, INLINE_BYTES));
  }

  private static boolean hasGivenExpiry(Database database, Row row) {
    if (row.expiresAt() == 0) {
      return false;
    }
    byte[] data =
        row.data() != null ? row.data() : database.lookUp(sql -> ReadyRows.data(sql, row));
    try {
      return data != null
          && MessageCodec.decode(data, MARKED, NO_CLASSES).getJMSExpiration() == MARKED.expiresAt();
    } catch (UnreadableMessageException e) {
      return false;
    }
  }
}
