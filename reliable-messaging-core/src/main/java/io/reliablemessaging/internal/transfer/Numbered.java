package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.internal.store.Row;
import io.reliablemessaging.internal.store.RowKey;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A message that has its position, and whose fate is unknown until the target answers for it.
 *
 * @param key null if the row has left, as it does while the queue is of another kind
 */
@SuppressWarnings("ArrayRecordComponent")
record Numbered(long id, @Nullable RowKey key, long sentAt, long expiresAt, byte[] data) {

  static Numbered of(RowKey key, Row row) {
    return new Numbered(
        row.id(),
        key,
        row.sentAt(),
        row.expiresAt(),
        Objects.requireNonNullElse(row.data(), new byte[0]));
  }

  /**
   * A message that has expired meanwhile still goes, since it may have arrived, and expires there.
   */
  Request.Entry entry(long now) {
    return new Request.Entry(
        Math.max(0, now - sentAt), expiresAt == 0 ? 0 : Math.max(1, expiresAt - now), data);
  }
}
