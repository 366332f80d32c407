-- The statements of MariaDB and MySQL, beside those in ../jdbc/statements.sql, whose /*! hints */ are
-- for these two. The columns only_... are generated, and stand in for partial indexes.

-- name: expired(now, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message FORCE INDEX (by_expiry)
WHERE only_expiry BETWEEN 0 AND :now ORDER BY only_expiry LIMIT :limit;

-- name: lock(entries, state, queue, limit, inline)
-- By primary key, a row would be locked even if it has moved, and a listener may be acknowledging it.
-- The entries are read in the index's order. ORDER BY might make one scan of them.
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message FORCE INDEX (by_place) WHERE state = :state AND queue_id = :queue AND (place, id) IN (:entries)
LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: insert-many(rows)
INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, transferred, expires_at,
  group_key, dedup_key, dedup_check, correlation_key, messages, data, changed_at) VALUES :rows;

-- name: inserted-ids()
SELECT last_insert_id(), @@auto_increment_increment;

-- name: read-bundle(id)
SELECT state, queue_id, place, priority, sent_at, changed_at, deliveries, attempts, recoveries, transferred,
  expires_at, origin_queue_id, dead_reason, last_error FROM rm_message WHERE id = :id;

-- name: insert-split(rows)
-- An INSERT with a SELECT would take the table's AUTO-INC lock, which senders wait for.
INSERT INTO rm_message (state, queue_id, place, priority, sent_at, changed_at, deliveries, attempts, recoveries,
  transferred, expires_at, origin_queue_id, dead_reason, last_error, id, size, data)
VALUES :rows;

-- name: acknowledge-and-delete(ids, locators, owner)
-- Only the multi-table form of DELETE takes a hint.
DELETE m FROM rm_message m FORCE INDEX (PRIMARY) WHERE id IN (:ids) AND size >= 0 AND state + 0 = 4 AND place + 0 = :owner;

-- name: delete(ids, locators)
DELETE m FROM rm_message m FORCE INDEX (PRIMARY) WHERE id IN (:ids) AND size >= 0;

-- name: groups(keys, queue)
SELECT k, (SELECT 1 FROM rm_message FORCE INDEX (by_group) WHERE held_group = k AND queue_id + 0 = :queue LIMIT 1),
  (SELECT id FROM rm_message FORCE INDEX (by_place) WHERE state = 3 AND queue_id = :queue AND place = k
    ORDER BY state, queue_id, place, id LIMIT 1)
FROM json_table(json_array(:keys), '$[*]' COLUMNS (k bigint PATH '$')) AS wanted;

-- name: oldest-possible-duplicate(queue)
SELECT sent_at FROM rm_message FORCE INDEX (by_dedup) WHERE only_dedup_queue = :queue
ORDER BY only_dedup_queue, sent_at LIMIT 1;

-- name: now()
-- UNIX_TIMESTAMP goes through the session's time zone, and on some servers ends in 2038.
SELECT timestampdiff(MICROSECOND, '1970-01-01', utc_timestamp(6)) DIV 1000;

-- name: lock-schema(lock, seconds)
SELECT get_lock(:lock, :seconds);

-- name: unlock-schema(lock)
SELECT release_lock(:lock);

-- name: processes()
SHOW PROCESSLIST;

-- name: identity()
SHOW GLOBAL VARIABLES WHERE Variable_name IN ('hostname', 'port', 'datadir', 'server_id', 'server_uid', 'server_uuid');

-- name: configure()
-- The application's DataSource may have set a wait for locks that suits only its own work.
-- Without the cast MySQL makes a decimal of it, and refuses that.
SET SESSION innodb_lock_wait_timeout = CAST(greatest(@@innodb_lock_wait_timeout, 50) AS UNSIGNED);

-- name: undo-settings(channel)
-- Only MariaDB reads the comment.
SELECT concat('SET SESSION innodb_lock_wait_timeout = ', @@innodb_lock_wait_timeout
  /*M! , ', idle_transaction_timeout = ', @@idle_transaction_timeout */);

-- name: unsynced-commits()
-- With a binary log, recovery rolls back what is not in it, unless MariaDB syncs once more.
SELECT 'innodb_flush_log_at_trx_commit=1' FROM dual WHERE @@innodb_flush_log_at_trx_commit IN (0, 2)
UNION ALL SELECT 'sync_binlog=1' FROM dual WHERE @@innodb_flush_log_at_trx_commit = 1 AND @@log_bin AND @@sync_binlog <> 1;
