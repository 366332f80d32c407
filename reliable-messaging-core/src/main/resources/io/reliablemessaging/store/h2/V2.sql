-- Version 2 of the store on H2. "rm_" stands for rm.system-name.
-- DDL is not transactional here, so every statement can be repeated and the version is written last.
-- Each paragraph is a step, and a node that migrates logs its first line.

-- Renaming the priority's column
-- A node of format 1 can neither send nor claim without it. It can still acknowledge the rows that it holds.
ALTER TABLE rm_message ALTER COLUMN IF EXISTS priority RENAME TO jms_priority;

-- Adding the messages' columns
-- acknowledged_by is a host, and is set only where the queue has a retention.
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS turn bigint;
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS message_key bigint;
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS key_check bigint;
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS key_role smallint;
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS tenant_key bigint;
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS fan_out_id bigint;
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS failed_parts integer;
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS first_failed_at bigint;
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS failures varbinary;
ALTER TABLE rm_message ADD COLUMN IF NOT EXISTS acknowledged_by varchar;

-- Creating the table of bodies
-- The shared statements name it. Nothing is written to it on H2.
CREATE TABLE IF NOT EXISTS rm_message_data (
  id   bigint    PRIMARY KEY,
  data varbinary NOT NULL
);

-- Adding the gates' turns
ALTER TABLE rm_gate ADD COLUMN IF NOT EXISTS turn bigint NOT NULL DEFAULT 0;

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
CREATE INDEX IF NOT EXISTS rm_message_line ON rm_message (held_group, queue_id, turn, id);
CREATE INDEX IF NOT EXISTS rm_message_line_back ON rm_message (held_group DESC, queue_id DESC, turn DESC, id DESC);
DROP INDEX IF EXISTS rm_message_group;

-- Indexing keys, correlation ids and fan-outs
-- The column only_correlation stays, unused, since dropping it would copy the table.
CREATE INDEX IF NOT EXISTS rm_message_correlation_key ON rm_message (correlation_key, only_place, id);
DROP INDEX IF EXISTS rm_message_correlation;
CREATE INDEX IF NOT EXISTS rm_message_key ON rm_message (message_key, key_role);
CREATE INDEX IF NOT EXISTS rm_message_fan_out ON rm_message (fan_out_id DESC, id DESC);

-- Creating the tables of failed parts and of paces
-- One counts the parts of a fan-out that ended unacknowledged. The other says when a tenant with a rate
-- limit, or a probe in an outage, may next be claimed.
CREATE TABLE IF NOT EXISTS rm_failed_part (
  fan_out_id bigint  NOT NULL,
  id         bigint  NOT NULL,
  messages   integer NOT NULL,
  PRIMARY KEY (fan_out_id, id)
);
CREATE TABLE IF NOT EXISTS rm_pace (
  queue_id          bigint NOT NULL,
  pace_key          bigint NOT NULL,
  next_claim_micros bigint NOT NULL,
  PRIMARY KEY (queue_id, pace_key)
);

-- Creating the table of dry runs
-- It remembers which messages an operator was told of, so that the action touches no others.
CREATE TABLE IF NOT EXISTS rm_dry_run (
  id          bigint    PRIMARY KEY,
  queue_id    bigint    NOT NULL,
  counted_at  bigint    NOT NULL,
  message_ids varbinary NOT NULL
);

-- Adding the shard's name
ALTER TABLE rm_schema ADD COLUMN IF NOT EXISTS shard varbinary;

-- Writing the version
ALTER TABLE rm_node ADD COLUMN IF NOT EXISTS format integer NOT NULL DEFAULT 1;
UPDATE rm_schema SET version = 2, oldest_compatible = 2;
