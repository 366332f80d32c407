-- Version 1 of the store on MariaDB and MySQL. "rm_" stands for rm.system-name.
-- Times are milliseconds since the epoch on the database's clock.
-- DDL is not transactional here, so every statement can be repeated and the version is written last.

CREATE TABLE IF NOT EXISTS rm_node (
  id          bigint PRIMARY KEY,
  host        text   NOT NULL,
  started_at  bigint NOT NULL,
  lease_until bigint NOT NULL
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS rm_queue (
  id         bigint   PRIMARY KEY,
  name       longtext NOT NULL,
  settings   longtext NOT NULL,
  paused     integer  NOT NULL,
  revision   bigint   NOT NULL,
  owner_node bigint,
  deleted_at bigint,
  topic_id   bigint,
  topic      text,
  selector   longblob,
  no_local   longtext,
  durable    boolean  NOT NULL,
  INDEX by_revision (revision),
  INDEX by_topic (topic_id)
) ENGINE = InnoDB CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS rm_subscription (
  name_key  bigint  PRIMARY KEY,
  queue_id  bigint  NOT NULL UNIQUE,
  is_shared boolean NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS rm_presence (
  held_key bigint NOT NULL,
  node_id  bigint NOT NULL,
  PRIMARY KEY (held_key, node_id)
) ENGINE = InnoDB;

-- What each node tells operators about itself. Nothing else depends on it.
CREATE TABLE IF NOT EXISTS rm_report (
  node_id bigint PRIMARY KEY,
  report  longblob NOT NULL
) ENGINE = InnoDB;

-- For each transfer queue: who forwards it, and which messages have a position but no answer.
CREATE TABLE IF NOT EXISTS rm_transfer_out (
  queue_id    bigint PRIMARY KEY,
  revision    bigint NOT NULL,
  node_id     bigint NOT NULL,
  stream_id   bigint NOT NULL,
  batch_id    bigint NOT NULL,
  confirmed   bigint NOT NULL,
  message_ids longblob NOT NULL
) ENGINE = InnoDB;

-- For each transfer queue of another system: the last position that has arrived.
CREATE TABLE IF NOT EXISTS rm_transfer_in (
  stream_id  bigint PRIMARY KEY,
  reached    bigint NOT NULL,
  batch_id   bigint NOT NULL,
  refusals   longblob NOT NULL,
  changed_at bigint NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS rm_gate (
  queue_id          bigint PRIMARY KEY,
  next_claim_micros bigint NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS rm_dedup (
  dedup_key   bigint PRIMARY KEY,
  dedup_check bigint NOT NULL,
  queue_id    bigint NOT NULL,
  expires_at  bigint NOT NULL,
  INDEX by_expiry (queue_id, expires_at)
) ENGINE = InnoDB;

-- On MariaDB each INSERT draws ids in steps of 128: those just below a bundle's are its messages'.
CREATE TABLE IF NOT EXISTS rm_message (
  id              bigint   NOT NULL AUTO_INCREMENT PRIMARY KEY,
  queue_id        bigint   NOT NULL,
  place           bigint   NOT NULL,
  sent_at         bigint   NOT NULL,
  changed_at      bigint   NOT NULL,
  size            integer  NOT NULL,
  deliveries      integer  NOT NULL DEFAULT 0,
  attempts        integer  NOT NULL DEFAULT 0,
  recoveries      integer  NOT NULL DEFAULT 0,
  state           smallint NOT NULL,
  priority        smallint NOT NULL,
  messages        smallint NOT NULL DEFAULT 1,
  transferred     boolean  NOT NULL,
  expires_at      bigint,
  group_key       bigint,
  held_group      bigint,
  dedup_key       bigint,
  dedup_check     bigint,
  correlation_key bigint,
  origin_queue_id bigint,
  dead_reason     text,
  last_error      longblob,
  data            longblob,
  -- These stand in for partial indexes: each is NULL for the rows that its index leaves out.
  only_expiry      bigint AS (IF(state < 4, expires_at, NULL)) STORED,
  only_dedup_queue bigint AS (IF(dedup_key IS NULL, NULL, queue_id)) STORED,
  only_correlation bigint AS (IF(state = 0, correlation_key, NULL)) STORED,
  only_place       bigint AS (IF(state = 0 AND correlation_key IS NOT NULL, place, NULL)) STORED,
  INDEX by_place (state, queue_id, place, id, messages),
  INDEX by_expiry (only_expiry),
  INDEX by_group (held_group),
  INDEX by_dedup (only_dedup_queue, sent_at),
  INDEX by_correlation (only_correlation, only_place, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS rm_schema (
  id                integer PRIMARY KEY,
  version           integer NOT NULL,
  oldest_compatible integer NOT NULL,
  catalog_revision  bigint  NOT NULL
) ENGINE = InnoDB;
INSERT IGNORE INTO rm_schema VALUES (1, 1, 1, 0);
