-- Version 2 of the store on PostgreSQL. "rm_" stands for rm.system-name.
-- Run it in one transaction.

-- A node of format 1 can neither send nor claim without this column. It can still acknowledge what it holds.
ALTER TABLE rm_message RENAME COLUMN priority TO jms_priority;

-- The last five are reserved for a message's key, its tenant, the fan-out that it is part of, and its failures.
ALTER TABLE rm_message
  ADD COLUMN turn bigint,
  ADD COLUMN message_key bigint,
  ADD COLUMN tenant_key bigint,
  ADD COLUMN fan_out_id bigint,
  ADD COLUMN first_failed_at bigint,
  ADD COLUMN failures bytea;

-- A new version of a row is cheapest on the page of the old one.
ALTER TABLE rm_message SET (fillfactor = 50);

-- Data that is too small to be toasted, and too large to copy with each change of state.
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

ALTER TABLE rm_gate ADD COLUMN turn bigint NOT NULL DEFAULT 0;
ALTER TABLE rm_node ADD COLUMN format integer NOT NULL DEFAULT 1;

-- Each priority gets a range of places. Fresh messages of the default priority keep theirs, and so do
-- those of priority 3 that were given back. 144115188075855872 is 2^57.
UPDATE rm_message SET place = CASE WHEN place = 0 THEN 12 - 6 * 144115188075855872
  WHEN place = 20 - 2 * jms_priority THEN 12 + (4 - jms_priority) * 144115188075855872
  ELSE 13 + (3 - jms_priority) * 144115188075855872 END
WHERE state = 0 AND (place BETWEEN 0 AND 11 OR place BETWEEN 14 AND 20);

-- A group's current message is first in its line, and the parked ones follow in the order of their ids.
UPDATE rm_message SET turn = 1 WHERE held_group IS NOT NULL AND turn IS NULL;
UPDATE rm_message SET held_group = group_key, turn = 2 WHERE state = 3 AND turn IS NULL;
DROP INDEX rm_message_group;
CREATE INDEX rm_message_line ON rm_message (held_group, queue_id, turn, id) WHERE held_group IS NOT NULL;

UPDATE rm_schema SET version = 2, oldest_compatible = 2;
