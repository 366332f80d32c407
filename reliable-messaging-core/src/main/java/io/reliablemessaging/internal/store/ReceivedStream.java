package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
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

  /** How long the position of a stream is kept once its sender is known to have every answer. */
  public static final int KEPT_DAYS = 90;

  public static @Nullable ReceivedStream find(Sql sql, long stream) throws SQLException {
    return sql.first(
        "SELECT reached, batch_id, refusals FROM rm_transfer_in WHERE stream_id = ?",
        row -> new ReceivedStream(stream, row.getLong(1), row.getLong(2), row.getBytes(3)),
        stream);
  }

  /**
   * Notes that the sender knows of all that has arrived, and so will send none of it again. The
   * mark is a negative time, which the next arrival overwrites.
   */
  public int settle(Sql sql, long now) throws SQLException {
    return sql.update(
        "UPDATE rm_transfer_in SET changed_at = ? WHERE stream_id = ? AND reached = ?",
        -now,
        stream,
        reached);
  }

  /** A stream that is not settled stays: without its position, a resend would be stored twice. */
  public static int forgetSettled(Sql sql, long now) throws SQLException {
    List<Long> old =
        sql.list(
            "SELECT stream_id FROM rm_transfer_in WHERE changed_at < 0 AND changed_at > ?",
            row -> row.getLong(1),
            TimeUnit.DAYS.toMillis(KEPT_DAYS) - now);
    sql.batch(
        "DELETE FROM rm_transfer_in WHERE stream_id = ? AND changed_at < 0",
        old,
        id -> new Object[] {id});
    return old.size();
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
