-- H2's statements, beside those in ../jdbc/statements.sql. H2 has no partial indexes, so the columns
-- only_... are generated, and NULL for the rows that such an index would leave out.

-- name: page-at-place(state, queue, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message WHERE state = :state AND queue_id = :queue AND place = :place AND id >= :id
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: page-of-places(state, queue, from, to, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message WHERE state = :state AND queue_id = :queue AND place >= :from AND place <= :to
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: correlated(queue, key, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message WHERE only_correlation = :key AND queue_id + 0 = :queue
  AND (only_place > :place OR only_place = :place AND id >= :id)
ORDER BY only_correlation, only_place, id LIMIT :limit;

-- name: first-ready(queue, limit)
SELECT id, NULL, state, queue_id, place, 0, 1 FROM rm_message WHERE state = 0 AND queue_id = :queue
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: expired(now, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message
WHERE only_expiry BETWEEN 0 AND :now ORDER BY only_expiry LIMIT :limit;

-- name: read(ids, places, state, queue, owner, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message WHERE id = ANY (:ids)
  AND state + 0 = :state AND queue_id + 0 = :queue AND (state + 0 <> 4 OR place + 0 = :owner);

-- name: lock(ids, places, state, queue, owner, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message WHERE id = ANY (:ids)
  AND state + 0 = :state AND queue_id + 0 = :queue AND (state + 0 <> 4 OR place + 0 = :owner) FOR UPDATE;

-- name: lock-free(ids, places, state, queue, owner, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN data END
FROM rm_message WHERE id = ANY (:ids)
  AND state + 0 = :state AND queue_id + 0 = :queue AND (state + 0 <> 4 OR place + 0 = :owner) FOR UPDATE SKIP LOCKED;

-- name: insert-returning(state, queue, place, priority, size, now, transferred, expires, group, dedup, check, correlation, messages, data)
SELECT id FROM FINAL TABLE (
  INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, changed_at, transferred,
    expires_at, group_key, dedup_key, dedup_check, correlation_key, messages, data)
  VALUES (:state, :queue, :place, :priority, :size, :now, :now, :transferred,
    :expires, :group, :dedup, :check, :correlation, :messages, :data));

-- name: claim(ids, locators, owner, now)
UPDATE rm_message SET state = 4, place = :owner, changed_at = :now, held_group = group_key, dedup_key = NULL, dedup_check = NULL
WHERE id = ANY (:ids);

-- name: acknowledge(ids, locators, owner, now, dropUpTo)
UPDATE rm_message SET state = 5, place = :now, held_group = NULL,
  data = CASE WHEN size > :dropUpTo OR messages > 1 THEN data END
WHERE id = ANY (:ids) AND state + 0 = 4 AND place + 0 = :owner;

-- name: acknowledge-and-delete(ids, locators, owner)
DELETE FROM rm_message WHERE id = ANY (:ids) AND state + 0 = 4 AND place + 0 = :owner;

-- name: move(ids, locators, state, queue, place, changed, deliveries, attempts, recoveries, origin, reason, error, afresh)
UPDATE rm_message SET state = :state, queue_id = :queue, place = :place, changed_at = coalesce(:changed, changed_at),
  deliveries = :deliveries, attempts = :attempts, recoveries = :recoveries, origin_queue_id = :origin,
  dead_reason = :reason, last_error = :error, expires_at = CASE WHEN NOT :afresh THEN expires_at END,
  held_group = CASE WHEN NOT :afresh THEN held_group END, dedup_key = CASE WHEN NOT :afresh THEN dedup_key END,
  dedup_check = CASE WHEN NOT :afresh THEN dedup_check END
WHERE id = ANY (:ids);

-- name: park(ids, locators)
UPDATE rm_message SET state = 3, place = group_key, dedup_key = NULL, dedup_check = NULL WHERE id = ANY (:ids);

-- name: delete(ids, locators)
DELETE FROM rm_message WHERE id = ANY (:ids);

-- name: groups(keys, queue)
SELECT k, (SELECT 1 FROM rm_message WHERE held_group = k AND queue_id + 0 = :queue LIMIT 1),
  (SELECT id FROM rm_message WHERE state = 3 AND queue_id = :queue AND place = k ORDER BY state, queue_id, place, id LIMIT 1)
FROM TABLE(k bigint = :keys);

-- name: oldest-possible-duplicate(queue)
SELECT sent_at FROM rm_message WHERE only_dedup_queue = :queue ORDER BY only_dedup_queue, sent_at LIMIT 1;

-- name: written-ids(queue, place, from, to, limit)
SELECT id FROM rm_message WHERE state = 0 AND queue_id = :queue AND place = :place AND id >= :from AND id <= :to
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: now()
SELECT CURRENT_TIMESTAMP(9);

-- name: sync()
CHECKPOINT SYNC;

-- name: admin()
SELECT USER_NAME FROM INFORMATION_SCHEMA.USERS WHERE UPPER(USER_NAME) = UPPER(CURRENT_USER) AND IS_ADMIN;

-- name: identity()
SELECT DATABASE_PATH() WHERE DATABASE_PATH() IS NOT NULL;

-- name: next-id(table)
SELECT IDENTITY_BASE FROM INFORMATION_SCHEMA.COLUMNS
WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND LOWER(TABLE_NAME) = :table AND IS_IDENTITY = 'YES';

-- name: count-slow-statements(start)
SELECT count(*) FROM INFORMATION_SCHEMA.SESSIONS
WHERE EXECUTING_STATEMENT_START < DATEADD(SECOND, -1, CURRENT_TIMESTAMP) AND LOCATE(:start, EXECUTING_STATEMENT) > 0;

-- name: undo-settings()
SELECT 'SET LOCK_TIMEOUT ' || LOCK_TIMEOUT() UNION ALL
SELECT 'SET QUERY_TIMEOUT ' || SETTING_VALUE FROM INFORMATION_SCHEMA.SETTINGS WHERE SETTING_NAME = 'QUERY_TIMEOUT';
