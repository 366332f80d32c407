-- The embedded store's statements, beside those in ../jdbc/statements.sql. One connection writes, so
-- nothing is locked. SQLite rewrites a whole row to change a column, so a message's bytes are in a
-- table of their own. A statement whose name ends in .one serves a single row, and is cheaper.

-- name: page-at-place(state, queue, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size * messages <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END
FROM rm_message WHERE state = :state AND queue_id = :queue AND place = :place AND id >= :id
ORDER BY state, queue_id, place, id LIMIT :limit + 0;

-- name: page-of-places(state, queue, from, to, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size * messages <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END
FROM rm_message WHERE state = :state AND queue_id = :queue AND place >= :from AND place <= :to
ORDER BY state, queue_id, place, id LIMIT :limit + 0;

-- name: lock-first(queue, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END
FROM rm_message WHERE state = 0 AND queue_id = :queue ORDER BY state, queue_id, place, id LIMIT :limit + 0;

-- name: correlated(queue, key, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END
FROM rm_message WHERE correlation_key = :key AND state = 0 AND queue_id + 0 = :queue
  AND (place > :place OR place = :place AND id >= :id)
ORDER BY correlation_key, place, id LIMIT :limit + 0;

-- name: read(ids, places, state, queue, owner, inline)
SELECT id, NULL, state, queue_id, place, size, messages, priority, sent_at, expires_at, group_key, held_group,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id,
  dead_reason, last_error, CASE WHEN size <= :inline THEN (SELECT data FROM rm_message_data WHERE id = rm_message.id) END
FROM rm_message WHERE id IN (SELECT value FROM json_each(:ids))
  AND state + 0 = :state AND queue_id + 0 = :queue AND (state + 0 <> 4 OR place + 0 = :owner);

-- name: insert(state, queue, place, priority, size, now, transferred, expires, group, dedup, check, correlation, messages, id)
INSERT INTO rm_message (state, queue_id, place, priority, size, sent_at, changed_at, transferred,
  expires_at, group_key, dedup_key, dedup_check, correlation_key, messages, id)
VALUES (:state, :queue, :place, :priority, :size, :now, :now, :transferred,
  :expires, :group, :dedup, :check, :correlation, :messages, :id);

-- name: insert-data(id, data)
INSERT INTO rm_message_data VALUES (:id, :data);

-- name: insert-split(bundle, id, size)
INSERT INTO rm_message (id, size, state, queue_id, place, priority, sent_at, changed_at, deliveries,
  attempts, recoveries, transferred, expires_at, origin_queue_id, dead_reason, last_error)
SELECT :id, :size, state, queue_id, place, priority, sent_at, changed_at, deliveries, attempts, recoveries,
  transferred, expires_at, origin_queue_id, dead_reason, last_error FROM rm_message WHERE id = :bundle;

-- name: claim(ids, locators, owner, now)
UPDATE rm_message SET state = 4, place = :owner, changed_at = :now, held_group = group_key, dedup_key = NULL, dedup_check = NULL
WHERE id IN (SELECT value FROM json_each(:ids));

-- name: acknowledge(ids, locators, owner, now, dropUpTo)
UPDATE rm_message SET state = 5, place = :now, held_group = NULL
WHERE id IN (SELECT value FROM json_each(:ids)) AND state + 0 = 4 AND place + 0 = :owner;

-- name: acknowledge.one(id, locator, owner, now, dropUpTo)
UPDATE rm_message SET state = 5, place = :now, held_group = NULL WHERE id = :id AND state + 0 = 4 AND place + 0 = :owner;

-- name: acknowledge-and-delete(ids, locators, owner)
DELETE FROM rm_message WHERE id IN (SELECT value FROM json_each(:ids)) AND state + 0 = 4 AND place + 0 = :owner;

-- name: move(ids, locators, state, queue, place, changed, deliveries, attempts, recoveries, origin, reason, error, afresh)
UPDATE rm_message SET state = :state, queue_id = :queue, place = :place, changed_at = coalesce(:changed, changed_at),
  deliveries = :deliveries, attempts = :attempts, recoveries = :recoveries, origin_queue_id = :origin,
  dead_reason = :reason, last_error = :error, expires_at = CASE WHEN NOT :afresh THEN expires_at END,
  held_group = CASE WHEN NOT :afresh THEN held_group END, dedup_key = CASE WHEN NOT :afresh THEN dedup_key END,
  dedup_check = CASE WHEN NOT :afresh THEN dedup_check END
WHERE id IN (SELECT value FROM json_each(:ids));

-- name: park(ids, locators)
UPDATE rm_message SET state = 3, place = group_key, dedup_key = NULL, dedup_check = NULL
WHERE id IN (SELECT value FROM json_each(:ids));

-- name: delete(ids, locators)
DELETE FROM rm_message WHERE id IN (SELECT value FROM json_each(:ids));

-- name: groups(keys, queue)
SELECT k, (SELECT 1 FROM rm_message WHERE held_group = k AND queue_id + 0 = :queue LIMIT 1),
  (SELECT id FROM rm_message WHERE state = 3 AND queue_id = :queue AND place = k ORDER BY state, queue_id, place, id LIMIT 1)
FROM (SELECT value AS k FROM json_each(:keys));

-- name: lock-gate(queue)
SELECT next_claim_micros FROM rm_gate WHERE queue_id = :queue;

-- name: find-windows(keys)
SELECT dedup_key, dedup_check, expires_at FROM rm_dedup WHERE dedup_key IN (SELECT value FROM json_each(:keys));

-- name: lock-closed-windows(queue, before, limit)
SELECT dedup_key FROM rm_dedup WHERE queue_id = :queue AND expires_at < :before
ORDER BY queue_id, expires_at LIMIT :limit + 0;

-- name: table-bytes(table)
SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size;

-- name: probe-write()
-- Only a page that is really written shows a file system that has become read-only.
PRAGMA user_version = 0;

-- name: free-pages()
PRAGMA freelist_count;

-- name: pages()
PRAGMA page_count;
