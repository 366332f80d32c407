-- The procedure rm_send(queue, body) for MariaDB and MySQL. "rm_" stands for rm.system-name.
-- Run it with the mariadb or mysql client, in the database that has the tables of version 2.
-- It writes the row that a node would, with the message in the plain form that PlainForm.java reads.

DROP PROCEDURE IF EXISTS rm_send;

DELIMITER //
CREATE PROCEDURE rm_send(queue text CHARACTER SET utf8mb4, body longtext CHARACTER SET utf8mb4)
MODIFIES SQL DATA SQL SECURITY INVOKER
BEGIN
  DECLARE sent bigint DEFAULT timestampdiff(MICROSECOND, '1970-01-01', utc_timestamp(6)) DIV 1000;
  DECLARE target bigint DEFAULT CAST(CAST(conv(left(sha2(CONVERT(queue USING utf16), 256), 16), 16, 10) AS UNSIGNED) AS SIGNED);
  DECLARE callers_id bigint unsigned DEFAULT last_insert_id();
  DECLARE eol char(1) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT char(10 USING utf8mb4);
  DECLARE given longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE kind, life, refused text CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE shown text CHARACTER SET utf8mb4 DEFAULT quote(left(queue, 40));
  DECLARE flags, paused_until, most_messages, most_bytes, largest, store_bytes, expiry bigint;
  DECLARE head longblob DEFAULT concat_ws(x'00', 'P', concat('ID:', uuid(), ':', lower(hex(sent))),
    CAST(queue AS BINARY), 4, sent, sent, '', '');
  DECLARE bytes bigint DEFAULT length(head) + length(body);

  -- The lines are sorted, so a value of the queue comes after that of the defaults, and wins.
  SELECT max(replace(concat(eol, settings, eol), concat(eol, 'defaults.'), eol)), max(paused) INTO given, flags
  FROM rm_queue WHERE id = target AND deleted_at IS NULL AND topic_id IS NULL AND owner_node IS NULL;
  SET kind = substring_index(substring_index(given, concat(eol, 'kind='), -1), eol, 1),
    life = substring_index(substring_index(given, concat(eol, 'time-to-live='), -1), eol, 1),
    paused_until = nullif(substring_index(substring_index(given, concat(eol, 'state.paused-until.send='), -1), eol, 1), ''),
    most_messages = nullif(substring_index(substring_index(given, concat(eol, 'max-messages='), -1), eol, 1), ''),
    most_bytes = nullif(replace(substring_index(substring_index(given, concat(eol, 'max-bytes='), -1), eol, 1), 'B', ''), ''),
    -- Nodes store these two limits only where they differ from the defaults.
    largest = coalesce(nullif(replace(substring_index(substring_index(given, concat(eol, 'producer.max-message-size='), -1), eol, 1), 'B', ''), ''), 16777216),
    store_bytes = nullif(replace(substring_index(substring_index(given, concat(eol, 'store.max-bytes='), -1), eol, 1), 'B', ''), '');

  SET refused = CASE
    WHEN body IS NULL THEN 'The body is null. Send an empty text for a message that needs none.'
    WHEN flags IS NULL THEN concat('There is no queue ', shown, '. Declare it or listen to it, and start that application once.')
    WHEN kind = 'shared-send' THEN concat('Queue ', shown, ' leads to another system. Call the procedure of that system.')
    WHEN kind = 'dead-letter' THEN concat('Queue ', shown, ' takes dead letters only. Send to another queue.')
    WHEN flags & 1 AND coalesce(paused_until > sent, TRUE) THEN concat('Sending to queue ', shown, ' is paused. Resume it through the queues endpoint.')
    WHEN bytes > largest
      THEN concat('The message is over the limit of ', largest, ' bytes. Send a reference to the data, or raise rm.producer.max-message-size.')
    WHEN bytes > @@max_allowed_packet THEN 'The message is larger than max_allowed_packet. Send a reference to the data.' END;
  IF refused IS NULL AND (most_messages >= 0 OR most_bytes >= 0) THEN
    SELECT IF(most_messages BETWEEN 0 AND coalesce(sum(messages), 0) OR most_bytes BETWEEN 0 AND coalesce(sum(size), 0) + bytes - 1,
      concat('Queue ', shown, ' is full. Consume faster, or raise the limit.'), NULL) INTO refused
    FROM rm_message FORCE INDEX (by_place) WHERE state IN (-2, 0, 1, 2, 3, 4) AND queue_id = target;
  END IF;
  -- Under a limit of 1 GB or more, InnoDB's estimate spares the count until the store may be full.
  IF refused IS NULL AND store_bytes >= 1 << 30 THEN
    SELECT IF(sum(data_length) + bytes <= store_bytes, NULL, store_bytes) INTO store_bytes
    FROM information_schema.tables WHERE table_schema = database() AND table_name IN ('rm_message', 'rm_message_data');
  END IF;
  IF refused IS NULL AND store_bytes >= 0 THEN
    SELECT IF(coalesce(sum(size), 0) + bytes > store_bytes,
      concat('The store is full (rm.store.max-bytes=', store_bytes, '). Consume faster, or raise the limit.'), NULL) INTO refused
    FROM rm_message FORCE INDEX (by_place) WHERE state < 5;
  END IF;
  IF refused IS NOT NULL THEN
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = refused;
  END IF;

  -- The time to live reads as PT1H2M3.5S. As on a node, the expiry lies 2 ms late.
  SET expiry = sent + 2 + nullif(floor(1000 * (
    3600 * CAST(concat('0', coalesce(regexp_substr(life, '[0-9]+(?=H)'), '')) AS UNSIGNED)
    + 60 * CAST(concat('0', coalesce(regexp_substr(life, '[0-9]+(?=M)'), '')) AS UNSIGNED)
    + CAST(concat('0', coalesce(regexp_substr(life, '[0-9.]+(?=S)'), '')) AS DECIMAL(20, 9)))), 0);

  -- On MariaDB, drawn ids are multiples of 128. Those between are for the messages of bundles.
  /*M! SET STATEMENT auto_increment_increment = 128, auto_increment_offset = 128 FOR */
  INSERT INTO rm_message (state, queue_id, place, jms_priority, size, sent_at, changed_at, transferred, expires_at, data)
  VALUES (0, target, 12, 4, bytes, sent, sent, FALSE, expiry, concat(head, CAST(body AS BINARY)));
  DO last_insert_id(callers_id);
END//
DELIMITER ;
