-- PostgreSQL's statements, beside those in ../jdbc/statements.sql. A queue's statistics are always
-- wrong, so each has one possible plan once sequential scans and sorts are off. Rows are read and
-- locked by their primary key, and changed by the ctid that this gave. The sub-selects around
-- :locators and :ids hide the arrays' sizes, so that one plan serves all, and IS TRUE rules out a
-- join. A statement whose name ends in .one serves a single row, and takes far less to start.

-- name: heads(first, last)
WITH RECURSIVE head AS (
  (SELECT state, queue_id, place FROM rm_message WHERE state BETWEEN :first AND :last
    ORDER BY state, queue_id, place LIMIT 1)
  UNION ALL SELECT next.* FROM head, LATERAL (
    (SELECT state, queue_id, place FROM rm_message WHERE state = head.state AND queue_id > head.queue_id
      ORDER BY queue_id, place LIMIT 1)
    UNION ALL (SELECT state, queue_id, place FROM rm_message WHERE state > head.state AND state <= :last
      ORDER BY state, queue_id, place LIMIT 1)
    LIMIT 1) next)
SELECT * FROM head;

-- name: correlated(queue, key, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
FROM rm_message WHERE correlation_key = :key AND state = 0 AND queue_id + 0 = :queue
  AND (place > :place OR place = :place AND id >= :id)
ORDER BY correlation_key, place, id LIMIT :limit;

-- name: read(ids, places, state, queue, inline)
SELECT found.* FROM (SELECT unnest(:ids::bigint[]), unnest(:places::bigint[])) wanted (i, p), LATERAL (
  SELECT id, ctid, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
    dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
    message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
    CASE WHEN size <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
  FROM rm_message WHERE state = :state AND queue_id = :queue AND place = p AND id = i LIMIT 1) found;

-- name: lock(ids, places, state, queue, inline)
SELECT found.* FROM (SELECT unnest(:ids::bigint[]), unnest(:places::bigint[])) wanted (i, p), LATERAL (
  SELECT id, ctid, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
    dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
    message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
    CASE WHEN size <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
  FROM rm_message WHERE state = :state AND queue_id = :queue AND place = p AND id = i FOR UPDATE SKIP LOCKED) found;

-- name: lock-first(fromPlaces, fromIds, toPlaces, lateXids, lateIds, queue, limit, inline)
-- A range starts at its bound, or lower if a transaction that might have written below it has ended
-- in this snapshot. The nested loop is lazy, so no more rows are locked than the outer limit takes.
-- "passed" says whether a ready bundle that was not locked lies before the last row that was, or
-- anywhere if the limit was not reached. One snapshot serves both, so no split commits in between.
WITH locked AS MATERIALIZED (
  SELECT ready.* FROM (SELECT unnest(:fromPlaces::bigint[]), unnest(:fromIds::bigint[]), unnest(:toPlaces::bigint[]))
    range (from_place, from_id, to_place), LATERAL (
    SELECT id, ctid, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
      dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
      message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
      CASE WHEN size <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
    FROM rm_message WHERE state = 0 AND queue_id = :queue AND place <= range.to_place
      AND (place, id) >= (range.from_place, least(range.from_id, (SELECT min(late.from_id)
        FROM (SELECT unnest(:lateXids::bigint[]), unnest(:lateIds::bigint[])) late (xid, from_id)
        WHERE pg_visible_in_snapshot(late.xid::text::xid8, pg_current_snapshot()))))
    ORDER BY place, id LIMIT :limit FOR UPDATE SKIP LOCKED) ready LIMIT :limit)
SELECT locked.*, turn.passed FROM (SELECT (
  SELECT ahead.id <> ALL (own.ids) FROM (SELECT unnest(:fromPlaces::bigint[]), unnest(:fromIds::bigint[]), unnest(:toPlaces::bigint[]))
    range (from_place, from_id, to_place), LATERAL (
    SELECT id FROM rm_message WHERE state = 0 AND queue_id = :queue AND place <= range.to_place
      AND (place, id) >= (range.from_place, least(range.from_id, (SELECT min(late.from_id)
        FROM (SELECT unnest(:lateXids::bigint[]), unnest(:lateIds::bigint[])) late (xid, from_id)
        WHERE pg_visible_in_snapshot(late.xid::text::xid8, pg_current_snapshot()))))
      AND (id = own.ids[(:limit)] OR messages > 1 AND id <> ALL (own.ids)) IS TRUE
    ORDER BY place, id LIMIT 1) ahead LIMIT 1)
  FROM (SELECT ARRAY(SELECT id FROM locked) OFFSET 0) own (ids) OFFSET 0) turn (passed) LEFT JOIN locked ON true;

-- name: lock-all-first(fromPlaces, fromIds, toPlaces, lateXids, lateIds, queue, limit, inline)
-- As lock-first, where "passed" speaks of any row.
WITH locked AS MATERIALIZED (
  SELECT ready.* FROM (SELECT unnest(:fromPlaces::bigint[]), unnest(:fromIds::bigint[]), unnest(:toPlaces::bigint[]))
    range (from_place, from_id, to_place), LATERAL (
    SELECT id, ctid, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
      dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
      message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
      CASE WHEN size <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
    FROM rm_message WHERE state = 0 AND queue_id = :queue AND place <= range.to_place
      AND (place, id) >= (range.from_place, least(range.from_id, (SELECT min(late.from_id)
        FROM (SELECT unnest(:lateXids::bigint[]), unnest(:lateIds::bigint[])) late (xid, from_id)
        WHERE pg_visible_in_snapshot(late.xid::text::xid8, pg_current_snapshot()))))
    ORDER BY place, id LIMIT :limit FOR UPDATE SKIP LOCKED) ready LIMIT :limit)
SELECT locked.*, turn.passed FROM (SELECT ARRAY(SELECT id FROM locked) <> ARRAY(
  SELECT ahead.id FROM (SELECT unnest(:fromPlaces::bigint[]), unnest(:fromIds::bigint[]), unnest(:toPlaces::bigint[]))
    range (from_place, from_id, to_place), LATERAL (
    SELECT id FROM rm_message WHERE state = 0 AND queue_id = :queue AND place <= range.to_place
      AND (place, id) >= (range.from_place, least(range.from_id, (SELECT min(late.from_id)
        FROM (SELECT unnest(:lateXids::bigint[]), unnest(:lateIds::bigint[])) late (xid, from_id)
        WHERE pg_visible_in_snapshot(late.xid::text::xid8, pg_current_snapshot()))))
    ORDER BY place, id LIMIT :limit) ahead LIMIT :limit) OFFSET 0) turn (passed) LEFT JOIN locked ON true;

-- name: lock-range(state, queue, from, to, limit)
SELECT id, ctid, state, queue_id, place, size, messages FROM rm_message
WHERE state = :state AND queue_id = :queue AND place >= :from AND place <= :to
ORDER BY state, queue_id, place, id LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: lock-expired(now, limit)
SELECT id, ctid, state, queue_id, place, size, messages FROM rm_message
WHERE expires_at BETWEEN 0 AND :now AND state < 4 ORDER BY expires_at LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: insert-many(fromPlaces, fromIds, toPlaces, lateXids, lateIds, transferred, states, queues, places, priorities, sent, expiries, groups, dedups, checks, correlations, keys, keyChecks, roles, tenants, fanOuts, sizes, messages, data, offered, checked, owner, mixed)
-- An offered row is claimed unless its queue has a ready row, which is older. If that is so in a
-- queue among :mixed, no row is inserted.
INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred,
  expires_at, group_key, dedup_key, dedup_check, correlation_key, message_key, key_check, key_role, tenant_key, fan_out_id, messages, data)
SELECT CASE WHEN offered AND queue_id <> ALL (backlogged) THEN 4 ELSE state END, queue_id,
  CASE WHEN offered AND queue_id <> ALL (backlogged) THEN owner ELSE place END, jms_priority, size, sent_at, sent_at,
  transferred, nullif(expires_at, 0), nullif(group_key, 0), nullif(dedup_key, 0), nullif(dedup_check, 0),
  nullif(correlation_key, 0),
    nullif(message_key, 0), nullif(key_check, 0), nullif(key_role, 0), nullif(tenant_key, 0), nullif(fan_out_id, 0), messages, data
FROM (SELECT :owner::bigint, ARRAY(
    SELECT range.queue_id FROM (SELECT unnest(:checked::bigint[]), unnest(:fromPlaces::bigint[]),
      unnest(:fromIds::bigint[]), unnest(:toPlaces::bigint[])) range (queue_id, from_place, from_id, to_place),
    LATERAL (SELECT FROM rm_message WHERE state = 0 AND queue_id = range.queue_id AND place <= range.to_place
      AND (place, id) >= (range.from_place, least(range.from_id, (SELECT min(late.from_id)
        FROM (SELECT unnest(:lateXids::bigint[]), unnest(:lateIds::bigint[])) late (xid, from_id)
        WHERE pg_visible_in_snapshot(late.xid::text::xid8, pg_current_snapshot()))))
      ORDER BY place, id LIMIT 1) ready) OFFSET 0) batch (owner, backlogged),
  (SELECT unnest(:transferred::boolean[]), unnest(:states::bigint[]), unnest(:queues::bigint[]), unnest(:places::bigint[]),
    unnest(:priorities::bigint[]), unnest(:sent::bigint[]), unnest(:expiries::bigint[]), unnest(:groups::bigint[]),
    unnest(:dedups::bigint[]), unnest(:checks::bigint[]), unnest(:correlations::bigint[]), unnest(:keys::bigint[]),
    unnest(:keyChecks::bigint[]), unnest(:roles::bigint[]), unnest(:tenants::bigint[]), unnest(:fanOuts::bigint[]), unnest(:sizes::bigint[]),
    unnest(:messages::bigint[]), unnest(:data::bytea[]), unnest(:offered::boolean[])
  ) sent (transferred, state, queue_id, place, jms_priority, sent_at, expires_at, group_key, dedup_key,
    dedup_check, correlation_key, message_key, key_check, key_role, tenant_key, fan_out_id, size, messages, data, offered)
WHERE NOT backlogged && :mixed::bigint[]
RETURNING id, CASE WHEN state = 4 THEN ctid END;

-- name: insert-claimed(firstTo, middlePlace, middleId, middleTo, lastPlace, lastId, owner, now, transferred, queue, priority, expires, tenant, size, messages, data)
-- Inserts one offered row, unless its queue has a ready one. One scan serves up to three ranges,
-- since starting it costs more than running it. A range from NULL costs nothing.
INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred, expires_at, tenant_key, messages, data)
SELECT 4, :queue, :owner, :priority, :size, :now, :now, :transferred, :expires, :tenant, :messages, :data
WHERE NOT EXISTS (
  SELECT FROM (VALUES (-9223372036854775807, 0, :firstTo), (:middlePlace, :middleId, :middleTo),
    (:lastPlace, :lastId, 9223372036854775807)) range (from_place, from_id, to_place),
  LATERAL (SELECT FROM rm_message WHERE state = 0 AND queue_id = :queue AND place <= range.to_place
    AND (place, id) >= (range.from_place, range.from_id) OFFSET 0) ready)
RETURNING id, ctid;

-- name: insert-waiting(transferred, states, queues, places, priorities, sent, expiries, groups, dedups, checks, correlations, keys, keyChecks, roles, tenants, fanOuts, sizes, messages, data, apart)
-- The rows whose data is NULL get the elements of :apart, in their order.
WITH written AS (
  INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred,
    expires_at, group_key, dedup_key, dedup_check, correlation_key, message_key, key_check, key_role, tenant_key, fan_out_id, messages, data)
  SELECT state, queue_id, place, jms_priority, size, sent_at, sent_at, transferred, nullif(expires_at, 0),
    nullif(group_key, 0), nullif(dedup_key, 0), nullif(dedup_check, 0), nullif(correlation_key, 0),
    nullif(message_key, 0), nullif(key_check, 0), nullif(key_role, 0), nullif(tenant_key, 0), nullif(fan_out_id, 0), messages, data
  FROM (SELECT unnest(:transferred::boolean[]), unnest(:states::bigint[]), unnest(:queues::bigint[]), unnest(:places::bigint[]),
    unnest(:priorities::bigint[]), unnest(:sent::bigint[]), unnest(:expiries::bigint[]), unnest(:groups::bigint[]),
    unnest(:dedups::bigint[]), unnest(:checks::bigint[]), unnest(:correlations::bigint[]), unnest(:keys::bigint[]),
    unnest(:keyChecks::bigint[]), unnest(:roles::bigint[]), unnest(:tenants::bigint[]), unnest(:fanOuts::bigint[]), unnest(:sizes::bigint[]),
    unnest(:messages::bigint[]), unnest(:data::bytea[])
  ) sent (transferred, state, queue_id, place, jms_priority, sent_at, expires_at, group_key, dedup_key,
    dedup_check, correlation_key, message_key, key_check, key_role, tenant_key, fan_out_id, size, messages, data)
  RETURNING id, data IS NULL AS apart)
INSERT INTO rm_message_data (id, data) SELECT unnest(ARRAY(SELECT id FROM written WHERE apart ORDER BY id)), unnest(:apart::bytea[]);

-- name: insert-apart(state, queue, place, priority, size, now, transferred, expires, group, dedup, check, correlation, key, keyCheck, role, tenant, fanOut, messages, data)
WITH written AS (
  INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred,
    expires_at, group_key, dedup_key, dedup_check, correlation_key, message_key, key_check, key_role, tenant_key, fan_out_id, messages)
  VALUES (:state, :queue, :place, :priority, :size, :now, :now, :transferred,
    :expires, :group, :dedup, :check, :correlation, :key, :keyCheck, :role, :tenant, :fanOut, :messages) RETURNING id)
INSERT INTO rm_message_data (id, data) SELECT id, :data FROM written;

-- name: insert-split(bundle, ids, data, correlations, keys, keyChecks, tenants)
INSERT INTO rm_message (id, size, data, correlation_key, message_key, key_check, key_role, tenant_key,
  state, queue_id, place, jms_priority, sent_at, changed_at, deliveries, attempts, recoveries, transferred,
  expires_at, origin_queue_id, dead_reason, last_error, fan_out_id, acknowledged_by)
SELECT part.id, octet_length(part.data), part.data, nullif(part.correlation_key, 0), nullif(part.message_key, 0),
  nullif(part.key_check, 0), CASE WHEN part.message_key <> 0 THEN 1 END, nullif(part.tenant_key, 0), bundle.*
FROM (SELECT state, queue_id, place, jms_priority, sent_at, changed_at, deliveries, attempts, recoveries, transferred,
    expires_at, origin_queue_id, dead_reason, last_error, fan_out_id, acknowledged_by FROM rm_message WHERE ctid = :bundle::text::tid LIMIT 1) bundle,
  (SELECT unnest(:ids::bigint[]), unnest(:data::bytea[]), unnest(:correlations::bigint[]), unnest(:keys::bigint[]),
    unnest(:keyChecks::bigint[]), unnest(:tenants::bigint[])) part (id, data, correlation_key, message_key, key_check, tenant_key)
RETURNING id, ctid;

-- name: claim(ids, locators, owner, turn, now)
UPDATE rm_message SET state = 4, place = :owner, changed_at = :now, held_group = group_key,
  turn = CASE WHEN group_key IS NOT NULL THEN coalesce(turn, :turn) END, dedup_key = NULL, dedup_check = NULL
WHERE ctid = ANY ((SELECT :locators::text[]::tid[])::tid[]) AND (id IN (SELECT unnest((SELECT :ids::bigint[])))) IS TRUE
RETURNING id, ctid;

-- name: claim.one(id, locator, owner, turn, now)
UPDATE rm_message SET state = 4, place = :owner, changed_at = :now, held_group = group_key,
  turn = CASE WHEN group_key IS NOT NULL THEN coalesce(turn, :turn) END, dedup_key = NULL, dedup_check = NULL
WHERE ctid = :locator::text::tid AND id + 0 = :id RETURNING id, ctid;

-- name: acknowledge(ids, locators, owner, now, dropUpTo, host)
UPDATE rm_message SET state = 5, place = :now, held_group = NULL, key_role = NULL, fan_out_id = NULL,
  acknowledged_by = :host, data = CASE WHEN size > :dropUpTo OR messages > 1 THEN data END
WHERE ctid = ANY ((SELECT :locators::text[]::tid[])::tid[]) AND (id IN (SELECT unnest((SELECT :ids::bigint[])))) IS TRUE
  AND state + 0 = 4 AND place + 0 = :owner;

-- name: acknowledge.one(id, locator, owner, now, dropUpTo, host)
UPDATE rm_message SET state = 5, place = :now, held_group = NULL, key_role = NULL, fan_out_id = NULL,
  acknowledged_by = :host, data = CASE WHEN size > :dropUpTo OR messages > 1 THEN data END
WHERE ctid = :locator::text::tid AND id + 0 = :id AND state + 0 = 4 AND place + 0 = :owner;

-- name: acknowledge-or-fail(ids, locators, queue, owner, now, dropUpTo, host)
-- Runs on the application's connection, with COMMIT behind it. ON CONFLICT finds a row by its key with
-- no plan that could scan the table, and with no predicate lock. If the owner has lost the message,
-- the row is inserted instead, and RETURNING raises an error. Its result has a fixed width, or the
-- driver would wait for it.
INSERT INTO rm_message AS held (state, queue_id, place, id, jms_priority, size, sent_at, changed_at, transferred)
SELECT 4, :queue, :owner, unnest(:ids::bigint[]), 0, 0, 0, 0, false
ON CONFLICT (state, queue_id, place, id) DO UPDATE SET state = 5, place = :now, held_group = NULL, key_role = NULL, fan_out_id = NULL,
  acknowledged_by = :host, data = CASE WHEN held.size > :dropUpTo OR held.messages > 1 THEN held.data END
RETURNING (CASE WHEN state = 4 THEN 'the message is no longer held by this consumer' END)::int;

-- name: acknowledge-or-fail.one(id, locator, queue, owner, now, dropUpTo, host)
INSERT INTO rm_message AS held (state, queue_id, place, id, jms_priority, size, sent_at, changed_at, transferred)
VALUES (4, :queue, :owner, :id, 0, 0, 0, 0, false)
ON CONFLICT (state, queue_id, place, id) DO UPDATE SET state = 5, place = :now, held_group = NULL, key_role = NULL, fan_out_id = NULL,
  acknowledged_by = :host, data = CASE WHEN held.size > :dropUpTo OR held.messages > 1 THEN held.data END
RETURNING (CASE WHEN state = 4 THEN 'the message is no longer held by this consumer' END)::int;

-- name: delete-or-fail.one(id, locator, queue, owner)
-- As acknowledge-or-fail, for immediate deletion. Only a row that has moved is looked up by its key.
WITH gone AS (DELETE FROM rm_message
  WHERE ctid = :locator::text::tid AND id + 0 = :id AND state + 0 = 4 AND place + 0 = :owner
  RETURNING data IS NULL AS apart),
moved AS (DELETE FROM rm_message
  WHERE NOT EXISTS (SELECT FROM gone) AND state = 4 AND queue_id = :queue AND place = :owner AND id = :id
  RETURNING data IS NULL AS apart),
deleted AS (TABLE gone UNION ALL TABLE moved),
gone_data AS (DELETE FROM rm_message_data WHERE id = :id AND EXISTS (SELECT FROM deleted WHERE apart))
SELECT (CASE WHEN count(*) = 0 THEN 'the message is no longer held by this consumer' END)::int FROM deleted;

-- name: acknowledge-and-delete(ids, locators, owner)
WITH gone AS (DELETE FROM rm_message
  WHERE ctid = ANY ((SELECT :locators::text[]::tid[])::tid[]) AND (id IN (SELECT unnest((SELECT :ids::bigint[])))) IS TRUE
    AND state + 0 = 4 AND place + 0 = :owner
  RETURNING id, data IS NULL AS apart),
gone_data AS (DELETE FROM rm_message_data WHERE id = ANY (ARRAY(SELECT id FROM gone WHERE apart)))
SELECT count(*) FROM gone;

-- name: acknowledge-and-delete.one(id, locator, owner)
WITH gone AS (DELETE FROM rm_message
  WHERE ctid = :locator::text::tid AND id + 0 = :id AND state + 0 = 4 AND place + 0 = :owner
  RETURNING id, data IS NULL AS apart),
gone_data AS (DELETE FROM rm_message_data WHERE id = ANY (ARRAY(SELECT id FROM gone WHERE apart)))
SELECT count(*) FROM gone;

-- name: move(ids, locators, state, queue, place, perTenant, changed, deliveries, attempts, recoveries, origin, reason, error, firstFailed, failedParts, failures, afresh)
UPDATE rm_message SET state = :state, queue_id = :queue,
  place = :place + :perTenant * coalesce(tenant_key, 0), changed_at = coalesce(:changed, changed_at),
  first_failed_at = :firstFailed, failed_parts = :failedParts, fan_out_id = CASE WHEN NOT :afresh THEN fan_out_id END,
  failures = coalesce(:failures, failures), acknowledged_by = NULL,
  key_role = CASE WHEN :afresh AND message_key IS NOT NULL THEN 1 ELSE key_role END,
  deliveries = :deliveries, attempts = :attempts, recoveries = :recoveries, origin_queue_id = :origin,
  dead_reason = :reason, last_error = :error, expires_at = CASE WHEN NOT :afresh THEN expires_at END,
  held_group = CASE WHEN NOT :afresh THEN held_group END, dedup_key = CASE WHEN NOT :afresh THEN dedup_key END,
  dedup_check = CASE WHEN NOT :afresh THEN dedup_check END, turn = CASE WHEN NOT :afresh THEN turn END
WHERE ctid = ANY ((SELECT :locators::text[]::tid[])::tid[]) AND (id IN (SELECT unnest((SELECT :ids::bigint[])))) IS TRUE;

-- name: move-to-queue(ids, locators, state, queue, place, perTenant, now, deliveries, key, keyCheck, keepsTenant, turn)
UPDATE rm_message SET state = :state, queue_id = :queue,
  place = :place + :perTenant * coalesce(tenant_key, 0), changed_at = :now, deliveries = :deliveries, attempts = 0,
  first_failed_at = NULL, origin_queue_id = NULL, dead_reason = NULL, last_error = NULL,
  held_group = CASE WHEN :state = 3 THEN group_key END, turn = :turn,
  dedup_key = NULL, dedup_check = NULL, message_key = :key, key_check = :keyCheck, tenant_key = CASE WHEN :keepsTenant THEN tenant_key END
WHERE ctid = ANY ((SELECT :locators::text[]::tid[])::tid[]) AND (id IN (SELECT unnest((SELECT :ids::bigint[])))) IS TRUE;

-- name: park(ids, locators, turn)
UPDATE rm_message SET state = 3, place = group_key, held_group = group_key, turn = coalesce(turn, :turn),
  dedup_key = NULL, dedup_check = NULL
WHERE ctid = ANY ((SELECT :locators::text[]::tid[])::tid[]) AND (id IN (SELECT unnest((SELECT :ids::bigint[])))) IS TRUE;

-- name: reschedule(ids, locators, due, expires)
UPDATE rm_message SET state = 1, place = :due, expires_at = :expires, held_group = NULL, turn = NULL
WHERE ctid = ANY ((SELECT :locators::text[]::tid[])::tid[]) AND (id IN (SELECT unnest((SELECT :ids::bigint[])))) IS TRUE;

-- name: keyed(queue, keys, fromRole, toRole, before, limit)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by, NULL
FROM rm_message WHERE message_key = ANY (:keys) AND key_role BETWEEN :fromRole AND :toRole
  AND (state < 4 OR acknowledged_by IS NOT NULL) AND id + 0 < :before AND state + 0 < 4 AND queue_id + 0 = :queue LIMIT :limit;

-- name: labelled(keys, correlation, limit)
-- The two indexes leave out claimed rows, which are few, and delivered rows that are not retained.
SELECT * FROM (SELECT id, NULL::text, state, queue_id, place, size, messages FROM rm_message
  WHERE message_key = ANY (:keys) AND (state < 4 OR acknowledged_by IS NOT NULL) LIMIT :limit) keyed
UNION ALL SELECT * FROM (SELECT id, NULL::text, state, queue_id, place, size, messages FROM rm_message
  WHERE correlation_key = :correlation AND (state < 4 OR acknowledged_by IS NOT NULL) LIMIT :limit) correlated
UNION ALL SELECT * FROM (SELECT id, NULL::text, state, queue_id, place, size, messages FROM rm_message
  WHERE state = 4 AND (message_key + 0 = ANY (:keys) OR correlation_key + 0 = :correlation) LIMIT :limit) claimed;

-- name: ids-around(table, from, to)
-- No index starts with the id. Some 500 pages of the table give an id below those of a time, and one above.
WITH sample AS MATERIALIZED (SELECT id, sent_at FROM rm_message
  TABLESAMPLE SYSTEM (least(100, 100.0 * 500 * 8192 / (1 + pg_relation_size(:table::regclass)))))
SELECT (SELECT max(id) FROM sample WHERE id < (SELECT coalesce(min(id), 9223372036854775807) FROM sample WHERE sent_at >= :from)),
  (SELECT min(id) FROM sample WHERE id > (SELECT coalesce(max(id), 0) FROM sample WHERE sent_at <= :to));

-- name: sent-between(states, queues, fromPlaces, toPlaces, fromId, toId, from, to, limit)
-- At a single place the index leads straight to the ids. Over several it is read through, but not the table.
SELECT found.* FROM (SELECT unnest(:states::bigint[]), unnest(:queues::bigint[]), unnest(:fromPlaces::bigint[]), unnest(:toPlaces::bigint[]))
  span (s, q, from_place, to_place), LATERAL (
  SELECT id, NULL::text, state, queue_id, place, size, messages, sent_at FROM rm_message
  WHERE from_place = to_place AND state = s AND queue_id = q AND place = from_place
    AND id BETWEEN :fromId AND :toId AND sent_at + 0 BETWEEN :from AND :to
  UNION ALL SELECT id, NULL::text, state, queue_id, place, size, messages, sent_at FROM rm_message
  WHERE from_place < to_place AND state = s AND queue_id = q AND place BETWEEN from_place AND to_place
    AND id BETWEEN :fromId AND :toId AND sent_at + 0 BETWEEN :from AND :to OFFSET 0) found
LIMIT :limit;

-- name: finished-fan-outs(queue, ids)
-- The last part to be sent is mostly the last to finish, so the search starts there.
SELECT awaiting.* FROM (SELECT unnest(:ids::bigint[])) wanted (fan_out), LATERAL (
  SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message
  WHERE state = -2 AND queue_id = :queue AND place = fan_out LIMIT 1) awaiting
WHERE (SELECT id FROM rm_message WHERE fan_out_id = fan_out ORDER BY id DESC LIMIT 1) IS NULL;

-- name: delete(ids, locators)
WITH gone AS (DELETE FROM rm_message
  WHERE ctid = ANY ((SELECT :locators::text[]::tid[])::tid[]) AND (id IN (SELECT unnest((SELECT :ids::bigint[])))) IS TRUE
  RETURNING id, data IS NULL AS apart),
gone_data AS (DELETE FROM rm_message_data WHERE id = ANY (ARRAY(SELECT id FROM gone WHERE apart)))
SELECT count(*) FROM gone;

-- name: groups(keys, turns, queue)
SELECT k, head.*, (SELECT id FROM rm_message WHERE held_group = k AND queue_id = :queue AND turn >= head.turn
    ORDER BY turn DESC, id DESC LIMIT 1)
FROM (SELECT unnest(:keys::bigint[]), unnest(:turns::bigint[])) wanted (k, from_turn), LATERAL (
  SELECT id, turn, state FROM rm_message WHERE held_group = k AND queue_id = :queue AND turn >= from_turn
  ORDER BY turn, id LIMIT 1) head;

-- name: insert-gate(queue)
INSERT INTO rm_gate (queue_id, next_claim_micros) VALUES (:queue, 0) ON CONFLICT DO NOTHING;

-- name: draw-turn(sequence)
-- Counting in the gate's row would leave a version for each turn behind an old snapshot.
SELECT nextval(:sequence::regclass);

-- name: last-id()
-- Turns come from the same sequence. The upper half of a priority's places are its tenants'.
SELECT greatest((SELECT max(turn) FROM rm_message WHERE held_group IS NOT NULL),
  max(greatest(id, CASE WHEN state = 0 AND (place - 12) & (144115188075855872 / 2) = 0
    THEN ((place - 12) & (144115188075855872 - 1)) - 1 END))) FROM rm_message;

-- name: table-bytes(table)
SELECT pg_table_size(:table::regclass) + pg_table_size((:table || '_data')::regclass);

-- name: end-a-transaction()
-- Whoever drew an id up to one that was seen already had a transaction id. A snapshot lists only the
-- open transactions below the newest finished one, so this precedes the next statement.
SELECT pg_current_xact_id();

-- name: open-transactions()
SELECT pg_snapshot_xip(pg_current_snapshot())::text::bigint;

-- name: last-drawn-id(sequence)
-- The catalog's revision comes with it, so that an idle node watches both with one statement.
SELECT pg_sequence_last_value(:sequence::regclass), (SELECT catalog_revision FROM rm_schema WHERE id = 1);

-- name: draw-ids(sequence, count)
SELECT max(nextval(:sequence::regclass)) FROM generate_series(1, :count);

-- name: may-set-sequence(sequence)
SELECT has_sequence_privilege(:sequence, 'UPDATE')::int;

-- name: set-sequence(sequence, lock, value, below)
SELECT setval(:sequence::regclass, :value) FROM (SELECT pg_advisory_xact_lock(:lock) OFFSET 0) turn
WHERE nextval(:sequence::regclass) < :below;

-- name: insert-schema-row(version, revision)
-- A duplicate key would abort the transaction.
INSERT INTO rm_schema (id, version, oldest_compatible, catalog_revision) VALUES (1, :version, :version, :revision)
ON CONFLICT DO NOTHING;

-- name: lock-schema(lock)
SELECT pg_advisory_xact_lock(:lock);

-- name: now()
SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint;

-- name: wake-up(channel, payload)
SELECT pg_notify(:channel, :payload);

-- name: process-id()
SELECT pg_backend_pid();

-- name: identity()
SELECT current_database() || ' ' || extract(epoch FROM pg_postmaster_start_time());

-- name: unsynced-commits()
SELECT 'fsync=on' WHERE current_setting('fsync') = 'off';

-- name: configure(local, timeout, lease)
-- A node that is suspended inside a transaction loses its locks when it loses its lease.
SELECT set_config(name, value, :local) FROM (VALUES
  ('statement_timeout', :timeout), ('idle_in_transaction_session_timeout', :lease),
  ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('enable_sort', 'off'), ('jit', 'off'),
  ('max_parallel_workers_per_gather', '0'), ('plan_cache_mode', 'force_generic_plan'),
  ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'))) AS settings (name, value);

-- name: undo-settings(channel)
SELECT CASE source WHEN 'session' THEN format('SET %s = %L', name, setting) ELSE 'RESET ' || name END
FROM pg_settings WHERE name IN ('statement_timeout', 'idle_in_transaction_session_timeout', 'enable_seqscan',
  'enable_bitmapscan', 'enable_sort', 'jit', 'max_parallel_workers_per_gather', 'plan_cache_mode',
  'synchronous_commit', 'default_transaction_isolation')
UNION ALL SELECT 'UNLISTEN ' || :channel;

-- name: pulse(all, consumed, swept, now, soon)
SELECT catalog_revision, CASE WHEN
  EXISTS (SELECT 1 FROM rm_message WHERE state = 0 AND queue_id IN (:consumed))
  OR EXISTS (SELECT 1 FROM rm_message WHERE state IN (1, 2) AND queue_id IN (:consumed) AND place <= :soon)
  OR EXISTS (SELECT 1 FROM rm_message WHERE state = -1 AND queue_id IN (:all) AND place <= :soon)
  OR EXISTS (SELECT 1 FROM rm_message WHERE state = 4)
  OR EXISTS (SELECT 1 FROM rm_message WHERE state = 5 AND queue_id IN (:swept))
  OR EXISTS (SELECT 1 FROM rm_message WHERE expires_at BETWEEN 0 AND :now AND state < 4)
  OR EXISTS (SELECT 1 FROM rm_node WHERE lease_until < :now)
  THEN 1 ELSE 0 END
FROM rm_schema WHERE id = 1;

-- name: snapshots()
-- What keeps vacuum from removing deleted messages.
SELECT CASE WHEN backend_type = 'walsender' THEN 'standby' ELSE 'session' END || ' with pid ' || pid,
  coalesce(backend_xid, backend_xmin)::text, floor(extract(epoch FROM clock_timestamp() - xact_start) * 1000)::bigint
FROM pg_stat_activity WHERE (datname = current_database() OR backend_type = 'walsender')
  AND coalesce(backend_xid, backend_xmin) IS NOT NULL AND pid <> pg_backend_pid()
  AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
UNION ALL SELECT 'replication slot ' || slot_name, xmin::text, NULL FROM pg_replication_slots WHERE age(xmin) > 0
UNION ALL SELECT 'prepared transaction ' || transaction::text, transaction::text,
  floor(extract(epoch FROM clock_timestamp() - prepared) * 1000)::bigint
FROM pg_prepared_xacts WHERE database = current_database();

-- name: waiting-copies(keys, queue, sentBy)
SELECT dedup_key, dedup_check, id, sent_at FROM rm_message
WHERE queue_id = :queue AND dedup_key IS NOT NULL AND sent_at <= :sentBy AND dedup_key = ANY (:keys);

-- name: find-windows(keys)
SELECT dedup_key, dedup_check, expires_at FROM rm_dedup WHERE dedup_key = ANY (:keys);
