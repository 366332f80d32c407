-- Version 2 of the store on MariaDB and MySQL. "rm_" stands for rm.system-name.
-- DDL is not transactional here, so every statement can be repeated and the version is written last.
-- MySQL has no IF NOT EXISTS for a column or an index, so those steps look first.
-- Each paragraph is a step, and a node that migrates logs its first line.

-- Creating the table of bodies
-- With a binary log, which holds a whole row twice for each change, all but small data goes here.
CREATE TABLE IF NOT EXISTS rm_message_data (
  id   bigint   PRIMARY KEY,
  data longblob NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Renaming the priority's column
-- A node of format 1 can neither send nor claim without it. It can still acknowledge the rows that it holds.
SET @step = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = database() AND table_name = 'rm_message' AND column_name = 'jms_priority'), '
  ALTER TABLE rm_message RENAME COLUMN priority TO jms_priority', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;

-- Adding the messages' columns
-- acknowledged_by is a host, and is set only where the queue has a retention.
SET @step = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = database() AND table_name = 'rm_message' AND column_name = 'turn'), '
  ALTER TABLE rm_message
  ADD COLUMN turn bigint,
  ADD COLUMN message_key bigint,
  ADD COLUMN key_check bigint,
  ADD COLUMN key_role smallint,
  ADD COLUMN tenant_key bigint,
  ADD COLUMN fan_out_id bigint,
  ADD COLUMN failed_parts integer,
  ADD COLUMN first_failed_at bigint,
  ADD COLUMN failures longblob,
  ADD COLUMN acknowledged_by text', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;

-- Adding the gates' turns
SET @step = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = database() AND table_name = 'rm_gate' AND column_name = 'turn'), '
  ALTER TABLE rm_gate ADD COLUMN turn bigint NOT NULL DEFAULT 0', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;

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

-- Indexing the lines, keys, correlation ids and fan-outs
-- The column only_correlation stays, unused, since dropping it would copy the table.
SET @step = IF(NOT EXISTS (SELECT 1 FROM information_schema.statistics
  WHERE table_schema = database() AND table_name = 'rm_message' AND index_name = 'by_line'), '
  ALTER TABLE rm_message ADD INDEX by_line (held_group, queue_id, turn, id), DROP INDEX by_group,
  ADD INDEX by_key (message_key, key_role), ADD INDEX by_fan_out (fan_out_id, id),
  ADD INDEX by_correlation_key (correlation_key, only_place, id), DROP INDEX by_correlation', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;

-- Creating the tables of failed parts and of paces
-- One counts the parts of a fan-out that ended unacknowledged. The other says when a tenant with a rate
-- limit, or a probe in an outage, may next be claimed.
CREATE TABLE IF NOT EXISTS rm_failed_part (
  fan_out_id bigint  NOT NULL,
  id         bigint  NOT NULL,
  messages   integer NOT NULL,
  PRIMARY KEY (fan_out_id, id)
) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS rm_pace (
  queue_id          bigint NOT NULL,
  pace_key          bigint NOT NULL,
  next_claim_micros bigint NOT NULL,
  PRIMARY KEY (queue_id, pace_key)
) ENGINE = InnoDB;

-- Creating the table of dry runs
-- It remembers which messages an operator was told of, so that the action touches no others.
CREATE TABLE IF NOT EXISTS rm_dry_run (
  id          bigint   PRIMARY KEY,
  queue_id    bigint   NOT NULL,
  counted_at  bigint   NOT NULL,
  message_ids longblob NOT NULL
) ENGINE = InnoDB;

-- Adding the shard's name
SET @step = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = database() AND table_name = 'rm_schema' AND column_name = 'shard'), '
  ALTER TABLE rm_schema ADD COLUMN shard blob', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;
DEALLOCATE PREPARE step;

-- Writing the version
SET @step = IF(NOT EXISTS (SELECT 1 FROM information_schema.columns
  WHERE table_schema = database() AND table_name = 'rm_node' AND column_name = 'format'), '
  ALTER TABLE rm_node ADD COLUMN format integer NOT NULL DEFAULT 1', 'DO 0');
PREPARE step FROM @step;
EXECUTE step;
DEALLOCATE PREPARE step;
UPDATE rm_schema SET version = 2, oldest_compatible = 2;
