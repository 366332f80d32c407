package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.ConfigurationException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.FileSystemUtils;

/** The embedded store's directory, private to its owner and locked to this process. */
final class EmbeddedDirectory {

  private static final Log log = LogFactory.getLog(EmbeddedDirectory.class);

  /** Closing any channel of a file drops the process's lock on it, so none is opened twice. */
  private static final Set<Path> OPEN = ConcurrentHashMap.newKeySet();

  final EmbeddedFiles files;
  private final FileChannel lock;
  private final boolean temporary;

  /** Locks it. */
  EmbeddedDirectory(Path directory, boolean temporary) {
    this.temporary = temporary;
    try {
      Path path = temporary ? Files.createTempDirectory("rm-store") : create(directory);
      files = new EmbeddedFiles(path);
      if (!OPEN.add(path)) {
        throw inUse(path);
      }
      try {
        lock = open(files);
      } catch (IOException | RuntimeException e) {
        OPEN.remove(path);
        throw e;
      }
    } catch (IOException e) {
      throw new ConfigurationException(
          "The embedded store cannot write to %s: %s"
              .formatted(
                  temporary ? System.getProperty("java.io.tmpdir") : directory.toAbsolutePath(), e),
          "Set %s to a directory that this user can create and write to."
              .formatted(temporary ? "java.io.tmpdir" : "rm.store.directory"),
          e);
    }
  }

  private static Path create(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(directory);
      makePrivate(directory, "rwx------");
    }
    return directory.toRealPath();
  }

  private static FileChannel open(EmbeddedFiles files) throws IOException {
    files.requireNotDeleted();
    // SQLite gives its other files the permissions of this one.
    if (!Files.exists(files.database())) {
      Files.write(files.database(), new byte[0], StandardOpenOption.CREATE);
      makePrivate(files.database(), "rw-------");
    }
    FileChannel lock =
        FileChannel.open(files.lock(), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    try {
      if (lock.tryLock() == null) {
        throw inUse(files.directory());
      }
      files.requireWhole();
      Files.deleteIfExists(files.emptyMark());
      return lock;
    } catch (IOException | RuntimeException e) {
      lock.close();
      if (e instanceof OverlappingFileLockException) {
        // Another class loader holds the lock.
        throw inUse(files.directory());
      }
      throw e;
    }
  }

  private static void makePrivate(Path path, String permissions) throws IOException {
    if (path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(permissions));
    }
  }

  private static ConfigurationException inUse(Path path) {
    return new ConfigurationException(
        "The embedded store in " + path + " is locked by another running application.",
        "Stop the other one, give this one its own rm.store.directory, or share queues through a"
            + " database.");
  }

  void markEmpty(String system) {
    try {
      Files.writeString(files.emptyMark(), system);
    } catch (IOException e) {
      log.debug("The store is not marked as empty", e);
    }
  }

  void unlock() {
    Path path = files.directory();
    try {
      lock.close();
      if (temporary) {
        FileSystemUtils.deleteRecursively(path);
      }
    } catch (IOException e) {
      log.warn("Could not release " + path, e);
    } finally {
      OPEN.remove(path);
    }
  }
}
