package io.reliablemessaging.internal.store.sqlite;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.reliablemessaging.ConfigurationException;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.Stream;

/**
 * The files of an embedded store, and whether they are whole. SQLite takes a missing or empty
 * database for a new one and deletes its log, so they are checked before it sees them. Their
 * formats are in https://sqlite.org/fileformat2.html and walformat.html.
 */
record EmbeddedFiles(Path directory) {

  private static final byte[] MAGIC = "SQLite format 3\0".getBytes(US_ASCII);
  private static final int HEADER = 100;
  private static final int LOG_HEADER = 32;
  private static final int FRAME_HEADER = 24;

  /** SQLite never writes the page that holds this byte. */
  private static final long LOCK_BYTE = 1L << 30;

  /** Made before any other file. */
  Path database() {
    return directory.resolve("store.db");
  }

  Path lock() {
    return directory.resolve("lock");
  }

  Path log() {
    return directory.resolve("store.db-wal");
  }

  private Path logIndex() {
    return directory.resolve("store.db-shm");
  }

  /** Made once the tables exist, so it also tells a store from a first start that was cut off. */
  Path reserve() {
    return directory.resolve("reserve");
  }

  /** Exists from when damage is met until a start finds the database whole. */
  Path damageMark() {
    return directory.resolve("damaged");
  }

  /** Exists only while SQLite is being loaded. */
  Path unpackedLibrary() {
    return directory.resolve("library");
  }

  /**
   * Exists from when the store is closed with no undelivered message until it is opened again. An
   * application that has moved to a database then needs no SQLite to know that nothing is stranded.
   * It names the system, since the file may hold the messages of another.
   */
  Path emptyMark() {
    return directory.resolve("empty");
  }

  /** A power cut may undo the mark's removal, but leaves the log. */
  boolean isMarkedEmpty(String system) {
    try {
      return Files.readString(emptyMark()).equals(system) && !Files.exists(log());
    } catch (IOException noMark) {
      return false;
    }
  }

  String cure() {
    return "Stop the application and replace the directory with a backup, or move it away to start"
        + " with empty queues. The sqlite3 command .recover may rescue messages from it.";
  }

  void requireNotDeleted() {
    // Looked for first: another process's first start may be making them all just now.
    boolean used = Stream.of(lock(), log(), logIndex(), reserve()).anyMatch(Files::exists);
    if (used && !Files.exists(database())) {
      throw damaged("store.db is missing, though the store's other files are there");
    }
  }

  /** The directory must be locked, and SQLite must not have it open. */
  void requireWhole() throws IOException {
    long length = Files.size(database());
    boolean logged = log().toFile().length() > 0;
    boolean made = Files.exists(reserve());
    if (!made && !logged && (length == 0 || Files.exists(directory.resolve("store.db-journal")))) {
      return;
    }
    ByteBuffer header = start(database(), HEADER);
    if (length < HEADER) {
      throw damaged("store.db has been cut to " + length + " bytes");
    }
    if (!Arrays.equals(header.array(), 0, MAGIC.length, MAGIC, 0, MAGIC.length)) {
      throw damaged("store.db does not begin as a database does");
    }
    int pageSize = header.getChar(16) == 1 ? 65_536 : Math.max(512, header.getChar(16));
    int pages = header.getInt(28);
    if (pages > length / pageSize && !logHas((int) (length / pageSize) + 1, pages, pageSize)) {
      throw damaged(
          "store.db has been cut to %d of its %d bytes".formatted(length, (long) pages * pageSize));
    }
    if (!logged && ((made && pages <= 1) || indexCountsFrames())) {
      throw damaged("store.db-wal, which holds the latest commits, is missing or empty");
    }
  }

  /** A checkpoint that was cut off leaves the database short, with the rest still in the log. */
  private boolean logHas(int firstPage, int lastPage, int pageSize) throws IOException {
    var found = new BitSet();
    found.set((int) (LOCK_BYTE / pageSize) + 1);
    if (log().toFile().length() > LOG_HEADER) {
      long salt = start(log(), LOG_HEADER).getLong(16);
      try (var log = new RandomAccessFile(log().toFile(), "r")) {
        var frame = ByteBuffer.allocate(FRAME_HEADER);
        int step = FRAME_HEADER + pageSize;
        for (long at = LOG_HEADER; at + step <= log.length(); at += step) {
          log.seek(at);
          log.readFully(frame.array());
          if (frame.getLong(8) == salt && frame.getInt(0) > 0 && frame.getInt(0) <= lastPage) {
            found.set(frame.getInt(0));
          }
        }
      }
    }
    return found.nextClearBit(firstPage) > lastPage;
  }

  /** SQLite deletes the index before the log. */
  private boolean indexCountsFrames() throws IOException {
    return Files.exists(logIndex()) && start(logIndex(), 20).getInt(16) != 0;
  }

  private static ByteBuffer start(Path file, int bytes) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return ByteBuffer.wrap(Arrays.copyOf(in.readNBytes(bytes), bytes));
    }
  }

  private ConfigurationException damaged(String how) {
    return new ConfigurationException(
        "The embedded store in " + directory + " is damaged: " + how + ".", cure());
  }
}
