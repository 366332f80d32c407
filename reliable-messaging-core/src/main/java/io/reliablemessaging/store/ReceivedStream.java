package io.reliablemessaging.store;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * How much has arrived from one transfer queue of another system.
 *
 * @param reached the last position that was stored or refused
 * @param batch the batch which that position belongs to
 * @param refusals that batch's refusals so far, encoded, so that a resend gets the same answer
 */
@SuppressWarnings("ArrayRecordComponent")
public record ReceivedStream(long stream, long reached, long batch, byte[] refusals) {

  public static @Nullable ReceivedStream find(Sql sql, long stream) throws SQLException {
    return sql.first(
        "SELECT reached, batch_id, refusals FROM rm_transfer_in WHERE stream_id = ?",
        row -> new ReceivedStream(stream, row.getLong(1), row.getLong(2), row.getBytes(3)),
        stream);
  }

  /** Moves the stream on from a position. Returns false if it is no longer there. */
  public boolean advance(Sql sql, long from, long now) throws SQLException {
    if (from == 0) {
      return sql.update(
              """
              {insertNew} INTO rm_transfer_in (stream_id, reached, batch_id, refusals, changed_at)
              VALUES (?, ?, ?, ?, ?) {ifAbsent}
              """,
              stream,
              reached,
              batch,
              refusals,
              now)
          == 1;
    }
    return sql.update(
            """
        UPDATE rm_transfer_in SET reached = ?, batch_id = ?, refusals = ?, changed_at = ?
        WHERE stream_id = ? AND reached = ?
        """,
            reached,
            batch,
            refusals,
            now,
            stream,
            from)
        == 1;
  }
}
