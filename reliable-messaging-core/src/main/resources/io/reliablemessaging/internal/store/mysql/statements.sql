-- The statements of MariaDB and MySQL, beside those in ../jdbc/statements.sql, whose /*! hints */ are
-- for these two. The columns only_... are generated, and stand in for partial indexes.

-- name: expired(now, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message FORCE INDEX (by_expiry)
WHERE only_expiry BETWEEN 0 AND :now ORDER BY only_expiry LIMIT :limit;

-- name: lock(entries, state, queue, limit, inline)
-- By primary key, a row would be locked even if it has moved, and a listener may be acknowledging it.
-- The entries are read in the index's order. ORDER BY might make one scan of them.
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
FROM rm_message FORCE INDEX (by_place) WHERE state = :state AND queue_id = :queue AND (place, id) IN (:entries)
LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: lock-by-id(ids, queue)
-- Under the application's REPEATABLE READ, only the primary key locks no gap in which senders insert.
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by, NULL
FROM rm_message FORCE INDEX (PRIMARY) WHERE id IN (:ids) AND size >= 0 AND state + 0 < 4 AND queue_id + 0 = :queue FOR UPDATE;

-- name: find-ids(ids)
SELECT id FROM rm_message FORCE INDEX (PRIMARY) WHERE id IN (:ids) AND size >= 0;

-- name: has-ready(queue)
-- A send may wait for this. With no range of places to estimate or to end, it takes a third less time.
SELECT 1 FROM rm_message FORCE INDEX (by_place) WHERE state = 0 AND queue_id = :queue LIMIT 1;

-- name: insert-many(rows)
INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, transferred, expires_at,
  group_key, dedup_key, dedup_check, correlation_key, message_key, key_check, key_role, tenant_key, fan_out_id, messages, data, changed_at) VALUES :rows;

-- name: insert-data(rows)
INSERT INTO rm_message_data (id, data) VALUES :rows;

-- name: inserted-ids()
SELECT last_insert_id(), @@auto_increment_increment;

-- name: read-bundle(id)
SELECT state, queue_id, place, jms_priority, sent_at, changed_at, deliveries, attempts, recoveries, transferred,
  expires_at, origin_queue_id, dead_reason, last_error, fan_out_id, acknowledged_by FROM rm_message WHERE id = :id;

-- name: insert-split(rows)
-- An INSERT with a SELECT would take the table's AUTO-INC lock, which senders wait for.
INSERT INTO rm_message (state, queue_id, place, jms_priority, sent_at, changed_at, deliveries, attempts, recoveries,
  transferred, expires_at, origin_queue_id, dead_reason, last_error, fan_out_id, acknowledged_by,
  correlation_key, message_key, key_check, key_role, tenant_key, id, size, data)
VALUES :rows;

-- name: acknowledge-and-delete(ids, locators, owner)
-- Only the multi-table form of DELETE takes a hint.
DELETE m FROM rm_message m FORCE INDEX (PRIMARY) WHERE id IN (:ids) AND size >= 0 AND state + 0 = 4 AND place + 0 = :owner;

-- name: acknowledge-and-delete-data(ids, locators, owner)
-- Data that is in its message's row is not looked for, since a search that fails would lock a gap.
DELETE d FROM rm_message m FORCE INDEX (PRIMARY) STRAIGHT_JOIN rm_message_data d FORCE INDEX (PRIMARY)
  ON d.id = CASE WHEN m.data IS NULL THEN m.id END
WHERE m.id IN (:ids) AND size >= 0 AND state + 0 = 4 AND place + 0 = :owner;

-- name: delete-data(ids, locators)
DELETE d FROM rm_message m FORCE INDEX (PRIMARY) STRAIGHT_JOIN rm_message_data d FORCE INDEX (PRIMARY)
  ON d.id = CASE WHEN m.data IS NULL THEN m.id END
WHERE m.id IN (:ids) AND size >= 0;

-- name: delete(ids, locators)
DELETE m FROM rm_message m FORCE INDEX (PRIMARY) WHERE id IN (:ids) AND size >= 0;

-- name: groups(keys, turns, queue)
-- The outer LIMIT keeps the sub-selects from being merged into the join.
SELECT STRAIGHT_JOIN ends.k, head.id, head.turn, head.state, ends.last_id FROM (SELECT k,
    (SELECT id FROM rm_message FORCE INDEX (by_line) WHERE held_group = k AND queue_id = :queue
      ORDER BY held_group, queue_id, turn, id LIMIT 1) AS first_id,
    (SELECT id FROM rm_message FORCE INDEX (by_line) WHERE held_group = k AND queue_id = :queue
      ORDER BY held_group DESC, queue_id DESC, turn DESC, id DESC LIMIT 1) AS last_id
  FROM json_table(json_array(:keys), '$[*]' COLUMNS (k bigint PATH '$')) AS wanted LIMIT 1000) ends JOIN rm_message head ON head.id = ends.first_id;

-- name: waiting-copies(keys, queue, sentBy)
SELECT dedup_key, dedup_check, id, sent_at FROM rm_message FORCE INDEX (by_dedup)
WHERE only_dedup_queue = :queue AND sent_at <= :sentBy AND dedup_key IN (:keys);

-- name: oldest-possible-duplicate(queue)
SELECT sent_at FROM rm_message FORCE INDEX (by_dedup) WHERE only_dedup_queue = :queue
ORDER BY only_dedup_queue, sent_at LIMIT 1;

-- name: table-bytes(table)
-- Twice InnoDB's estimate, which it renews whenever a tenth of a table has changed, unless that is off.
SELECT 2 * sum(data_length) FROM information_schema.tables
WHERE @@innodb_stats_auto_recalc AND table_schema = replace(substring_index(:table, '`.', 1), '`', '')
  AND table_name IN (substring_index(:table, '`.', -1), concat(substring_index(:table, '`.', -1), '_data'));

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
-- Only MySQL reads the comment, and would otherwise cache the size of a table for a day.
SET SESSION innodb_lock_wait_timeout = CAST(greatest(@@innodb_lock_wait_timeout, 50) AS UNSIGNED)
  /*!80000 , information_schema_stats_expiry = 0 */;

-- name: undo-settings(channel)
-- MariaDB reads the first comment, and MySQL the second.
SELECT concat('SET SESSION innodb_lock_wait_timeout = ', @@innodb_lock_wait_timeout
  /*M! , ', idle_transaction_timeout = ', @@idle_transaction_timeout */
  /*!80000 , ', information_schema_stats_expiry = ', @@information_schema_stats_expiry */);

-- name: unsynced-commits()
-- With a binary log, recovery rolls back what is not in it, unless MariaDB syncs once more.
SELECT 'innodb_flush_log_at_trx_commit=1' FROM dual WHERE @@innodb_flush_log_at_trx_commit IN (0, 2)
UNION ALL SELECT 'sync_binlog=1' FROM dual WHERE @@innodb_flush_log_at_trx_commit = 1 AND @@log_bin AND @@sync_binlog <> 1;

-- name: count-undelivered(queue, now, limit)
-- A sub-select cannot search a range that its outer row gives. So of the messages that have returned,
-- only the first in the queue and those that were given back count for the age.
SELECT sum(messages), sum(CASE WHEN state = -2 OR state IN (1, 2) AND place > :now THEN 1 ELSE 0 END),
  sum(CASE WHEN state = 4 THEN messages ELSE 0 END), min(CASE WHEN state IN (1, 2) THEN place END),
  (SELECT min(since) FROM (
        SELECT (SELECT changed_at FROM rm_message FORCE INDEX (by_place) WHERE state = 0 AND queue_id = :queue AND place = fresh + returned
      ORDER BY state, queue_id, place, id LIMIT 1) AS since
    FROM (SELECT 12 + (a + b) * 144115188075855872 AS fresh
      FROM (SELECT -6 AS a UNION ALL SELECT -2 UNION ALL SELECT 2) fours,
        (SELECT 0 AS b UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3) ones) priorities,
      (SELECT 0 AS returned UNION ALL SELECT 1) kinds
    UNION ALL (SELECT changed_at FROM rm_message FORCE INDEX (by_place) WHERE state = 0 AND queue_id = :queue
      ORDER BY state, queue_id, place, id LIMIT 1)) ranks),
  (SELECT min(changed_at) FROM (
    SELECT changed_at FROM rm_message FORCE INDEX (by_place) WHERE state = 3 AND queue_id = :queue LIMIT 1000) few),
  (SELECT min(changed_at) FROM rm_message FORCE INDEX (by_place) WHERE state = 4 AND queue_id = :queue), count(*),
  max(CASE WHEN state = 0 THEN (place + 864691128455135220) % 144115188075855872 END)
FROM (SELECT state, place, messages FROM rm_message FORCE INDEX (by_place)
  WHERE state IN (-2, 0, 1, 2, 3, 4) AND queue_id = :queue LIMIT :limit) counted;
