package io.reliablemessaging.internal.store;

import io.reliablemessaging.Diagnosis.Problem;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Whether one store, which may well answer, can also keep and deliver messages. */
public final class StoreHealth {

  static final String DAMAGED = "store-damaged";
  static final String DISK_FULL = "disk-full";
  private static final String UNWRITABLE = "store-unwritable";
  private static final String CLAIMS_FAILING = "claims-failing";

  /** The types of problem that make a node unhealthy. */
  public static final List<String> FAULTS = List.of(DAMAGED, DISK_FULL, UNWRITABLE, CLAIMS_FAILING);

  private static final Log log = LogFactory.getLog(StoreHealth.class);

  private static final List<String> TABLES =
      List.of(
          "rm_queue",
          "rm_subscription",
          "rm_presence",
          "rm_gate",
          "rm_dedup",
          "rm_transfer_out",
          "rm_transfer_in");

  /** Fails if the server is read-only or this user may not write. */
  private static final String PROBE_WRITE = "UPDATE rm_message SET state = state WHERE 1 = 0";

  /** PostgreSQL's disk_full and io_error; MariaDB's and MySQL's full disk and full table. */
  private static final Set<String> FULL_STATES = Set.of("53100", "58030");

  private static final Set<Integer> FULL_CODES = Set.of(1021, 1114);

  /** A failure that nothing has tried again is forgotten: an unhealthy node may get no traffic. */
  private static final long MEMORY_NANOS = 30_000_000_000L;

  private static final int LASTING_FAILURES = 3;
  private static final long LASTING_NANOS = 1_000_000_000;

  private record Failures(String queue, int count, long first, long last) {}

  private final Map<Long, Failures> claims = new ConcurrentHashMap<>();
  private volatile @Nullable Long fullAt;
  private volatile @Nullable EmbeddedGuard guard;
  private volatile boolean unwritable;

  public static StoreHealth of(Database database) {
    return database.templates().health();
  }

  void guardWith(EmbeddedGuard guard) {
    this.guard = guard;
  }

  @Nullable EmbeddedGuard guard() {
    return guard;
  }

  /** Inserts new messages, unless the store must not take them. */
  <T extends @Nullable Object> T inserting(Sql sql, List<NewRow> rows, Work<T> insert)
      throws SQLException {
    EmbeddedGuard embedded = guard;
    if (embedded != null) {
      embedded.admit(sql, rows);
    }
    try {
      T result = insert.run(sql);
      if (fullAt != null) {
        fullAt = null;
      }
      return result;
    } catch (SQLException e) {
      if (FULL_STATES.contains(String.valueOf(e.getSQLState()))
          || FULL_CODES.contains(e.getErrorCode())) {
        wasFull();
      }
      throw e;
    }
  }

  /**
   * Whether a transaction was too large for the embedded store's room, so that a smaller one may
   * do.
   */
  public static boolean lackedRoom(StoreException failure) {
    return String.valueOf(failure.getMessage()).contains("[SQLITE_FULL]");
  }

  void wasFull() {
    fullAt = System.nanoTime();
  }

  /**
   * Why a send would be refused, for one that is written only later. It costs nothing while all is
   * well.
   */
  public static @Nullable String refusal(Database database) {
    EmbeddedGuard embedded = of(database).guard;
    if (embedded == null) {
      return null;
    }
    Problem problem = embedded.problem();
    if (problem != null && problem.type().equals(DISK_FULL)) {
      // The guard looks again before each transaction.
      database.transaction(sql -> 0);
      problem = embedded.problem();
    }
    return problem == null ? null : problem.description();
  }

  public void claimed(long queueId) {
    if (!claims.isEmpty()) {
      claims.remove(queueId);
    }
  }

  public void claimFailed(long queueId, String queue, Throwable cause) {
    // A store that does not answer shows by itself, and must not seem ill once it is back.
    if (!(cause instanceof StoreException e && e.isUnavailable())) {
      long now = System.nanoTime();
      claims.values().removeIf(failures -> now - failures.last > MEMORY_NANOS);
      claims.merge(
          queueId,
          new Failures(queue, 1, now, now),
          (before, one) -> new Failures(queue, before.count + 1, before.first, now));
    }
  }

  /** Tries the store, and returns its {@link #FAULTS}. Throws if it does not answer. */
  public static List<Problem> faults(Database database) {
    StoreHealth health = of(database);
    health.probe(database);
    return health.faults();
  }

  private void probe(Database database) {
    EmbeddedGuard embedded = guard;
    try {
      // One table at a time, so that this cannot deadlock with whoever locks several.
      database.statement(
          sql -> {
            for (String table : TABLES) {
              sql.number("SELECT 1 FROM " + table + " WHERE 1 = 0", 0);
            }
            if (embedded == null) {
              return sql.update(PROBE_WRITE);
            }
            embedded.reserve().distrust();
            // Only a page that is really written shows a file system that has become read-only.
            return sql.update("PRAGMA user_version = 0");
          });
      unwritable = false;
    } catch (StoreException e) {
      if (e.isTimeout() || (e.isUnavailable() && !(embedded != null && e.isOutcomeUnknown()))) {
        throw e;
      }
      if (!unwritable) {
        log.warn("The store " + database.location() + " cannot be written: " + e.getMessage());
      }
      unwritable = true;
    }
  }

  private List<Problem> faults() {
    EmbeddedGuard embedded = guard;
    Problem refusal = embedded == null ? null : embedded.problem();
    Long full = fullAt;
    long now = System.nanoTime();
    List<Problem> faults = new ArrayList<>();
    if (refusal != null || unwritable) {
      // These explain the failed send, and show by themselves when they end.
      fullAt = null;
    }
    if (refusal != null) {
      faults.add(refusal);
    } else if (unwritable) {
      faults.add(
          new Problem(
              UNWRITABLE,
              null,
              "The store is read-only, or lacks a table or a privilege. The log has the cause."));
    } else if (full != null && now - full < MEMORY_NANOS) {
      faults.add(
          new Problem(
              DISK_FULL,
              null,
              "The store could not write the last send. Free space on its disk, or raise its quota."));
    }
    for (Failures failures : claims.values()) {
      if (failures.count >= LASTING_FAILURES
          && failures.last - failures.first >= LASTING_NANOS
          && now - failures.last < MEMORY_NANOS) {
        faults.add(
            new Problem(
                CLAIMS_FAILING,
                failures.queue,
                "Messages cannot be taken from the store. The log has the cause."));
      }
    }
    return faults;
  }
}
