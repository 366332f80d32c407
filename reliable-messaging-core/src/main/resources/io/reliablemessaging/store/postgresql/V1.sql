-- Version 1 of the store on PostgreSQL. "rm_" stands for rm.system-name.
-- Times are milliseconds since the epoch on the database's clock.

CREATE TABLE rm_node (
  id          bigint PRIMARY KEY,
  host        text   NOT NULL,
  started_at  bigint NOT NULL,
  lease_until bigint NOT NULL
);

-- What each node tells operators about itself. Nothing else depends on it.
CREATE TABLE rm_report (
  node_id bigint PRIMARY KEY,
  report  bytea  NOT NULL
);

CREATE TABLE rm_queue (
  id         bigint  PRIMARY KEY,
  name       text    NOT NULL,
  settings   text    NOT NULL,
  paused     integer NOT NULL,
  revision   bigint  NOT NULL,
  owner_node bigint,
  deleted_at bigint,
  topic_id   bigint,
  topic      text,
  selector   bytea,
  no_local   text,
  durable    boolean NOT NULL
);
CREATE INDEX rm_queue_revision ON rm_queue (revision);
CREATE INDEX rm_queue_topic ON rm_queue (topic_id);

CREATE TABLE rm_subscription (
  name_key  bigint  PRIMARY KEY,
  queue_id  bigint  NOT NULL UNIQUE,
  is_shared boolean NOT NULL
);

CREATE TABLE rm_presence (
  held_key bigint NOT NULL,
  node_id  bigint NOT NULL,
  PRIMARY KEY (held_key, node_id)
);

-- For each transfer queue: who forwards it, and which messages have a position but no answer.
CREATE TABLE rm_transfer_out (
  queue_id    bigint PRIMARY KEY,
  revision    bigint NOT NULL,
  node_id     bigint NOT NULL,
  stream_id   bigint NOT NULL,
  batch_id    bigint NOT NULL,
  confirmed   bigint NOT NULL,
  message_ids bytea NOT NULL
);

-- For each transfer queue of another system: the last position that has arrived.
CREATE TABLE rm_transfer_in (
  stream_id  bigint PRIMARY KEY,
  reached    bigint NOT NULL,
  batch_id   bigint NOT NULL,
  refusals   bytea NOT NULL,
  changed_at bigint NOT NULL
);

CREATE TABLE rm_gate (
  queue_id          bigint PRIMARY KEY,
  next_claim_micros bigint NOT NULL
);

CREATE TABLE rm_dedup (
  dedup_key   bigint PRIMARY KEY,
  dedup_check bigint NOT NULL,
  queue_id    bigint NOT NULL,
  expires_at  bigint NOT NULL
);
CREATE INDEX rm_dedup_expiry ON rm_dedup (queue_id, expires_at);

-- Ids must rise in the order they are drawn, so the sequence caches none.
-- The ids just below a bundle's are those of its messages.
CREATE SEQUENCE rm_message_id START 128 INCREMENT 128 CACHE 1;

CREATE TABLE rm_message (
  -- A transaction gets its own id before it draws one: claims rely on that to notice late commits.
  id              bigint   NOT NULL
    DEFAULT CASE WHEN pg_current_xact_id() IS NOT NULL THEN nextval('rm_message_id') END,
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
  last_error      bytea,
  data            bytea,
  PRIMARY KEY (state, queue_id, place, id) INCLUDE (messages)
) WITH (
  autovacuum_vacuum_scale_factor = 0.02,
  autovacuum_vacuum_threshold = 10000,
  -- The server's default lets vacuum clean about 35 MB a second, which a busy queue outruns.
  autovacuum_vacuum_cost_limit = 2000,
  -- Truncation takes a lock that senders would wait for.
  vacuum_truncate = false,
  -- Bundles and large messages lie in the TOAST table.
  toast.autovacuum_vacuum_scale_factor = 0.02,
  toast.autovacuum_vacuum_threshold = 10000,
  toast.autovacuum_vacuum_cost_limit = 2000,
  toast.vacuum_truncate = false
);
ALTER SEQUENCE rm_message_id OWNED BY rm_message.id;
-- Compressing a body would cost more than writing it.
ALTER TABLE rm_message ALTER COLUMN data SET STORAGE EXTERNAL;
CREATE INDEX rm_message_expiry ON rm_message (expires_at) WHERE expires_at IS NOT NULL AND state < 4;
CREATE INDEX rm_message_group ON rm_message (held_group) WHERE held_group IS NOT NULL;
CREATE INDEX rm_message_dedup ON rm_message (queue_id, sent_at) WHERE dedup_key IS NOT NULL;
CREATE INDEX rm_message_correlation ON rm_message (correlation_key, place, id)
  WHERE correlation_key IS NOT NULL AND state = 0;

CREATE TABLE rm_schema (
  id                integer PRIMARY KEY,
  version           integer NOT NULL,
  oldest_compatible integer NOT NULL,
  catalog_revision  bigint  NOT NULL
);
INSERT INTO rm_schema VALUES (1, 1, 1, 0);
