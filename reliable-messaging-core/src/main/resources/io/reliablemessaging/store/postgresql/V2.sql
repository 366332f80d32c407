-- Version 2 of the store on PostgreSQL. "rm_" stands for rm.system-name.
-- Run it in one transaction.
-- Each paragraph is a step, and a node that migrates logs its first line.

-- Adding the gates' turns
-- A claim locks its gate before its messages, and so does this script.
ALTER TABLE rm_gate ADD COLUMN turn bigint NOT NULL DEFAULT 0;

-- Renaming the priority's column
-- A node of format 1 can neither send nor claim without it. It can still acknowledge the rows that it holds.
ALTER TABLE rm_message RENAME COLUMN priority TO jms_priority;

-- Adding the messages' columns
-- acknowledged_by is a host, and is set only where the queue has a retention.
ALTER TABLE rm_message
  ADD COLUMN turn bigint,
  ADD COLUMN message_key bigint,
  ADD COLUMN key_check bigint,
  ADD COLUMN key_role smallint,
  ADD COLUMN tenant_key bigint,
  ADD COLUMN fan_out_id bigint,
  ADD COLUMN failed_parts integer,
  ADD COLUMN first_failed_at bigint,
  ADD COLUMN failures bytea,
  ADD COLUMN acknowledged_by text;
-- A new version of a row is cheapest on the page of the old one. Room for more than a few would slow sends.
ALTER TABLE rm_message SET (fillfactor = 95);

-- Creating the table of bodies
-- It has data that is too small to be toasted, and too large to copy with each change of state.
-- Grant on it what is granted on the table of messages.
CREATE TABLE rm_message_data (
  id   bigint PRIMARY KEY,
  data bytea  NOT NULL
) WITH (
  autovacuum_vacuum_scale_factor = 0.02,
  autovacuum_vacuum_threshold = 10000,
  autovacuum_vacuum_cost_limit = 2000,
  vacuum_truncate = false
);
ALTER TABLE rm_message_data ALTER COLUMN data SET STORAGE PLAIN;

-- Giving each priority a range of places
-- Fresh messages of the default priority keep theirs, and so do those of priority 3 that were given
-- back. 144115188075855872 is 2^57.
UPDATE rm_message SET place = CASE WHEN place = 0 THEN 12 - 6 * 144115188075855872
  WHEN place = 20 - 2 * jms_priority THEN 12 + (4 - jms_priority) * 144115188075855872
  ELSE 13 + (3 - jms_priority) * 144115188075855872 END
WHERE state = 0 AND (place BETWEEN 0 AND 11 OR place BETWEEN 14 AND 20);

-- Putting each group's messages in a line
-- Its current message is first, and the parked ones follow in the order of their ids.
UPDATE rm_message SET turn = 1 WHERE held_group IS NOT NULL AND turn IS NULL;
UPDATE rm_message SET held_group = group_key, turn = 2 WHERE state = 3 AND turn IS NULL;

-- Indexing the lines
DROP INDEX rm_message_group;
CREATE INDEX rm_message_line ON rm_message (held_group, queue_id, turn, id) WHERE held_group IS NOT NULL;

-- Indexing keys, correlation ids and fan-outs
-- Keys and correlation ids are indexed while their message waits, and while it is retained.
-- Each statement that writes a row compiles these conditions anew, so they are short.
CREATE INDEX rm_message_key ON rm_message (message_key, key_role)
  WHERE message_key IS NOT NULL AND (state < 4 OR acknowledged_by IS NOT NULL);
DROP INDEX rm_message_correlation;
CREATE INDEX rm_message_correlation ON rm_message (correlation_key, state, place, id)
  WHERE correlation_key IS NOT NULL AND (state < 4 OR acknowledged_by IS NOT NULL);
CREATE INDEX rm_message_fan_out ON rm_message (fan_out_id, id) WHERE fan_out_id IS NOT NULL;

-- Creating the tables of failed parts and of paces
-- One counts the parts of a fan-out that ended unacknowledged. The other says when a tenant with a rate
-- limit, or a probe in an outage, may next be claimed.
CREATE TABLE rm_failed_part (
  fan_out_id bigint  NOT NULL,
  id         bigint  NOT NULL,
  messages   integer NOT NULL,
  PRIMARY KEY (fan_out_id, id)
);
CREATE TABLE rm_pace (
  queue_id          bigint NOT NULL,
  pace_key          bigint NOT NULL,
  next_claim_micros bigint NOT NULL,
  PRIMARY KEY (queue_id, pace_key)
);

-- Creating the table of dry runs
-- It remembers which messages an operator was told of, so that the action touches no others.
CREATE TABLE rm_dry_run (
  id          bigint PRIMARY KEY,
  queue_id    bigint NOT NULL,
  counted_at  bigint NOT NULL,
  message_ids bytea  NOT NULL
);

-- Adding the shard's name
ALTER TABLE rm_schema ADD COLUMN shard bytea;

-- Creating the function that makes keys
-- It gives the first or second 64 bits of the SHA-256 of a text in UTF-16BE, which the server cannot convert to.
-- A function's body is in single quotes, and its texts in dollars, since not every tool that splits a script knows the reverse.
CREATE OR REPLACE FUNCTION rm_key(value text, part integer DEFAULT 1) RETURNS bigint
LANGUAGE sql STABLE STRICT AS '
  SELECT ($$x$$ || substr(encode(sha256(decode(string_agg(
    CASE WHEN point < 65536 THEN lpad(to_hex(point), 4, $$0$$)
      ELSE to_hex(55232 + (point >> 10)) || to_hex(56320 + (point & 1023)) END,
    NULL ORDER BY i), $$hex$$)), $$hex$$), 16 * part - 15, 16))::bit(64)::bigint
  FROM convert_to(value, $$UTF8$$) utf8, generate_series(0, length(utf8) - 1) i, get_byte(utf8, i) head,
    LATERAL (SELECT CASE WHEN head < 128 THEN head
      WHEN head < 224 THEN head % 32 * 64 + get_byte(utf8, i + 1) % 64
      WHEN head < 240 THEN (head % 16 * 64 + get_byte(utf8, i + 1) % 64) * 64 + get_byte(utf8, i + 2) % 64
      ELSE ((head % 8 * 64 + get_byte(utf8, i + 1) % 64) * 64 + get_byte(utf8, i + 2) % 64) * 64 + get_byte(utf8, i + 3) % 64
    END) decoded (point)
  WHERE head NOT BETWEEN 128 AND 191
  ';

-- Creating the function that sends
-- It writes the row that a node would, with the message in the plain form that PlainForm.java reads.
CREATE OR REPLACE FUNCTION rm_send(queue text, body text, key text DEFAULT NULL, delay interval DEFAULT NULL,
  message_group text DEFAULT NULL, tenant text DEFAULT NULL, deduplication_id text DEFAULT NULL,
  priority integer DEFAULT 4, properties jsonb DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SET enable_seqscan = off AS '
  DECLARE
    moment timestamptz := clock_timestamp();
    sent bigint := floor(extract(epoch FROM moment) * 1000);
    wait numeric := greatest(0, ceil((extract(epoch FROM moment + delay) - extract(epoch FROM moment))::numeric * 1000));
    -- As on a node, a time lies 2 ms late, so that rounding makes nothing early.
    due bigint;
    target record;
    stored jsonb;
    kind text;
    refused text;
    message_id text;
    message bytea;
    life bigint;
    most_messages bigint;
    most_bytes bigint;
    largest bigint;
    store_bytes bigint;
    share bigint;
  BEGIN
    key := nullif(key, $$$$);
    message_group := nullif(message_group, $$$$);
    tenant := nullif(tenant, $$$$);
    deduplication_id := nullif(deduplication_id, $$$$);
    priority := coalesce(priority, 4);
    properties := coalesce(nullif(properties, $$null$$), jsonb_build_object());
    refused := CASE
      WHEN body IS NULL THEN $$The body is null. Send an empty text for a message that needs none.$$
      WHEN priority NOT BETWEEN 0 AND 9 THEN format($$The priority is %s. Use 0 to 9.$$, priority)
      WHEN length(key) > 200 THEN format($$The key has %s characters. Use at most 200, or a hash of it.$$, length(key))
      WHEN wait > 315360000000000 THEN $$The delay is too long. Stay within 10,000 years.$$
      WHEN jsonb_typeof(properties) <> $$object$$ THEN $$The properties are no JSON object. Give names and their values.$$
      ELSE (SELECT min(CASE
        WHEN name ~ $$^(?![A-Za-z_])|[^A-Za-z0-9_.-]$$ OR name ~* $$^(?:null|true|false|not|and|or|between|like|in|is|escape)(?!.)$$
          THEN format($$%L cannot name a property. Use ASCII letters, digits, _, - and dots, start with a letter, and avoid the words of selectors.$$, name)
        WHEN name ~ $$^(JMS|_?AMQ_SCHED)$$ AND name NOT IN ($$JMS_RM_PayloadType$$, $$JMS_RM_EventType$$)
          THEN format($$The property %L is reserved. Use the named arguments, such as key, delay and message_group.$$, name)
        WHEN jsonb_typeof(value) IN ($$object$$, $$array$$)
          THEN format($$The property %L is an %s. Use a text, a number or a boolean.$$, name, jsonb_typeof(value)) END)
        FROM jsonb_each(properties) given (name, value)) END;
    IF refused IS NOT NULL THEN
      RAISE invalid_parameter_value USING MESSAGE = refused;
    END IF;
    SELECT q.id, q.settings, q.paused INTO target FROM rm_queue q
    WHERE q.id = (SELECT rm_key(queue)) AND q.deleted_at IS NULL AND q.topic_id IS NULL AND q.owner_node IS NULL;
    IF NOT FOUND THEN
      RAISE invalid_parameter_value USING MESSAGE = format(
        $$There is no queue %L. Declare it under rm.queues or listen to it, and start that application once.$$, queue);
    END IF;
    -- The lines are sorted, so a value of the queue comes after that of the defaults, and wins.
    SELECT jsonb_object_agg(regexp_replace(split_part(line, $$=$$, 1), $$^defaults[.]$$, $$$$), split_part(line, $$=$$, 2) ORDER BY i)
    INTO stored FROM string_to_table(target.settings, chr(10)) WITH ORDINALITY lines (line, i);
    kind := coalesce(stored ->> $$kind$$, $$local$$);
    IF kind = $$shared-send$$ THEN
      RAISE invalid_parameter_value USING MESSAGE = format($$Queue %L leads to another system. Call %I with its queue.$$,
        queue, lower(stored ->> $$target.system$$) || $$_send$$);
    ELSIF kind = $$dead-letter$$ THEN
      RAISE invalid_parameter_value USING MESSAGE = format($$Queue %L takes dead letters only. Send to another queue.$$, queue);
    ELSIF target.paused & 1 = 1 AND coalesce((stored ->> $$state.paused-until.send$$)::bigint > sent, true) THEN
      RAISE object_not_in_prerequisite_state USING MESSAGE = format(
        $$Sending to queue %L is paused. Resume it through the queues endpoint.$$, queue);
    END IF;
    due := CASE WHEN wait > 0 THEN sent + wait + 2 END;
    message_id := concat($$ID:$$, gen_random_uuid(), $$:$$, to_hex(sent), $$-$$ || to_hex(nullif(wait, 0)::bigint));
    properties := jsonb_strip_nulls(properties || jsonb_build_object($$JMS_RM_Key$$, key, $$JMSXGroupID$$, message_group,
      $$JMS_RM_Tenant$$, tenant, $$JMS_RM_DeduplicationId$$, deduplication_id));
    SELECT string_agg(convert_to(field, $$UTF8$$), decode($$00$$, $$hex$$) ORDER BY i) INTO message
    FROM unnest(ARRAY[$$P$$, message_id, queue, priority::text, sent::text, (sent + wait)::bigint::text]
      || ARRAY(SELECT unnest(ARRAY[name, left(jsonb_typeof(value), 1) || (properties ->> name)]) FROM jsonb_each(properties) given (name, value))
      || ARRAY[$$$$, body]) WITH ORDINALITY fields (field, i);
    -- Nodes store these two limits only where they differ from the defaults.
    largest := coalesce(rtrim(stored ->> $$producer.max-message-size$$, $$B$$)::bigint, 16777216);
    store_bytes := coalesce(rtrim(stored ->> $$store.max-bytes$$, $$B$$)::bigint, 107374182400);
    IF length(message) > largest THEN
      RAISE program_limit_exceeded USING MESSAGE = format(
        $$A message of %s bytes for %L is over the limit of %s bytes. Send a reference to the data, or raise rm.producer.max-message-size.$$,
        length(message), queue, largest);
    END IF;
    -- The files are never smaller than the messages in them, and their size is cheap to read.
    IF store_bytes BETWEEN 0 AND pg_table_size($$rm_message$$) + pg_table_size($$rm_message_data$$) + length(message) - 1 THEN
      IF (SELECT coalesce(sum(m.size), 0) FROM rm_message m WHERE m.state < 5) + length(message) > store_bytes THEN
        RAISE configuration_limit_exceeded USING MESSAGE = format(
          $$The store is full (rm.store.max-bytes=%s). Consume faster, or raise the limit.$$, store_bytes);
      END IF;
    END IF;
    most_messages := stored ->> $$max-messages$$;
    most_bytes := rtrim(stored ->> $$max-bytes$$, $$B$$);
    IF most_messages >= 0 OR most_bytes >= 0 THEN
      IF (SELECT most_messages BETWEEN 0 AND coalesce(sum(m.messages), 0)
          OR most_bytes BETWEEN 0 AND coalesce(sum(m.size), 0) + length(message) - 1
          FROM rm_message m WHERE m.state IN (-2, 0, 1, 2, 3, 4) AND m.queue_id = target.id) THEN
        RAISE configuration_limit_exceeded USING MESSAGE = format(
          $$Queue %L is full (%s). Consume faster, or raise the limit.$$,
          queue, concat_ws($$, $$, $$max-messages=$$ || most_messages, $$max-bytes=$$ || most_bytes));
      END IF;
    END IF;
    life := nullif(floor(extract(epoch FROM (stored ->> $$time-to-live$$)::interval) * 1000), 0);
    -- Serial and forwarded queues keep the one order of all their messages.
    IF tenant IS NOT NULL AND kind NOT IN ($$transfer$$, $$relay$$) AND stored ->> $$retrieval$$ IS DISTINCT FROM $$serial$$ THEN
      share := greatest(1, (rm_key(tenant) >> 11) & ((1::bigint << 53) - 1));
    END IF;
    INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred, expires_at,
      group_key, dedup_key, dedup_check, message_key, key_check, key_role, tenant_key, data)
    VALUES (CASE WHEN due IS NULL THEN 0 ELSE 1 END, target.id,
      coalesce(due, 12 + (4 - priority) * (1::bigint << 57) + coalesce(4 * share + 2 - (1::bigint << 56), 0)),
      priority, length(message), sent, sent, false, sent + wait + life + 2, rm_key(message_group),
      rm_key(target.id || $$:$$ || deduplication_id), rm_key(target.id || $$:$$ || deduplication_id, 2),
      rm_key(target.id || $$:$$ || key), rm_key(target.id || $$:$$ || key, 2), CASE WHEN key IS NOT NULL THEN 1 END,
      share, message);
    RETURN message_id;
  END
  ';
-- It finds its tables whatever the search path of its caller is.
DO 'BEGIN EXECUTE format($$ALTER FUNCTION rm_send SET search_path = %I, pg_temp$$, current_schema()); END';

-- Writing the version
-- The nodes' table is locked last, so that running nodes keep their leases through the steps above.
ALTER TABLE rm_node ADD COLUMN format integer NOT NULL DEFAULT 1;
UPDATE rm_schema SET version = 2, oldest_compatible = 2;
