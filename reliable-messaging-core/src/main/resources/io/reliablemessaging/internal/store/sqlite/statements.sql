-- The embedded store's statements, beside those in ../jdbc/statements.sql. One connection writes, so
-- nothing is locked. SQLite rewrites a whole row to change a column, so a message's bytes are in a
-- table of their own. A statement whose name ends in .one serves a single row, and is cheaper.
-- In both files, EmbeddedDatabase reads the list of an IN from JSON and adds "+ 0" to a LIMIT.

-- name: page-at-place(state, queue, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size * messages <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END, checksums
FROM rm_message WHERE state = :state AND queue_id = :queue AND place = :place AND id >= :id
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: page-of-places(state, queue, from, to, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size * messages <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END, checksums
FROM rm_message WHERE state = :state AND queue_id = :queue AND place >= :from AND place <= :to
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: lock-first(queue, place, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END, checksums
FROM rm_message WHERE state = 0 AND queue_id = :queue AND place >= :place ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: correlated(queue, key, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END, checksums
FROM rm_message WHERE correlation_key = :key AND state = 0 AND state + 0 < 4 AND queue_id + 0 = :queue
  AND (place > :place OR place = :place AND id >= :id)
ORDER BY correlation_key, place, id LIMIT :limit;

-- name: read(ids, places, state, queue, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END, checksums
FROM rm_message WHERE id IN (:ids) AND state + 0 = :state AND queue_id + 0 = :queue;

-- name: insert(state, queue, place, priority, size, now, transferred, expires, group, dedup, check, correlation, key, keyCheck, role, tenant, fanOut, messages, id, checksums)
INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred,
  expires_at, group_key, dedup_key, dedup_check, correlation_key, message_key, key_check, key_role, tenant_key, fan_out_id, messages, id, checksums)
VALUES (:state, :queue, :place, :priority, :size, :now, :now, :transferred,
  :expires, :group, :dedup, :check, :correlation, :key, :keyCheck, :role, :tenant, :fanOut, :messages, :id, :checksums);

-- name: insert-data(id, data)
INSERT INTO rm_message_data VALUES (:id, :data);

-- name: insert-split(bundle, id, size, checksums, correlation, key, keyCheck, role, tenant)
INSERT INTO rm_message (id, size, checksums, correlation_key, message_key, key_check, key_role, tenant_key,
  state, queue_id, place, jms_priority, sent_at, changed_at, deliveries, attempts, recoveries,
  transferred, expires_at, origin_queue_id, dead_reason, last_error, fan_out_id, acknowledged_by)
SELECT :id, :size, :checksums, :correlation, :key, :keyCheck, :role, :tenant,
  state, queue_id, place, jms_priority, sent_at, changed_at, deliveries, attempts, recoveries,
  transferred, expires_at, origin_queue_id, dead_reason, last_error, fan_out_id, acknowledged_by FROM rm_message WHERE id = :bundle;

-- name: acknowledge(ids, locators, owner, now, dropUpTo, host)
UPDATE rm_message SET state = 5, place = :now, held_group = NULL, key_role = NULL, acknowledged_by = :host
WHERE id IN (:ids) AND state + 0 = 4 AND place + 0 = :owner;

-- name: acknowledge.one(id, locator, owner, now, dropUpTo, host)
UPDATE rm_message SET state = 5, place = :now, held_group = NULL, key_role = NULL, acknowledged_by = :host
WHERE id = :id AND state + 0 = 4 AND place + 0 = :owner;

-- name: labelled(keys, correlation, limit)
-- The two indexes leave out claimed rows, which are few, and delivered rows that are not retained.
SELECT * FROM (SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message
  WHERE message_key IN (:keys) AND (state + 0 < 4 OR acknowledged_by IS NOT NULL) LIMIT :limit) keyed
UNION ALL SELECT * FROM (SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message
  WHERE correlation_key = :correlation AND (state + 0 < 4 OR acknowledged_by IS NOT NULL) LIMIT :limit) correlated
UNION ALL SELECT * FROM (SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message
  WHERE state = 4 AND (message_key + 0 IN (:keys) OR correlation_key + 0 = :correlation) LIMIT :limit) claimed;

-- name: groups(keys, turns, queue)
SELECT ends.k, head.id, head.turn, head.state, ends.last_id FROM (SELECT k,
    (SELECT id FROM rm_message WHERE held_group = k AND queue_id = :queue
      ORDER BY held_group, queue_id, turn, id LIMIT 1) AS first_id,
    (SELECT id FROM rm_message WHERE held_group = k AND queue_id = :queue
      ORDER BY held_group DESC, queue_id DESC, turn DESC, id DESC LIMIT 1) AS last_id
  FROM (SELECT value AS k FROM json_each(:keys))) ends JOIN rm_message head ON head.id = ends.first_id;

-- name: lock-gate(queue)
SELECT next_claim_micros FROM rm_gate WHERE queue_id = :queue;

-- name: lock-closed-windows(queue, before, limit)
SELECT dedup_key FROM rm_dedup WHERE queue_id = :queue AND expires_at < :before
ORDER BY queue_id, expires_at LIMIT :limit;

-- name: table-bytes(table)
SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size;

-- name: probe-write()
-- Only a page that is really written shows a file system that has become read-only.
PRAGMA user_version = 0;

-- name: free-pages()
PRAGMA freelist_count;

-- name: pages()
PRAGMA page_count;
