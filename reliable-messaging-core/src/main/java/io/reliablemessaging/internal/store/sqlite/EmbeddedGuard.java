package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.Diagnosis.Problem;
import io.reliablemessaging.internal.store.Fault;
import io.reliablemessaging.internal.store.jdbc.Sql;
import io.reliablemessaging.internal.store.rows.NewRow;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;

/**
 * Refuses new messages while the embedded store could not keep or deliver them: its file is damaged
 * or gone, or its disk is full. All other work goes on, so that the queues can be drained.
 */
final class EmbeddedGuard {

  private static final Log log = LogFactory.getLog(EmbeddedGuard.class);

  private static final String FULL =
      "The embedded store's disk is full, so sends are refused. Free space on it, or consume or"
          + " purge messages.";

  /** About what a message's row and index entries take. */
  private static final int ROW_BYTES = 128;

  final DiskReserve reserve;
  private final EmbeddedFiles files;
  private volatile boolean corrupt;
  private volatile boolean gone;
  private volatile boolean full;

  // Guarded by the writing connection.
  private boolean started;
  private @Nullable Object fileKey;
  private long length;
  private long room = Long.MAX_VALUE;
  private long refusedNeed;
  private volatile boolean admitted;

  EmbeddedGuard(EmbeddedFiles files, boolean temporary) {
    this.files = files;
    this.reserve = new DiskReserve(files, temporary);
  }

  /** Runs once the tables exist. */
  void start(Sql sql) {
    try {
      fileKey = Files.readAttributes(files.database(), BasicFileAttributes.class).fileKey();
      if (Files.exists(files.damageMark())) {
        String verdict = sql.command("PRAGMA integrity_check(1)").get(0);
        if ("ok".equals(verdict)) {
          Files.delete(files.damageMark());
        } else {
          damaged(String.valueOf(verdict));
        }
      }
    } catch (Sql.Failure e) {
      failed(e.cause);
      if (!corrupt) {
        throw e;
      }
    } catch (IOException e) {
      throw new Sql.Failure(new SQLException(e));
    }
    started = true;
  }

  /** Runs on the writing connection, before each of its transactions. */
  void beforeWrite(Sql sql) {
    admitted = false;
    if (!started || isGone()) {
      return;
    }
    room = reserve.beforeWrite(sql);
    setFull(room < Math.max(reserve.margin(), refusedNeed));
  }

  /** SQLite goes on writing to a file that has been deleted, and no restart would find that. */
  private boolean isGone() {
    boolean was = gone;
    try {
      var file = Files.readAttributes(files.database(), BasicFileAttributes.class);
      // Not File.exists, which reads the log's times. Linux then writes its inode with each sync.
      gone = !Objects.equals(file.fileKey(), fileKey) || !Files.exists(files.log());
      if (!gone) {
        if (file.size() < length) {
          damaged("store.db has become shorter");
        }
        length = file.size();
      }
    } catch (NoSuchFileException e) {
      gone = true;
    } catch (IOException e) {
      throw new Sql.Failure(new SQLException(e));
    }
    if (gone && !was) {
      log.error(refusal().description() + " It was in " + files.directory() + ".");
    }
    return gone;
  }

  private void setFull(boolean now) {
    if (now && !full) {
      log.warn(FULL + " The store is in " + files.directory() + ".");
    } else if (full && !now) {
      log.info("The embedded store's disk has room again");
      refusedNeed = 0;
    }
    full = now;
  }

  /** Runs in the transaction that is about to insert the rows. */
  void admit(Sql sql, List<NewRow> rows) {
    Problem problem = problem();
    if (problem != null) {
      throw new Sql.Failure(new SQLException(problem.description()));
    }
    long bytes = 0;
    for (NewRow row : rows) {
      bytes += row.size() + ROW_BYTES;
    }
    // They are written to the log, and then to the database.
    long need = 2 * bytes;
    if (need > room && need > reserve.room(sql)) {
      if (!reserve.isOutsize(need)) {
        refusedNeed = need;
        setFull(true);
      }
      throw new Sql.Failure(
          new SQLException(
              "The embedded store's disk is too full for %d more bytes. Free space on it, or consume or purge messages."
                  .formatted(bytes)));
    }
    admitted = true;
  }

  /**
   * Whether the writing connection found no room for sends though the disk has some, as under a
   * quota.
   */
  boolean failedSends(SQLException failure) {
    int code = failure.getErrorCode();
    return admitted
        && (code == SQLiteErrorCode.SQLITE_FULL.code || code == SQLiteErrorCode.SQLITE_IOERR.code);
  }

  /** Is told of every failure on any connection, and returns the one to report. */
  SQLException failed(SQLException failure) {
    int code = failure.getErrorCode();
    if (code != SQLiteErrorCode.SQLITE_CORRUPT.code && code != SQLiteErrorCode.SQLITE_NOTADB.code) {
      return failure;
    }
    damaged(String.valueOf(failure.getMessage()));
    return new SQLException(failure.getMessage() + ". " + refusal().description(), failure);
  }

  private void damaged(String how) {
    if (corrupt) {
      return;
    }
    corrupt = true;
    log.error(refusal().description() + " It is in " + files.directory() + ": " + how);
    try {
      Files.write(files.damageMark(), new byte[0]);
    } catch (IOException e) {
      log.debug("Could not mark the store as damaged", e);
    }
  }

  /** Why sends are refused, as of the last transaction. */
  @Nullable Problem problem() {
    return corrupt || gone || full ? refusal() : null;
  }

  private Problem refusal() {
    if (!corrupt && !gone) {
      return Fault.DISK_FULL.problem(null, FULL);
    }
    String what = gone ? "files have been deleted, moved or replaced" : "file is damaged";
    return Fault.STORE_DAMAGED.problem(
        null, "The embedded store's " + what + ", so sends are refused. " + files.cure());
  }
}
