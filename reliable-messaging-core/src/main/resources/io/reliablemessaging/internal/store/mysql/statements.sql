-- The statements of MariaDB and MySQL, beside those in ../jdbc/statements.sql. A queue's statistics
-- are always wrong, and a table scan locks every row that it meets, so each statement on messages is
-- forced to use its index. "size >= 0" reads a column outside the key, since a forced index that
-- covers a statement may still be scanned whole. There are no partial indexes, so the columns
-- only_... are generated, and NULL for the rows that such an index would leave out.

-- name: next-head(state, queue)
SELECT state, queue_id, place FROM rm_message FORCE INDEX (by_place) WHERE state = :state AND queue_id >= :queue
ORDER BY state, queue_id, place LIMIT 1;

-- name: first-place(state, queue, place)
SELECT place FROM rm_message FORCE INDEX (by_place) WHERE state = :state AND queue_id = :queue AND place >= :place
ORDER BY state, queue_id, place LIMIT 1;

-- name: first-ready-id(queue, place, id)
SELECT CASE WHEN messages = 1 THEN id ELSE id - messages END FROM rm_message FORCE INDEX (by_place)
WHERE state = 0 AND queue_id = :queue AND place = :place AND id >= :id ORDER BY id LIMIT 1;

-- name: last-ready-id(queue, place)
SELECT id FROM rm_message FORCE INDEX (by_place) WHERE state = 0 AND queue_id = :queue AND place = :place
ORDER BY state DESC, queue_id DESC, place DESC, id DESC LIMIT 1;

-- name: page-at-place(state, queue, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size * messages <= :inline THEN data END
FROM rm_message FORCE INDEX (by_place) WHERE state = :state AND queue_id = :queue AND place = :place AND id >= :id
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: page-of-places(state, queue, from, to, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size * messages <= :inline THEN data END
FROM rm_message FORCE INDEX (by_place) WHERE state = :state AND queue_id = :queue AND place >= :from AND place <= :to
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: correlated(queue, key, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message FORCE INDEX (by_correlation) WHERE only_correlation = :key AND queue_id + 0 = :queue
  AND (only_place > :place OR only_place = :place AND id >= :id)
ORDER BY only_correlation, only_place, id LIMIT :limit;

-- name: first-ready(queue, limit)
SELECT id, NULL, state, queue_id, place, 0, messages FROM rm_message FORCE INDEX (by_place)
WHERE state = 0 AND queue_id = :queue ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: range(state, queue, from, to, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message FORCE INDEX (by_place)
WHERE state = :state AND queue_id = :queue AND place >= :from AND place <= :to
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: first-recovered-less(queue, recoveries, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message FORCE INDEX (by_place)
WHERE state = 0 AND queue_id = :queue AND recoveries < :recoveries ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: expired(now, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message FORCE INDEX (by_expiry)
WHERE only_expiry BETWEEN 0 AND :now ORDER BY only_expiry LIMIT :limit;

-- name: read(ids, places, state, queue, owner, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message FORCE INDEX (PRIMARY) WHERE id IN (:ids)
  AND state + 0 = :state AND queue_id + 0 = :queue AND (state + 0 <> 4 OR place + 0 = :owner);

-- name: lock(entries, state, queue, limit, inline)
-- By primary key, a row would be locked even if it has moved, and a listener may be acknowledging it.
-- The entries are read in the index's order. ORDER BY might make one scan of them.
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message FORCE INDEX (by_place) WHERE state = :state AND queue_id = :queue AND (place, id) IN (:entries)
LIMIT :limit FOR UPDATE;

-- name: lock-free(entries, state, queue, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message FORCE INDEX (by_place) WHERE state = :state AND queue_id = :queue AND (place, id) IN (:entries)
LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: insert-many(rows)
INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, transferred, expires_at,
  group_key, dedup_key, dedup_check, correlation_key, messages, data, changed_at)
VALUES :rows;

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

-- name: claim(ids, locators, owner, now)
UPDATE rm_message FORCE INDEX (PRIMARY)
SET state = 4, place = :owner, changed_at = :now, held_group = group_key, dedup_key = NULL, dedup_check = NULL
WHERE id IN (:ids) AND size >= 0;

-- name: acknowledge(ids, locators, owner, now, dropUpTo)
UPDATE rm_message FORCE INDEX (PRIMARY) SET state = 5, place = :now, held_group = NULL,
  data = CASE WHEN size > :dropUpTo OR messages > 1 THEN data END
WHERE id IN (:ids) AND size >= 0 AND state + 0 = 4 AND place + 0 = :owner;

-- name: acknowledge-and-delete(ids, locators, owner)
-- Only the multi-table form of DELETE takes a hint.
DELETE m FROM rm_message m FORCE INDEX (PRIMARY) WHERE id IN (:ids) AND size >= 0 AND state + 0 = 4 AND place + 0 = :owner;

-- name: move(ids, locators, state, queue, place, changed, deliveries, attempts, recoveries, origin, reason, error, afresh)
UPDATE rm_message FORCE INDEX (PRIMARY) SET state = :state, queue_id = :queue, place = :place, changed_at = coalesce(:changed, changed_at),
  deliveries = :deliveries, attempts = :attempts, recoveries = :recoveries, origin_queue_id = :origin,
  dead_reason = :reason, last_error = :error, expires_at = CASE WHEN NOT :afresh THEN expires_at END,
  held_group = CASE WHEN NOT :afresh THEN held_group END, dedup_key = CASE WHEN NOT :afresh THEN dedup_key END,
  dedup_check = CASE WHEN NOT :afresh THEN dedup_check END
WHERE id IN (:ids) AND size >= 0;

-- name: park(ids, locators)
UPDATE rm_message FORCE INDEX (PRIMARY) SET state = 3, place = group_key, dedup_key = NULL, dedup_check = NULL
WHERE id IN (:ids) AND size >= 0;

-- name: delete(ids, locators)
DELETE m FROM rm_message m FORCE INDEX (PRIMARY) WHERE id IN (:ids) AND size >= 0;

-- name: groups(keys, queue)
SELECT k, (SELECT 1 FROM rm_message FORCE INDEX (by_group) WHERE held_group = k AND queue_id + 0 = :queue LIMIT 1),
  (SELECT id FROM rm_message FORCE INDEX (by_place) WHERE state = 3 AND queue_id = :queue AND place = k
    ORDER BY state, queue_id, place, id LIMIT 1)
FROM json_table(:keys, '$[*]' COLUMNS (k bigint PATH '$')) AS wanted;

-- name: count-undelivered(queue, now, limit)
SELECT sum(messages), sum(CASE WHEN state IN (1, 2) AND place > :now THEN 1 ELSE 0 END),
  sum(CASE WHEN state = 4 THEN messages ELSE 0 END), min(CASE WHEN state IN (1, 2) THEN place END),
  (SELECT min(since) FROM (
    SELECT (SELECT changed_at FROM rm_message FORCE INDEX (by_place) WHERE state = 0 AND queue_id = :queue
      AND place = k ORDER BY state, queue_id, place, id LIMIT 1) AS since
    FROM json_table('[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20]', '$[*]' COLUMNS (k bigint PATH '$')) AS wanted) ranks),
  (SELECT min(changed_at) FROM (
    SELECT changed_at FROM rm_message FORCE INDEX (by_place) WHERE state = 3 AND queue_id = :queue LIMIT 1000) few),
  (SELECT min(changed_at) FROM rm_message FORCE INDEX (by_place) WHERE state = 4 AND queue_id = :queue), count(*)
FROM (SELECT state, place, messages FROM rm_message FORCE INDEX (by_place)
  WHERE state IN (0, 1, 2, 3, 4) AND queue_id = :queue LIMIT :limit) counted;

-- name: count-in-state(state, queue, limit)
SELECT sum(messages), count(*) FROM (
  SELECT messages FROM rm_message FORCE INDEX (by_place) WHERE state = :state AND queue_id = :queue LIMIT :limit) counted;

-- name: count-by-origin(queue, limit)
SELECT origin_queue_id, sum(messages) FROM (SELECT origin_queue_id, messages FROM rm_message FORCE INDEX (by_place)
  WHERE state IN (0, 1, 2, 3, 4) AND queue_id = :queue LIMIT :limit) counted GROUP BY origin_queue_id;

-- name: count-by-owner(queue)
SELECT place, sum(messages), min(changed_at) FROM rm_message FORCE INDEX (by_place)
WHERE state = 4 AND queue_id = :queue GROUP BY place;

-- name: queue-usage(queue)
SELECT sum(messages), sum(size) FROM rm_message FORCE INDEX (by_place) WHERE state IN (0, 1, 2, 3, 4) AND queue_id = :queue;

-- name: store-usage()
SELECT sum(size) FROM rm_message FORCE INDEX (by_place) WHERE state < 5;

-- name: find-windows(keys)
SELECT dedup_key, dedup_check, expires_at FROM rm_dedup FORCE INDEX (PRIMARY) WHERE dedup_key IN (:keys);

-- name: oldest-possible-duplicate(queue)
SELECT sent_at FROM rm_message FORCE INDEX (by_dedup) WHERE only_dedup_queue = :queue
ORDER BY only_dedup_queue, sent_at LIMIT 1;

-- name: written-ids(queue, place, from, to, limit)
SELECT id FROM rm_message FORCE INDEX (by_place)
WHERE state = 0 AND queue_id = :queue AND place = :place AND id >= :from AND id <= :to
ORDER BY state, queue_id, place, id LIMIT :limit;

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

-- name: session-settings()
SHOW SESSION VARIABLES WHERE Variable_name IN ('idle_transaction_timeout', 'innodb_lock_wait_timeout');

-- name: unsynced-commits()
-- With a binary log, recovery rolls back what is not in it, unless MariaDB syncs once more.
SELECT 'innodb_flush_log_at_trx_commit=1' FROM dual WHERE @@innodb_flush_log_at_trx_commit IN (0, 2)
UNION ALL SELECT 'sync_binlog=1' FROM dual WHERE @@innodb_flush_log_at_trx_commit = 1 AND @@log_bin AND @@sync_binlog <> 1;
