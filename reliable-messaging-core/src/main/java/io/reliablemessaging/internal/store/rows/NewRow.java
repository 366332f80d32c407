package io.reliablemessaging.internal.store.rows;

import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.NewMessage;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.store.StoredMessage;
import java.util.List;
import java.util.Map;

/**
 * A row to insert.
 *
 * @param message what its columns are taken from
 * @param parts its message, or those of a {@linkplain Bundles bundle}
 * @param size their encoded size
 * @param offered whether a local consumer has room for it
 */
public record NewRow(NewMessage message, List<NewMessage> parts, int size, boolean offered) {

  public static NewRow of(NewMessage message, boolean offered) {
    return new NewRow(message, List.of(message), message.data().length, offered);
  }

  public int messages() {
    return parts.size();
  }

  /** A bundle's is made anew for each call, so that a large commit never holds all data twice. */
  public byte[] data() {
    return parts.size() == 1 ? message.data() : Bundles.join(this);
  }

  /** Its key once inserted: claimed by the owner or, if that is 0, waiting. */
  public RowKey key(long id, long owner, long now) {
    State state = owner != 0 ? State.CLAIMED : message.state();
    long place =
        switch (state) {
          case CLAIMED -> owner;
          case DELAYED -> message.dueAt(now);
          case SCHEDULED -> StoredMessage.NEW_SCHEDULE;
          case AWAITING -> message.awaits();
          default -> Places.fresh(message.priority(), message.labels().tenant());
        };
    return new RowKey(id, null, state, message.queueId(), place, size, messages());
  }

  /** What reading it back would give. */
  public Row stored(RowKey key, long now) {
    return stored(key, now, data());
  }

  Row stored(RowKey key, long now, byte[] data) {
    return new Row(
        key,
        message.priority(),
        message.sentAt(now),
        message.expiresAt(now),
        message.groupKey(),
        0,
        message.dedupKey(),
        message.correlationKey(),
        message.labels(),
        message.transferred(),
        History.NONE,
        data,
        null);
  }

  /**
   * For each row, the owner if {@link Rows#insert} is to claim it, and 0 otherwise. Empty if it is
   * to insert nothing.
   */
  public static long[] owners(Rows table, List<NewRow> rows, Map<Long, Bounds> bounds, long owner) {
    long[] owners = new long[rows.size()];
    long queueId = 0;
    boolean backlogged = false;
    for (int i = 0; i < owners.length; i++) {
      NewRow row = rows.get(i);
      if (row.offered && row.message().queueId() != queueId) {
        queueId = row.message().queueId();
        backlogged = bounds.containsKey(queueId) && table.hasReady(queueId);
      }
      if (backlogged && row.message.labels().isMixed()) {
        return new long[0];
      }
      owners[i] = row.offered && !backlogged ? owner : 0;
    }
    return owners;
  }
}
