-- Version 2 of the store on SQLite. "rm_" stands for rm.system-name.
-- Without OR ROLLBACK, an UPDATE would keep in memory a copy of each page that it changes.
-- Each paragraph is a step, and a node that migrates logs its first line.

-- Renaming the priority's column
ALTER TABLE rm_message RENAME COLUMN priority TO jms_priority;

-- Adding the messages' columns
-- The first is a CRC-32C of each message in the row, four bytes each. It stays NULL in the rows of version 1.
-- acknowledged_by is a host, and is set only where the queue has a retention.
ALTER TABLE rm_message ADD COLUMN checksums blob;
ALTER TABLE rm_message ADD COLUMN turn integer;
ALTER TABLE rm_message ADD COLUMN message_key integer;
ALTER TABLE rm_message ADD COLUMN key_check integer;
ALTER TABLE rm_message ADD COLUMN key_role integer;
ALTER TABLE rm_message ADD COLUMN tenant_key integer;
ALTER TABLE rm_message ADD COLUMN fan_out_id integer;
ALTER TABLE rm_message ADD COLUMN failed_parts integer;
ALTER TABLE rm_message ADD COLUMN first_failed_at integer;
ALTER TABLE rm_message ADD COLUMN failures blob;
ALTER TABLE rm_message ADD COLUMN acknowledged_by text;

-- Adding the gates' turns
ALTER TABLE rm_gate ADD COLUMN turn integer NOT NULL DEFAULT 0;

-- Giving each priority a range of places
-- Fresh messages of the default priority keep theirs, and so do those of priority 3 that were given
-- back. 144115188075855872 is 2^57.
UPDATE OR ROLLBACK rm_message SET place = CASE WHEN place = 0 THEN 12 - 6 * 144115188075855872
  WHEN place = 20 - 2 * jms_priority THEN 12 + (4 - jms_priority) * 144115188075855872
  ELSE 13 + (3 - jms_priority) * 144115188075855872 END
WHERE state = 0 AND (place BETWEEN 0 AND 11 OR place BETWEEN 14 AND 20);

-- Indexing the lines
-- This sorts in memory, so it comes before the parked messages join.
DROP INDEX rm_message_group;
CREATE INDEX rm_message_line ON rm_message (held_group, queue_id, turn, id) WHERE held_group IS NOT NULL;

-- Putting each group's messages in a line
-- Its current message is first, and the parked ones follow in the order of their ids.
UPDATE OR ROLLBACK rm_message SET turn = 1 WHERE held_group IS NOT NULL AND turn IS NULL;
UPDATE OR ROLLBACK rm_message SET held_group = group_key, turn = 2 WHERE state = 3 AND turn IS NULL;

-- Indexing keys, correlation ids and fan-outs
-- Keys and correlation ids are indexed while their message waits, and while it is retained.
CREATE INDEX rm_message_key ON rm_message (message_key, key_role)
  WHERE message_key IS NOT NULL AND (state + 0 < 4 OR acknowledged_by IS NOT NULL);
DROP INDEX rm_message_correlation;
CREATE INDEX rm_message_correlation ON rm_message (correlation_key, state, place)
  WHERE correlation_key IS NOT NULL AND (state + 0 < 4 OR acknowledged_by IS NOT NULL);
CREATE INDEX rm_message_fan_out ON rm_message (fan_out_id, id) WHERE fan_out_id IS NOT NULL AND state + 0 < 5;

-- Creating the tables of failed parts and of paces
-- One counts the parts of a fan-out that ended unacknowledged. The other says when a tenant with a rate
-- limit, or a probe in an outage, may next be claimed.
CREATE TABLE rm_failed_part (
  fan_out_id integer NOT NULL,
  id         integer NOT NULL,
  messages   integer NOT NULL,
  PRIMARY KEY (fan_out_id, id)
);
CREATE TABLE rm_pace (
  queue_id          integer NOT NULL,
  pace_key          integer NOT NULL,
  next_claim_micros integer NOT NULL,
  PRIMARY KEY (queue_id, pace_key)
);

-- Creating the table of dry runs
-- It remembers which messages an operator was told of, so that the action touches no others.
CREATE TABLE rm_dry_run (
  id          integer PRIMARY KEY,
  queue_id    integer NOT NULL,
  counted_at  integer NOT NULL,
  message_ids blob    NOT NULL
);

-- Adding the shard's name
ALTER TABLE rm_schema ADD COLUMN shard blob;

-- Writing the version
ALTER TABLE rm_node ADD COLUMN format integer NOT NULL DEFAULT 1;
UPDATE rm_schema SET version = 2, oldest_compatible = 2;
