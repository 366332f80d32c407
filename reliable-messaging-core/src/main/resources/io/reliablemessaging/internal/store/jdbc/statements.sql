-- The statements that databases share. Each database's own file adds to them, and replaces any that
-- it names again. A heading gives a statement's name and its arguments, in the order in which the
-- code passes them. Every table name gets the store's schema, and its system name as the prefix.
--
-- Roles of a key: 1 plain, 2 replacement, 3 schedule.
-- States: -2 awaiting its parts, -1 scheduled, 0 ready, 1 delayed, 2 retrying, 3 parked, 4 claimed, 5 delivered.
-- A queue's statistics are always wrong, so no plan may depend on them:
--   "column + 0" keeps a condition from choosing an index.
--   /*! ... */ is a hint to the databases that read such comments. Their table scans lock every row.
--   "size >= 0" reads a column outside the key, or a forced index may still be scanned whole.
-- A ready row's place is 12 + (4 - priority) * 2^57 while it is fresh, and lies between that and the
-- next higher priority's once it has returned, or if it has a tenant. 144115188075855872 is 2^57.
-- A message's data is in its row, or in rm_message_data if that column is NULL.
-- Lower bounds are inclusive, since an exclusive one may read through all entries that equal it.
-- A caller that has to wait for locked rows runs a statement without its SKIP LOCKED.
--
-- A database must replace whatever here is not its SQL, such as LIMIT. It must add these:
--   groups
--   insert-returning   unless its Rows overrides insert
--   labelled           if its indexes of keys and correlation ids leave claimed rows out
--   now, identity and undo-settings, on a server
--   sync               if its Dialect needsSync
-- It may add NAME.one, a cheaper form for a single row, and these, each of which turns something on:
--   table-bytes        a cheap stand-in for store-usage
--   open-transactions  with end-a-transaction: who may yet commit a lower id. Without it,
--                      written-ids is read dirty, and a server must add slow-inserts
--   last-drawn-id      notices a sequence that has gone back
--   draw-turn          turns from a sequence, in place of count-turn
--   lock-by-id         with find-ids: for cancel and reschedule, where the application may read an old snapshot
--   wake-up            notifications between nodes
--   unsynced-commits   the settings that the server lacks to sync its commits
--   snapshots          what keeps deleted rows from being removed

-- name: next-head(state, queue)
SELECT state, queue_id, place FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = :state AND queue_id >= :queue
ORDER BY state, queue_id, place LIMIT 1;

-- name: first-place(state, queue, place)
SELECT place FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = :state AND queue_id = :queue AND place >= :place
ORDER BY state, queue_id, place LIMIT 1;

-- name: first-ready-id(queue, place, id)
SELECT CASE WHEN messages = 1 THEN id ELSE id - messages END FROM rm_message /*! FORCE INDEX (by_place) */
WHERE state = 0 AND queue_id = :queue AND place = :place AND id >= :id ORDER BY id LIMIT 1;

-- name: last-ready-id(queue, place)
SELECT id FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = 0 AND queue_id = :queue AND place = :place
ORDER BY state DESC, queue_id DESC, place DESC, id DESC LIMIT 1;

-- name: page-at-place(state, queue, place, id, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size * messages <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = :state AND queue_id = :queue AND place = :place AND id >= :id
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: page-of-places(state, queue, from, to, limit, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size * messages <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = :state AND queue_id = :queue AND place >= :from AND place <= :to
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: correlated(queue, key, place, id, limit, inline)
-- For a database without partial indexes: the columns only_... are NULL in the rows to leave out.
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
FROM rm_message /*! FORCE INDEX (by_correlation_key) */ WHERE correlation_key = :key AND queue_id + 0 = :queue
  AND (only_place > :place OR only_place = :place AND id >= :id)
ORDER BY correlation_key, only_place, id LIMIT :limit;

-- name: first-ready(queue, place, limit)
SELECT id, NULL, state, queue_id, place, 0, messages FROM rm_message /*! FORCE INDEX (by_place) */
WHERE state = 0 AND queue_id = :queue AND place >= :place ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: read(ids, places, state, queue, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
FROM rm_message /*! FORCE INDEX (PRIMARY) */ WHERE id IN (:ids) AND state + 0 = :state AND queue_id + 0 = :queue;

-- name: lock(ids, places, state, queue, inline)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by,
  CASE WHEN size <= :inline THEN coalesce(data, (SELECT data FROM rm_message_data WHERE id = rm_message.id)) END
FROM rm_message WHERE id IN (:ids) AND state + 0 = :state AND queue_id + 0 = :queue FOR UPDATE SKIP LOCKED;

-- name: written-ids(queue, place, from, to, limit)
SELECT id FROM rm_message /*! FORCE INDEX (by_place) */
WHERE state = 0 AND queue_id = :queue AND place = :place AND id >= :from AND id <= :to ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: range(state, queue, from, to, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message /*! FORCE INDEX (by_place) */
WHERE state = :state AND queue_id = :queue AND place >= :from AND place <= :to
ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: last-ready(queue, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message /*! FORCE INDEX (by_place) */
WHERE state = 0 AND queue_id = :queue ORDER BY state DESC, queue_id DESC, place DESC, id DESC LIMIT :limit;

-- name: first-of-group(queue, group)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message /*! FORCE INDEX (by_place) */
WHERE state = 0 AND queue_id = :queue AND group_key = :group ORDER BY state, queue_id, place, id LIMIT 1;

-- name: first-recovered-less(queue, recoveries, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message /*! FORCE INDEX (by_place) */
WHERE state = 0 AND queue_id = :queue AND recoveries < :recoveries ORDER BY state, queue_id, place, id LIMIT :limit;

-- name: expired(now, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message
WHERE expires_at BETWEEN 0 AND :now AND state < 4 ORDER BY expires_at LIMIT :limit;

-- name: insert(state, queue, place, priority, size, now, transferred, expires, group, dedup, check, correlation, key, keyCheck, role, tenant, fanOut, messages, data)
INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred,
  expires_at, group_key, dedup_key, dedup_check, correlation_key, message_key, key_check, key_role, tenant_key, fan_out_id, messages, data)
VALUES (:state, :queue, :place, :priority, :size, :now, :now, :transferred,
  :expires, :group, :dedup, :check, :correlation, :key, :keyCheck, :role, :tenant, :fanOut, :messages, :data);

-- name: claim(ids, locators, owner, turn, now)
UPDATE rm_message /*! FORCE INDEX (PRIMARY) */
SET state = 4, place = :owner, changed_at = :now, held_group = group_key,
  turn = CASE WHEN group_key IS NOT NULL THEN coalesce(turn, :turn) END, dedup_key = NULL, dedup_check = NULL
WHERE id IN (:ids) AND size >= 0;

-- name: acknowledge(ids, locators, owner, now, dropUpTo, host)
UPDATE rm_message /*! FORCE INDEX (PRIMARY) */ SET state = 5, place = :now, held_group = NULL, key_role = NULL, fan_out_id = NULL,
  acknowledged_by = :host,
  data = CASE WHEN size > :dropUpTo OR messages > 1 THEN data END
WHERE id IN (:ids) AND size >= 0 AND state + 0 = 4 AND place + 0 = :owner;

-- name: move(ids, locators, state, queue, place, perTenant, changed, deliveries, attempts, recoveries, origin, reason, error, firstFailed, failedParts, failures, afresh)
UPDATE rm_message /*! FORCE INDEX (PRIMARY) */ SET state = :state, queue_id = :queue,
  place = :place + :perTenant * coalesce(tenant_key, 0), changed_at = coalesce(:changed, changed_at),
  first_failed_at = :firstFailed, failed_parts = :failedParts, fan_out_id = CASE WHEN NOT :afresh THEN fan_out_id END,
  failures = coalesce(:failures, failures), acknowledged_by = NULL,
  key_role = CASE WHEN :afresh AND message_key IS NOT NULL THEN 1 ELSE key_role END,
  deliveries = :deliveries, attempts = :attempts, recoveries = :recoveries, origin_queue_id = :origin,
  dead_reason = :reason, last_error = :error, expires_at = CASE WHEN NOT :afresh THEN expires_at END,
  held_group = CASE WHEN NOT :afresh THEN held_group END, dedup_key = CASE WHEN NOT :afresh THEN dedup_key END,
  dedup_check = CASE WHEN NOT :afresh THEN dedup_check END, turn = CASE WHEN NOT :afresh THEN turn END
WHERE id IN (:ids) AND size >= 0;

-- name: move-to-queue(ids, locators, state, queue, place, perTenant, now, deliveries, key, keyCheck, keepsTenant, turn)
UPDATE rm_message /*! FORCE INDEX (PRIMARY) */ SET state = :state, queue_id = :queue,
  place = :place + :perTenant * coalesce(tenant_key, 0), changed_at = :now, deliveries = :deliveries, attempts = 0,
  first_failed_at = NULL, origin_queue_id = NULL, dead_reason = NULL, last_error = NULL,
  held_group = CASE WHEN :state = 3 THEN group_key END, turn = :turn,
  dedup_key = NULL, dedup_check = NULL, message_key = :key, key_check = :keyCheck, tenant_key = CASE WHEN :keepsTenant THEN tenant_key END
WHERE id IN (:ids) AND size >= 0;

-- name: park(ids, locators, turn)
UPDATE rm_message /*! FORCE INDEX (PRIMARY) */ SET state = 3, place = group_key, held_group = group_key, turn = coalesce(turn, :turn),
  dedup_key = NULL, dedup_check = NULL
WHERE id IN (:ids) AND size >= 0;

-- name: acknowledge-and-delete(ids, locators, owner)
DELETE FROM rm_message WHERE id IN (:ids) AND state + 0 = 4 AND place + 0 = :owner;

-- name: delete(ids, locators)
DELETE FROM rm_message WHERE id IN (:ids);

-- name: reschedule(ids, locators, due, expires)
UPDATE rm_message /*! FORCE INDEX (PRIMARY) */ SET state = 1, place = :due, expires_at = :expires, held_group = NULL, turn = NULL
WHERE id IN (:ids) AND size >= 0;

-- name: keyed(queue, keys, fromRole, toRole, before, limit)
SELECT id, NULL, state, queue_id, place, size, messages, jms_priority, sent_at, expires_at, group_key, turn,
  dedup_key, dedup_check, correlation_key, transferred, deliveries, attempts, recoveries, origin_queue_id, dead_reason, last_error,
  message_key, key_check, key_role, tenant_key, fan_out_id, first_failed_at, failed_parts, failures, acknowledged_by, NULL
FROM rm_message /*! FORCE INDEX (by_key) */ WHERE message_key IN (:keys) AND key_role BETWEEN :fromRole AND :toRole
  AND id + 0 < :before AND state + 0 < 4 AND queue_id + 0 = :queue LIMIT :limit;

-- name: labelled(keys, correlation, limit)
-- Only a delivered row that is retained has a host.
(SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message /*! FORCE INDEX (by_key) */
  WHERE message_key IN (:keys) AND (state + 0 < 5 OR acknowledged_by IS NOT NULL) LIMIT :limit)
UNION ALL (SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message /*! FORCE INDEX (by_correlation_key) */
  WHERE correlation_key = :correlation AND (state + 0 < 5 OR acknowledged_by IS NOT NULL) LIMIT :limit);

-- name: first-from-id(id)
SELECT id, sent_at FROM rm_message /*! FORCE INDEX (PRIMARY) */ WHERE id >= :id ORDER BY id LIMIT 1;

-- name: sent-between(fromId, toId, from, to, limit)
SELECT id, NULL, state, queue_id, place, size, messages, sent_at FROM rm_message /*! FORCE INDEX (PRIMARY) */
WHERE id >= :fromId AND id <= :toId AND sent_at + 0 >= :from AND sent_at + 0 <= :to ORDER BY id LIMIT :limit;

-- name: count-parts(fanOut)
SELECT sum(messages) FROM rm_message /*! FORCE INDEX (by_fan_out) */ WHERE fan_out_id = :fanOut AND state + 0 < 5;

-- name: finished-fan-outs(queue, ids)
-- The last part to be sent is mostly the last to finish, so the search starts there.
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message awaiting /*! FORCE INDEX (by_place) */
WHERE state = -2 AND queue_id = :queue AND place IN (:ids) AND (
  SELECT part.id FROM rm_message part /*! FORCE INDEX (by_fan_out) */ WHERE part.fan_out_id = awaiting.place AND part.state + 0 < 5
  ORDER BY part.fan_out_id DESC, part.id DESC LIMIT 1) IS NULL;

-- name: insert-failed-part(fanOut, id, messages)
INSERT INTO rm_failed_part (fan_out_id, id, messages) VALUES (:fanOut, :id, :messages);

-- name: count-failed-parts(fanOut)
SELECT sum(messages) FROM rm_failed_part WHERE fan_out_id = :fanOut;

-- name: delete-failed-parts(fanOut)
DELETE FROM rm_failed_part WHERE fan_out_id = :fanOut;

-- name: fan-outs-with-failed-parts()
SELECT DISTINCT fan_out_id FROM rm_failed_part;

-- name: line(queue, group, turn, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message /*! FORCE INDEX (by_line) */
WHERE held_group = :group AND queue_id = :queue AND turn >= :turn ORDER BY held_group, queue_id, turn, id LIMIT :limit;

-- name: remove-expiry(state, queue, place, id)
UPDATE rm_message SET expires_at = NULL WHERE state = :state AND queue_id = :queue AND place = :place AND id = :id;

-- name: count-undelivered(queue, now, limit)
-- Only the index is read for each row. The age of ready messages comes from the first of each rank.
-- The last column tells whether any of them has a tenant.
SELECT sum(messages), sum(CASE WHEN state = -2 OR state IN (1, 2) AND place > :now THEN 1 ELSE 0 END),
  sum(CASE WHEN state = 4 THEN messages ELSE 0 END), min(CASE WHEN state IN (1, 2) THEN place END),
  (SELECT min(since) FROM (
        SELECT (SELECT changed_at FROM rm_message WHERE state = 0 AND queue_id = :queue
        AND place >= fresh + returned AND place <= fresh + returned * (144115188075855872 - 1)
      ORDER BY state, queue_id, place, id LIMIT 1) AS since
    FROM (SELECT 12 + (a + b) * 144115188075855872 AS fresh
      FROM (SELECT -6 AS a UNION ALL SELECT -2 UNION ALL SELECT 2) fours,
        (SELECT 0 AS b UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3) ones) priorities,
      (SELECT 0 AS returned UNION ALL SELECT 1) kinds) ranks),
  (SELECT min(changed_at) FROM (
    SELECT changed_at FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = 3 AND queue_id = :queue LIMIT 1000) few),
  (SELECT min(changed_at) FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = 4 AND queue_id = :queue), count(*),
  max(CASE WHEN state = 0 THEN (place + 864691128455135220) % 144115188075855872 END)
FROM (SELECT state, place, messages FROM rm_message /*! FORCE INDEX (by_place) */
  WHERE state IN (-2, 0, 1, 2, 3, 4) AND queue_id = :queue LIMIT :limit) counted;

-- name: oldest-ready(queue, limit)
-- The very lowest ids may be those of retries that have only just become ready.
SELECT (SELECT changed_at FROM rm_message WHERE state = 0 AND queue_id = :queue AND place = oldest.place AND id = oldest.id)
FROM (SELECT place, id FROM (
  SELECT place, id FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = 0 AND queue_id = :queue LIMIT :limit) counted
  ORDER BY id LIMIT 1000) oldest;

-- name: count-by-tenant(queue)
SELECT tenant_key, sum(messages) FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = 4 AND queue_id = :queue GROUP BY tenant_key;

-- name: count-ready-by-place(queue)
-- A row for each place of a tenant, and one for all other places.
SELECT place, sum(messages) FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = 0 AND queue_id = :queue
  AND (place + 864691128455135220) % 144115188075855872 >= 72057594037927936 GROUP BY state, queue_id, place
UNION ALL SELECT min(place), sum(messages) FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = 0 AND queue_id = :queue
  AND (place + 864691128455135220) % 144115188075855872 < 72057594037927936;

-- name: count-in-state(state, queue, limit)
SELECT sum(messages), count(*) FROM (
  SELECT messages FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state = :state AND queue_id = :queue LIMIT :limit) counted;

-- name: count-by-origin(queue, limit)
SELECT origin_queue_id, sum(messages) FROM (SELECT origin_queue_id, messages FROM rm_message /*! FORCE INDEX (by_place) */
  WHERE state IN (-2, 0, 1, 2, 3, 4) AND queue_id = :queue LIMIT :limit) counted GROUP BY origin_queue_id;

-- name: count-by-owner(queue)
SELECT place, sum(messages), min(changed_at) FROM rm_message /*! FORCE INDEX (by_place) */
WHERE state = 4 AND queue_id = :queue GROUP BY place;

-- name: queue-usage(queue)
SELECT sum(messages), sum(size) FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state IN (-2, 0, 1, 2, 3, 4) AND queue_id = :queue;

-- name: store-usage()
SELECT sum(size) FROM rm_message /*! FORCE INDEX (by_place) */ WHERE state < 5;

-- name: find-gate(queue)
SELECT next_claim_micros FROM rm_gate WHERE queue_id = :queue;

-- name: lock-gate(queue)
SELECT next_claim_micros FROM rm_gate WHERE queue_id = :queue FOR UPDATE SKIP LOCKED;

-- name: insert-gate(queue)
INSERT INTO rm_gate (queue_id, next_claim_micros) VALUES (:queue, 0);

-- name: count-turn(queue, least)
UPDATE rm_gate SET turn = CASE WHEN turn < :least THEN :least ELSE turn + 1 END WHERE queue_id = :queue;

-- name: last-turn(queue)
SELECT turn FROM rm_gate WHERE queue_id = :queue;

-- name: set-next-claim(queue, micros)
UPDATE rm_gate SET next_claim_micros = :micros WHERE queue_id = :queue;

-- name: find-paces(queue, key, limit)
SELECT pace_key, next_claim_micros FROM rm_pace WHERE queue_id = :queue AND pace_key >= :key ORDER BY queue_id, pace_key LIMIT :limit;

-- name: insert-pace(queue, key, micros)
INSERT INTO rm_pace (queue_id, pace_key, next_claim_micros) VALUES (:queue, :key, :micros);

-- name: delete-pace(queue, key)
DELETE FROM rm_pace WHERE queue_id = :queue AND pace_key = :key;

-- name: delete-orphaned-paces(queue)
DELETE FROM rm_pace WHERE queue_id = :queue AND NOT EXISTS (SELECT 1 FROM rm_queue WHERE id = :queue AND deleted_at IS NULL);

-- name: find-windows(keys)
SELECT dedup_key, dedup_check, expires_at FROM rm_dedup /*! FORCE INDEX (PRIMARY) */ WHERE dedup_key IN (:keys);

-- name: insert-window(key, check, queue, expires)
INSERT INTO rm_dedup (dedup_key, dedup_check, queue_id, expires_at) VALUES (:key, :check, :queue, :expires);

-- name: delete-window(key)
DELETE FROM rm_dedup WHERE dedup_key = :key;

-- name: next-queue-with-windows(queue)
SELECT queue_id FROM rm_dedup WHERE queue_id >= :queue ORDER BY queue_id LIMIT 1;

-- name: waiting-copies(keys, queue, sentBy)
SELECT dedup_key, dedup_check, id, sent_at FROM rm_message
WHERE queue_id = :queue AND dedup_key IS NOT NULL AND sent_at <= :sentBy AND dedup_key IN (:keys);

-- name: oldest-possible-duplicate(queue)
SELECT sent_at FROM rm_message WHERE queue_id = :queue AND dedup_key IS NOT NULL ORDER BY queue_id, sent_at LIMIT 1;

-- name: lock-closed-windows(queue, before, limit)
SELECT dedup_key FROM rm_dedup WHERE queue_id = :queue AND expires_at < :before
ORDER BY queue_id, expires_at LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: orphaned-gates()
SELECT queue_id FROM rm_gate WHERE NOT EXISTS (SELECT 1 FROM rm_queue WHERE id = queue_id AND deleted_at IS NULL);

-- name: delete-orphaned-gate(queue)
DELETE FROM rm_gate WHERE queue_id = :queue AND NOT EXISTS (SELECT 1 FROM rm_queue WHERE id = :queue AND deleted_at IS NULL);

-- name: last-id()
SELECT max(id) FROM rm_message;

-- name: probe-write()
-- Fails if the server is read-only, or this user may not write.
UPDATE rm_message SET state = state WHERE 1 = 0;

-- name: schema-version()
SELECT version FROM rm_schema;

-- name: oldest-compatible-version()
SELECT oldest_compatible FROM rm_schema;

-- name: insert-schema-row(version, revision)
INSERT INTO rm_schema (id, version, oldest_compatible, catalog_revision) VALUES (1, :version, :version, :revision);

-- name: revision()
SELECT catalog_revision FROM rm_schema WHERE id = 1;

-- name: shard-name()
SELECT shard FROM rm_schema WHERE id = 1;

-- name: name-shard(name, former)
UPDATE rm_schema SET shard = :name WHERE id = 1 AND (shard IS NULL OR shard = :former);

-- name: pulse(all, consumed, swept, now, soon)
-- Whether a shard that dozes has work. Each subquery is one look at an index for each queue.
-- As in correlated, the column only_expiry stands in for a partial index.
SELECT catalog_revision, CASE WHEN
  EXISTS (SELECT 1 FROM rm_message WHERE state = 0 AND queue_id IN (:consumed))
  OR EXISTS (SELECT 1 FROM rm_message WHERE state IN (1, 2) AND queue_id IN (:consumed) AND place <= :soon)
  OR EXISTS (SELECT 1 FROM rm_message WHERE state = -1 AND queue_id IN (:all) AND place <= :soon)
  OR EXISTS (SELECT 1 FROM rm_message WHERE state = 4)
  OR EXISTS (SELECT 1 FROM rm_message WHERE state = 5 AND queue_id IN (:swept))
  OR EXISTS (SELECT 1 FROM rm_message WHERE only_expiry BETWEEN 0 AND :now)
  OR EXISTS (SELECT 1 FROM rm_node WHERE lease_until < :now)
  THEN 1 ELSE 0 END
FROM rm_schema WHERE id = 1;

-- name: next-revision()
UPDATE rm_schema SET catalog_revision = catalog_revision + 1 WHERE id = 1;

-- name: find-queue(id)
SELECT id, name, settings, paused, revision, owner_node, deleted_at, topic, selector, no_local, durable
FROM rm_queue WHERE id = :id;

-- name: queues-by-revision(from, to)
SELECT id, name, settings, paused, revision, owner_node, deleted_at, topic, selector, no_local, durable
FROM rm_queue WHERE revision BETWEEN :from AND :to;

-- name: queues-by-topic(topic)
SELECT id, name, settings, paused, revision, owner_node, deleted_at, topic, selector, no_local, durable
FROM rm_queue WHERE topic_id = :topic AND deleted_at IS NULL;

-- name: insert-queue(id, name, settings, paused, revision, owner, deleted, topicId, topic, selector, noLocal, durable)
INSERT INTO rm_queue (id, name, settings, paused, revision, owner_node, deleted_at, topic_id, topic, selector, no_local, durable)
VALUES (:id, :name, :settings, :paused, :revision, :owner, :deleted, :topicId, :topic, :selector, :noLocal, :durable);

-- name: delete-queue(id)
DELETE FROM rm_queue WHERE id = :id;

-- name: delete-unchanged-queue(id, revision, owner)
DELETE FROM rm_queue WHERE id = :id AND revision + 0 = :revision AND coalesce(owner_node, 0) = :owner;

-- name: find-subscription(name)
SELECT queue_id, is_shared FROM rm_subscription WHERE name_key = :name;

-- name: insert-subscription(name, queue, shared)
INSERT INTO rm_subscription (name_key, queue_id, is_shared) VALUES (:name, :queue, :shared);

-- name: delete-subscription(queue)
DELETE FROM rm_subscription WHERE queue_id = :queue;

-- name: delete-subscription-by-name(name)
DELETE FROM rm_subscription WHERE name_key = :name;

-- name: abandoned-subscriptions(limit)
SELECT s.queue_id FROM rm_subscription s LEFT JOIN rm_queue q ON q.id = s.queue_id
WHERE q.id IS NULL OR q.deleted_at IS NOT NULL OR (NOT q.durable AND NOT EXISTS (
  SELECT 1 FROM rm_presence p JOIN rm_node n ON n.id = p.node_id WHERE p.held_key = s.queue_id)) LIMIT :limit;

-- name: presences(node)
SELECT held_key FROM rm_presence WHERE node_id = :node;

-- name: others-present(key, node)
SELECT n.host FROM rm_presence p JOIN rm_node n ON n.id = p.node_id WHERE p.held_key = :key AND p.node_id <> :node;

-- name: insert-presence(key, node)
INSERT INTO rm_presence (held_key, node_id) VALUES (:key, :node);

-- name: delete-presence(key, node)
DELETE FROM rm_presence WHERE held_key = :key AND node_id = :node;

-- name: count-presences-of-dead-nodes()
SELECT count(*) FROM rm_presence WHERE node_id NOT IN (SELECT id FROM rm_node);

-- name: delete-presences-of-dead-nodes()
DELETE FROM rm_presence WHERE node_id NOT IN (SELECT id FROM rm_node);

-- name: nodes()
SELECT id, host, started_at, lease_until FROM rm_node;

-- name: insert-node(id, host, started, until)
INSERT INTO rm_node (id, host, started_at, lease_until, format) VALUES (:id, :host, :started, :until, 2);

-- name: count-older-nodes()
SELECT count(*) FROM rm_node WHERE format < 2;

-- name: renew-node(id, until)
UPDATE rm_node SET lease_until = :until WHERE id = :id;

-- name: delete-node(id, lapsedBefore)
DELETE FROM rm_node WHERE id = :id AND lease_until < :lapsedBefore;

-- name: reports(now)
SELECT id, host, started_at, lease_until, report FROM rm_node LEFT JOIN rm_report ON node_id = id WHERE lease_until >= :now;

-- name: insert-report(node, report)
INSERT INTO rm_report (node_id, report) VALUES (:node, :report);

-- name: update-report(node, report)
UPDATE rm_report SET report = :report WHERE node_id = :node;

-- name: reports-of-dead-nodes()
SELECT node_id FROM rm_report WHERE node_id NOT IN (SELECT id FROM rm_node);

-- name: delete-report(node)
DELETE FROM rm_report WHERE node_id = :node;

-- name: insert-dry-run(id, queue, now, ids)
INSERT INTO rm_dry_run (id, queue_id, counted_at, message_ids) VALUES (:id, :queue, :now, :ids);

-- name: find-dry-run(id)
SELECT queue_id, counted_at, message_ids FROM rm_dry_run WHERE id = :id;

-- name: old-dry-runs(before)
SELECT id FROM rm_dry_run WHERE counted_at < :before;

-- name: delete-dry-run(id)
DELETE FROM rm_dry_run WHERE id = :id;

-- name: find-sent(queue)
SELECT node_id, revision, stream_id, batch_id, confirmed, message_ids FROM rm_transfer_out WHERE queue_id = :queue;

-- name: insert-sent(queue, stream, ids)
INSERT INTO rm_transfer_out (queue_id, revision, node_id, stream_id, batch_id, confirmed, message_ids)
VALUES (:queue, 0, 0, :stream, 0, 0, :ids);

-- name: save-sent(queue, revision, node, stream, batch, confirmed, ids)
UPDATE rm_transfer_out SET revision = revision + 1, node_id = :node, stream_id = :stream, batch_id = :batch,
  confirmed = :confirmed, message_ids = :ids WHERE queue_id = :queue AND revision = :revision;

-- name: find-received(stream)
SELECT reached, batch_id, refusals FROM rm_transfer_in WHERE stream_id = :stream;

-- name: insert-received(stream, reached, batch, refusals, now, from)
INSERT INTO rm_transfer_in (stream_id, reached, batch_id, refusals, changed_at) VALUES (:stream, :reached, :batch, :refusals, :now);

-- name: advance-received(stream, reached, batch, refusals, now, from)
UPDATE rm_transfer_in SET reached = :reached, batch_id = :batch, refusals = :refusals, changed_at = :now
WHERE stream_id = :stream AND reached = :from;

-- name: confirm-received(stream, reached, negativeNow)
-- The mark of a confirmed stream is a negative time, which the next arrival overwrites.
UPDATE rm_transfer_in SET changed_at = :negativeNow WHERE stream_id = :stream AND reached = :reached;

-- name: confirmed-streams(before)
SELECT stream_id FROM rm_transfer_in WHERE changed_at < 0 AND -changed_at < :before;

-- name: delete-received(stream)
DELETE FROM rm_transfer_in WHERE stream_id = :stream AND changed_at < 0;
