-- H2's statements, beside those in ../jdbc/statements.sql. The columns only_... stand in for partial indexes.

-- name: expired(now, limit)
SELECT id, NULL, state, queue_id, place, size, messages FROM rm_message
WHERE only_expiry BETWEEN 0 AND :now ORDER BY only_expiry LIMIT :limit;

-- name: insert-returning(state, queue, place, priority, size, now, transferred, expires, group, dedup, check, correlation, key, keyCheck, role, tenant, fanOut, messages, data)
SELECT id FROM FINAL TABLE (
  INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred,
    expires_at, group_key, dedup_key, dedup_check, correlation_key, message_key, key_check, key_role, tenant_key, fan_out_id, messages, data)
  VALUES (:state, :queue, :place, :priority, :size, :now, :now, :transferred,
    :expires, :group, :dedup, :check, :correlation, :key, :keyCheck, :role, :tenant, :fanOut, :messages, :data));

-- name: groups(keys, turns, queue)
SELECT ends.k, head.id, head.turn, head.state, ends.last_id FROM (SELECT k,
    (SELECT id FROM rm_message WHERE held_group = k AND queue_id = :queue
      ORDER BY held_group, queue_id, turn, id LIMIT 1) AS first_id,
    (SELECT id FROM rm_message WHERE held_group = k AND queue_id = :queue
      ORDER BY held_group DESC, queue_id DESC, turn DESC, id DESC LIMIT 1) AS last_id
  FROM TABLE(k bigint = (:keys))) ends JOIN rm_message head ON head.id = ends.first_id;

-- name: waiting-copies(keys, queue, sentBy)
SELECT dedup_key, dedup_check, id, sent_at FROM rm_message
WHERE only_dedup_queue = :queue AND sent_at <= :sentBy AND dedup_key IN (:keys);

-- name: oldest-possible-duplicate(queue)
SELECT sent_at FROM rm_message WHERE only_dedup_queue = :queue ORDER BY only_dedup_queue, sent_at LIMIT 1;

-- name: now()
SELECT CAST(FLOOR(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP(9)) * 1000) AS BIGINT);

-- name: sync()
CHECKPOINT SYNC;

-- name: identity()
SELECT DATABASE_PATH() WHERE DATABASE_PATH() IS NOT NULL;

-- name: next-id(table)
SELECT IDENTITY_BASE FROM INFORMATION_SCHEMA.COLUMNS
WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND LOWER(TABLE_NAME) = :table AND IS_IDENTITY = 'YES';

-- name: slow-inserts(table)
SELECT SESSION_ID FROM INFORMATION_SCHEMA.SESSIONS WHERE EXECUTING_STATEMENT_START < DATEADD(SECOND, -1, CURRENT_TIMESTAMP)
  AND LOCATE('INSERT INTO ' || :table, EXECUTING_STATEMENT) > 0;

-- name: undo-settings(channel)
SELECT 'SET LOCK_TIMEOUT ' || LOCK_TIMEOUT() UNION ALL
SELECT 'SET QUERY_TIMEOUT ' || SETTING_VALUE FROM INFORMATION_SCHEMA.SETTINGS WHERE SETTING_NAME = 'QUERY_TIMEOUT';
