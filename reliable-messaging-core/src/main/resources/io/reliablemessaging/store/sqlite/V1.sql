-- Version 1 of the store on SQLite. "rm_" stands for rm.system-name.
-- Times are milliseconds since the epoch on the database's clock.

CREATE TABLE rm_node (
  id          integer PRIMARY KEY,
  host        text   NOT NULL,
  started_at  integer NOT NULL,
  lease_until integer NOT NULL
);

-- What each node tells operators about itself. Nothing else depends on it.
CREATE TABLE rm_report (
  node_id integer PRIMARY KEY,
  report  blob    NOT NULL
);

CREATE TABLE rm_queue (
  id         integer PRIMARY KEY,
  name       text    NOT NULL,
  settings   text    NOT NULL,
  paused     integer NOT NULL,
  revision   integer NOT NULL,
  owner_node integer,
  deleted_at integer,
  topic_id   integer,
  topic      text,
  selector   blob,
  no_local   text,
  durable    boolean NOT NULL
);
CREATE INDEX rm_queue_revision ON rm_queue (revision);
CREATE INDEX rm_queue_topic ON rm_queue (topic_id);

CREATE TABLE rm_subscription (
  name_key  integer PRIMARY KEY,
  queue_id  integer NOT NULL UNIQUE,
  is_shared boolean NOT NULL
);

CREATE TABLE rm_presence (
  held_key integer NOT NULL,
  node_id  integer NOT NULL,
  PRIMARY KEY (held_key, node_id)
);

-- For each transfer queue: who forwards it, and which messages have a position but no answer.
CREATE TABLE rm_transfer_out (
  queue_id    integer PRIMARY KEY,
  revision    integer NOT NULL,
  node_id     integer NOT NULL,
  stream_id   integer NOT NULL,
  batch_id    integer NOT NULL,
  confirmed   integer NOT NULL,
  message_ids blob NOT NULL
);

-- For each transfer queue of another system: the last position that has arrived.
CREATE TABLE rm_transfer_in (
  stream_id  integer PRIMARY KEY,
  reached    integer NOT NULL,
  batch_id   integer NOT NULL,
  refusals   blob NOT NULL,
  changed_at integer NOT NULL
);

CREATE TABLE rm_gate (
  queue_id          integer PRIMARY KEY,
  next_claim_micros integer NOT NULL
);

CREATE TABLE rm_dedup (
  dedup_key   integer PRIMARY KEY,
  dedup_check integer NOT NULL,
  queue_id    integer NOT NULL,
  expires_at  integer NOT NULL
);
CREATE INDEX rm_dedup_expiry ON rm_dedup (queue_id, expires_at);

CREATE TABLE rm_message (
  id              integer  PRIMARY KEY,
  queue_id        integer  NOT NULL,
  place           integer  NOT NULL,
  sent_at         integer  NOT NULL,
  changed_at      integer  NOT NULL,
  size            integer  NOT NULL,
  deliveries      integer  NOT NULL DEFAULT 0,
  attempts        integer  NOT NULL DEFAULT 0,
  recoveries      integer  NOT NULL DEFAULT 0,
  state           smallint NOT NULL,
  priority        smallint NOT NULL,
  messages        smallint NOT NULL DEFAULT 1,
  transferred     boolean  NOT NULL,
  expires_at      integer,
  group_key       integer,
  held_group      integer,
  dedup_key       integer,
  dedup_check     integer,
  correlation_key integer,
  origin_queue_id integer,
  dead_reason     text,
  last_error      blob
);
CREATE INDEX rm_message_place ON rm_message (state, queue_id, place, id, messages);
CREATE INDEX rm_message_expiry ON rm_message (expires_at) WHERE expires_at IS NOT NULL AND state < 4;
CREATE INDEX rm_message_group ON rm_message (held_group) WHERE held_group IS NOT NULL;
CREATE INDEX rm_message_dedup ON rm_message (queue_id, sent_at) WHERE dedup_key IS NOT NULL;
CREATE INDEX rm_message_correlation ON rm_message (correlation_key, place)
  WHERE correlation_key IS NOT NULL AND state = 0;

-- Apart from its message, because SQLite rewrites a whole row to change one column.
CREATE TABLE rm_message_data (
  id   integer PRIMARY KEY REFERENCES rm_message ON DELETE CASCADE,
  data blob    NOT NULL
);

CREATE TABLE rm_schema (
  id                integer PRIMARY KEY,
  version           integer NOT NULL,
  oldest_compatible integer NOT NULL,
  catalog_revision  integer NOT NULL
);
INSERT INTO rm_schema VALUES (1, 1, 1, 0);
