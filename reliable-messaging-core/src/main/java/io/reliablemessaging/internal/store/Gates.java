package io.reliablemessaging.internal.store;

import java.sql.SQLException;
import java.util.List;

/**
 * One row for each queue whose claims must take turns: for groups, deduplication, serial retrieval
 * and limits across nodes. Only the provider's own transactions lock it.
 */
public final class Gates {

  /** Another node has the gate. */
  public static final long BUSY = -1;

  private static final String ORPHAN =
      "NOT EXISTS (SELECT 1 FROM rm_queue WHERE id = queue_id AND deleted_at IS NULL)";

  private Gates() {}

  public static int create(Sql sql, long queueId) throws SQLException {
    if (sql.number("SELECT 1 FROM rm_gate WHERE queue_id = ?", 0, queueId) == 1) {
      return 0;
    }
    return sql.update(
        "{insertNew} INTO rm_gate (queue_id, next_claim_micros) VALUES (?, 0) {ifAbsent}", queueId);
  }

  /** Takes the gate, and returns when the rate limit allows the next claim, or {@link #BUSY}. */
  public static long tryLock(Sql sql, long queueId) throws SQLException {
    long nextClaim =
        sql.number(
            "SELECT next_claim_micros FROM rm_gate WHERE queue_id = ? {skipLocked}", BUSY, queueId);
    if (nextClaim == BUSY) {
      // The gate may have gone with a queue that has since been made again.
      create(sql, queueId);
    }
    return nextClaim;
  }

  /** The gates of queues that are deleted or have no row. */
  public static List<Long> orphans(Sql sql) throws SQLException {
    return sql.list("SELECT queue_id FROM rm_gate WHERE " + ORPHAN, row -> row.getLong(1));
  }

  public static int removeOrphans(Sql sql, List<Long> queueIds) throws SQLException {
    sql.batch(
        "DELETE FROM rm_gate WHERE queue_id = ? AND " + ORPHAN, queueIds, id -> new Object[] {id});
    return queueIds.size();
  }

  public static void setNextClaim(Sql sql, long queueId, long micros) throws SQLException {
    sql.update("UPDATE rm_gate SET next_claim_micros = ? WHERE queue_id = ?", micros, queueId);
  }
}
