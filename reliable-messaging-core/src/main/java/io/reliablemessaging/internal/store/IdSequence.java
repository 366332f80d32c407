package io.reliablemessaging.internal.store;

import io.reliablemessaging.ConfigurationException;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Keeps new message ids above the stored ones, since ids are the order of delivery. Logical
 * replication and data-only dumps copy the rows but not the sequence. MariaDB and MySQL move their
 * counter past every id that is inserted.
 */
final class IdSequence {

  private static final Log log = LogFactory.getLog(IdSequence.class);

  /** The sequence's increment on PostgreSQL. */
  private static final int STEP = 128;

  /** How many ids one statement draws, and how many are worth drawing at all. */
  private static final long DRAW = 200_000;

  private static final long MOST_DRAWS = 500 * DRAW;

  private static final long UNKNOWN = Long.MAX_VALUE;

  private final AtomicLong epoch = new AtomicLong();
  private volatile long lastSeen = UNKNOWN;

  /** Changes whenever ids may have been given out again. */
  long epoch() {
    return epoch.get();
  }

  void beginEpoch() {
    epoch.incrementAndGet();
  }

  /** Reads the stored ids only the first time, and when the sequence has gone back since. */
  void keepAhead(Database database) {
    boolean due =
        lastSeen == UNKNOWN
            || (database.templates().dialect() instanceof PostgresDialect
                && database.read(this::wentBack));
    try {
      if (due && !database.isExclusive()) {
        database.readPatiently(this::advance);
      }
    } catch (StoreException e) {
      if (!e.isTimeout()) {
        throw e;
      }
      // A huge backlog must not keep away the nodes that would consume it.
      lastSeen = 0;
      log.warn("The stored ids could not be compared with their sequence in time: " + e);
    }
  }

  /** Like {@link #keepAhead}, once that has run at start-up. */
  int recheck(Sql sql) throws SQLException {
    return lastSeen != UNKNOWN && sql.dialect() instanceof PostgresDialect && wentBack(sql)
        ? advance(sql)
        : 0;
  }

  private boolean wentBack(Sql sql) throws SQLException {
    long before = lastSeen;
    long drawn = position(sql);
    if (drawn >= before) {
      lastSeen = drawn;
    }
    return drawn < before;
  }

  private static long position(Sql sql) throws SQLException {
    return sql.number(
        "SELECT pg_sequence_last_value(?::regclass)", 0, sql.templates().expand("rm_message_id"));
  }

  private int advance(Sql sql) throws SQLException {
    if (sql.dialect() instanceof PostgresDialect) {
      advanceOnPostgres(sql, sql.templates().expand("rm_message_id"));
      lastSeen = position(sql);
      beginEpoch();
      return 0;
    }
    if (sql.dialect() instanceof H2Dialect) {
      advanceOnH2(sql);
    }
    lastSeen = 0;
    return 0;
  }

  /** Others may be drawing ids meanwhile, so the sequence is never set to a value near its own. */
  private static void advanceOnPostgres(Sql sql, String sequence) throws SQLException {
    long stored = sql.number("SELECT max(id) FROM rm_message", 0);
    String draw = "SELECT max(nextval(?::regclass)) FROM generate_series(1, ?)";
    long drawn = sql.number(draw, 0, sequence, 1);
    if (drawn >= stored) {
      return;
    }
    log.info("The sequence " + sequence + " is behind the stored messages, and is advanced.");
    long target = (stored / STEP + 1) * STEP;
    if (sql.number("SELECT has_sequence_privilege(?, 'UPDATE')::int", 0, sequence) == 1) {
      sql.number(
          """
          SELECT setval(?::regclass, ?) FROM (SELECT pg_advisory_xact_lock(?) OFFSET 0) turn
          WHERE nextval(?::regclass) < ?
          """,
          0,
          sequence,
          target,
          Keys.of(sequence),
          sequence,
          target - DRAW * STEP);
    } else if ((target - drawn) / STEP > MOST_DRAWS) {
      throw new ConfigurationException(
          "The sequence %s is far behind the stored messages, so new ones would overtake them, and this user may not set it."
              .formatted(sequence),
          "As its owner, run SELECT setval('%s', %d).".formatted(sequence, target));
    }
    for (long count = 1; drawn < stored; count = Math.min(DRAW, (stored - drawn) / STEP + 1)) {
      drawn = sql.number(draw, 0, sequence, count);
    }
  }

  private static void advanceOnH2(Sql sql) throws SQLException {
    long stored = sql.number("SELECT max(id) FROM rm_message", 0);
    long next =
        sql.number(
            """
            SELECT IDENTITY_BASE FROM INFORMATION_SCHEMA.COLUMNS
            WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND LOWER(TABLE_NAME) = ? AND IS_IDENTITY = 'YES'
            """,
            UNKNOWN,
            sql.templates().prefix() + "message");
    if (next <= stored) {
      sql.update("ALTER TABLE rm_message ALTER COLUMN id RESTART WITH " + (stored + 1));
    }
  }
}
