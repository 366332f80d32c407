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
-- A new version of a row is cheapest on the page of the old one. More room would slow large rows.
ALTER TABLE rm_message SET (fillfactor = 80);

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
CREATE INDEX rm_message_key ON rm_message (message_key, key_role)
  WHERE message_key IS NOT NULL AND (state + 0 < 4 OR acknowledged_by IS NOT NULL);
DROP INDEX rm_message_correlation;
CREATE INDEX rm_message_correlation ON rm_message (correlation_key, state, place, id)
  WHERE correlation_key IS NOT NULL AND (state + 0 < 4 OR acknowledged_by IS NOT NULL);
CREATE INDEX rm_message_fan_out ON rm_message (fan_out_id, id) WHERE fan_out_id IS NOT NULL AND state + 0 < 5;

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

-- Writing the version
-- The nodes' table is locked last, so that running nodes keep their leases through the steps above.
ALTER TABLE rm_node ADD COLUMN format integer NOT NULL DEFAULT 1;
UPDATE rm_schema SET version = 2, oldest_compatible = 2;
