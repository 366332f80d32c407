package io.reliablemessaging.internal.store;

import io.reliablemessaging.internal.store.Keys.DedupKey;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The deduplication ids that each queue has let through, written under the queue's gate. */
public final class Deduplications {

  private Deduplications() {}

  /** For those of the ids that are known, the end of their window. */
  public static Map<DedupKey, Long> find(Sql sql, Collection<DedupKey> keys) throws SQLException {
    Map<DedupKey, Long> known = new HashMap<>();
    if (!keys.isEmpty()) {
      sql
          .list(
              """
              SELECT k, (SELECT dedup_check FROM rm_dedup WHERE dedup_key = k),
                (SELECT expires_at FROM rm_dedup WHERE dedup_key = k)
              FROM {keys}
              """,
              row -> Map.entry(new DedupKey(row.getLong(1), row.getLong(2)), row.getLong(3)),
              Sql.KeySet.of(keys.stream().map(DedupKey::key).toList()))
          .stream()
          .filter(entry -> entry.getValue() != 0)
          .forEach(entry -> known.put(entry.getKey(), entry.getValue()));
    }
    return known;
  }

  /** Opens a window for each id; {@code known} is what {@link #find} returned. */
  public static void record(Sql sql, long queueId, Map<DedupKey, Long> windows, Set<DedupKey> known)
      throws SQLException {
    sql.batch(
        "DELETE FROM rm_dedup WHERE dedup_key = ?",
        windows.keySet().stream().filter(known::contains).toList(),
        key -> new Object[] {key.key()});
    sql.batch(
        "{insertNew} INTO rm_dedup (dedup_key, dedup_check, queue_id, expires_at) VALUES (?, ?, ?, ?) {ifAbsent}",
        windows.entrySet(),
        window ->
            new Object[] {
              window.getKey().key(), window.getKey().check(), queueId, window.getValue()
            });
  }

  /** The next queue that has recorded ids, or {@link Heads#NONE}. */
  public static long nextQueue(Sql sql, long afterQueueId) throws SQLException {
    return sql.number(
        "SELECT queue_id FROM rm_dedup WHERE queue_id >= ? ORDER BY queue_id LIMIT 1",
        Heads.NONE,
        afterQueueId + 1);
  }

  /** Forgets a chunk of closed windows, but none that a waiting message was sent in. */
  public static int forget(Sql sql, long queueId, long before, int limit) throws SQLException {
    long oldestWaiting =
        sql.number(
            """
            SELECT sent_at FROM rm_message WHERE {dedupQueue} = ? AND dedup_key IS NOT NULL
            ORDER BY {dedupQueue}, sent_at LIMIT 1
            """,
            before,
            queueId);
    List<Long> closed =
        sql.list(
            """
            SELECT dedup_key FROM rm_dedup WHERE queue_id = ? AND expires_at < ?
            ORDER BY queue_id, expires_at LIMIT ? {skipLocked}
            """,
            row -> row.getLong(1),
            queueId,
            Math.min(before, oldestWaiting),
            limit);
    sql.batch("DELETE FROM rm_dedup WHERE dedup_key = ?", closed, key -> new Object[] {key});
    return closed.size();
  }
}
