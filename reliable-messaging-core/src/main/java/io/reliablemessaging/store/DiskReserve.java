package io.reliablemessaging.store;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.sql.SQLException;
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

  private boolean whole;

  DiskReserve(EmbeddedFiles files) {
    directory = files.directory().toFile();
    database = files.database().toFile();
    wal = files.log().toFile();
    ballast = files.reserve().toFile();
    long total = directory.getTotalSpace();
    measurable = total > 0;
    size = measurable ? Math.min(MOST, total / 3) : MOST;
  }

  /** How many pages the log takes between checkpoints: a little less than its room. */
  long logPages(int pageSize) {
    return Math.max(1, logBytes() / pageSize * 2000 / 2048);
  }

  private long logBytes() {
    return size / 2;
  }

  /** The room below which the disk counts as full, so that this shows before sends fail. */
  long margin() {
    return size / 16;
  }

  /** The room that a commit of messages needs: they are written to the log and to the database. */
  long needFor(long bytes) {
    return 2 * bytes;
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

  /** Makes the next write look at the ballast, which someone may have deleted. */
  void distrust() {
    whole = false;
  }

  /** Makes room for one transaction, outside any, and returns how much is left for messages. */
  long beforeWrite(Sql sql) throws SQLException {
    long usable = usable();
    if (usable >= 2 * size) {
      if (!whole) {
        resize(size);
        whole = true;
      }
      if (usable >= 64 * size) {
        return usable - size;
      }
    }
    long pageSize = sql.number("PRAGMA page_size", 0);
    long unwritten = Math.max(0, sql.number("PRAGMA page_count", 0) * pageSize - database.length());
    long spare = usable + ballast.length() - unwritten - Math.max(0, logBytes() - wal.length());
    if (usable < 2 * size) {
      whole = false;
      resize(spare);
    }
    if (usable < size) {
      // The next transaction then starts the log over, in room that the log already has.
      boolean swollen = wal.length() > logBytes() + margin();
      sql.number("PRAGMA wal_checkpoint(" + (swollen ? "TRUNCATE" : "RESTART") + ")", 0);
      // SQLite ignores what follows the log's last valid frame.
      extend(wal, logBytes());
    }
    return spare + sql.number("PRAGMA freelist_count", 0) * pageSize - size;
  }

  private long usable() {
    return measurable ? directory.getUsableSpace() : Long.MAX_VALUE / 2;
  }

  private void resize(long wanted) {
    long length = Math.max(0, Math.min(wanted, size));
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
