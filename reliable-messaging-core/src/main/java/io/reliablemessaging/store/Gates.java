package io.reliablemessaging.store;

import java.sql.SQLException;

/**
 * One row for each queue whose claims must take turns: for groups, deduplication, serial retrieval
 * and limits across nodes. Only the provider's own transactions lock it.
 */
public final class Gates {

  /** Another node has the gate. */
  public static final long BUSY = -1;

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
    return sql.number(
        "SELECT next_claim_micros FROM rm_gate WHERE queue_id = ? {skipLocked}", BUSY, queueId);
  }

  public static void setNextClaim(Sql sql, long queueId, long micros) throws SQLException {
    sql.update("UPDATE rm_gate SET next_claim_micros = ? WHERE queue_id = ?", micros, queueId);
  }
}
