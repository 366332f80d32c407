package io.reliablemessaging.internal.store.sqlite;

import static io.reliablemessaging.internal.store.sqlite.EmbeddedDatabase.PAGE_SIZE;

import io.reliablemessaging.internal.store.jdbc.Sql;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Keeps room to drain the embedded store on a full disk. Even a deletion needs some, since it is
 * logged first. A file of ballast holds the room, and gives up only what the store takes at once,
 * so that whatever has filled the disk does not get it. Its caller holds the writing connection.
 */
final class DiskReserve {

  private static final Log log = LogFactory.getLog(DiskReserve.class);

  private static final long MOST = 32L << 20;

  /** What SQLite needs to open a store: the log's index and a few pages. */
  private static final long TO_OPEN = 128L << 10;

  private final File directory;
  private final File database;
  private final File wal;
  private final File ballast;

  /** The ballast's full size: half of it for the log, and half for the database to grow by. */
  private final long size;

  /** A file system that does not tell its size is taken to have room. */
  private final boolean measurable;

  /** A test suite has many temporary stores open, and none that is worth the ballast. */
  private final boolean temporary;

  DiskReserve(EmbeddedFiles files, boolean temporary) {
    this.temporary = temporary;
    directory = files.directory().toFile();
    database = files.database().toFile();
    wal = files.log().toFile();
    ballast = files.reserve().toFile();
    long total = directory.getTotalSpace();
    measurable = total > 0;
    size = measurable ? Math.min(MOST, total / 3) : MOST;
  }

  /** How many pages the log takes between checkpoints: a little less than its room. */
  long logPages() {
    return Math.max(1, logBytes() / PAGE_SIZE * 2000 / 2048);
  }

  private long logBytes() {
    return size / 2;
  }

  /** The room below which the disk counts as full, so that this shows before sends fail. */
  long margin() {
    return size / 16;
  }

  /** Whether a need is so large that its refusal says more about it than about the disk. */
  boolean isOutsize(long need) {
    return need > size;
  }

  void beforeOpen() {
    if (ballast.exists() && usable() < TO_OPEN) {
      resize(ballast.length() + usable() - TO_OPEN);
    }
  }

  /** Takes back the room of the log, which SQLite deletes when it closes. */
  void afterClose() {
    if (ballast.exists()) {
      resize(ballast.length() + usable());
    }
  }

  /**
   * Makes room for one transaction, outside any. Returns no more than {@link #room}, and cheaply
   * while that is ample.
   */
  long beforeWrite(Sql sql) {
    long usable = usable();
    if (usable >= 2 * size) {
      resize(size);
      return usable - size;
    }

    resize(spare(sql));
    if (usable < size) {
      restartLog(sql);
    }
    return room(sql);
  }

  /** What is left for messages, on the disk and inside the database, which never shrinks. */
  long room(Sql sql) {
    return spare(sql) + sql.number("free-pages", 0) * PAGE_SIZE - size;
  }

  /** What the ballast can have once the log has its room and has been written to the database. */
  private long spare(Sql sql) {
    long unwritten = Math.max(0, sql.number("pages", 0) * PAGE_SIZE - database.length());
    return usable() + ballast.length() - unwritten - Math.max(0, logBytes() - wal.length());
  }

  /** Has the next transaction start the log over, in room that the log already has. */
  private void restartLog(Sql sql) {
    boolean swollen = wal.length() > logBytes() + margin();
    try (Statement statement = sql.link().connection().createStatement()) {
      statement.execute("PRAGMA wal_checkpoint(" + (swollen ? "TRUNCATE" : "RESTART") + ")");
    } catch (SQLException e) {
      log.debug("The log goes on from its end", e);
    }
    // SQLite ignores what follows the log's last valid frame.
    extend(wal, logBytes());
  }

  private long usable() {
    return measurable ? directory.getUsableSpace() : Long.MAX_VALUE / 2;
  }

  private void resize(long wanted) {
    long length = temporary ? 0 : Math.max(0, Math.min(wanted, size));
    if (ballast.length() > length) {
      try (var file = new RandomAccessFile(ballast, "rw")) {
        file.setLength(length);
      } catch (IOException e) {
        log.debug("Could not shorten " + ballast, e);
      }
    } else {
      extend(ballast, length);
    }
  }

  /** The bytes are random, so that a file system that compresses sets room aside too. */
  private static void extend(File file, long length) {
    if (file.length() >= length) {
      return;
    }
    byte[] block = new byte[256 << 10];
    ThreadLocalRandom.current().nextBytes(block);
    try (var out = new FileOutputStream(file, true)) {
      for (long left = length - file.length(); left > 0; left -= block.length) {
        out.write(block, 0, (int) Math.min(left, block.length));
      }
    } catch (IOException e) {
      log.debug("Could not lengthen " + file, e);
    }
  }
}
