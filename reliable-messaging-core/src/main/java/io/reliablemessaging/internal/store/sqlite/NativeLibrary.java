package io.reliablemessaging.internal.store.sqlite;

import io.reliablemessaging.ConfigurationException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;
import org.sqlite.SQLiteJDBCLoader;

/**
 * Loads SQLite, which its driver unpacks into the temporary directory. Where that is read-only or
 * {@code noexec}, as in a hardened container, the store's own directory serves.
 */
final class NativeLibrary {

  private static final String UNPACK_INTO = "org.sqlite.tmpdir";

  private static boolean loaded;

  private NativeLibrary() {}

  /** {@code spare} belongs to the caller alone. It is made if it is needed, and removed again. */
  static synchronized void load(Path spare) {
    if (loaded) {
      return;
    }
    String chosen = System.getProperty(UNPACK_INTO);
    Path usual = Path.of(chosen != null ? chosen : System.getProperty("java.io.tmpdir"));
    String obstacles = obstacle(usual);
    boolean useSpare = obstacles != null && chosen == null;
    try {
      if (useSpare) {
        Files.createDirectories(spare);
        System.setProperty(UNPACK_INTO, spare.toString());
        String second = obstacle(spare);
        obstacles = second == null ? null : obstacles + ", and " + second;
      }
      // Even with obstacles: the library may be installed on the machine.
      loaded = SQLiteJDBCLoader.initialize();
    } catch (Exception | LinkageError e) {
      throw new ConfigurationException(
          "SQLite's native library, which reads the embedded store, cannot be loaded: %s."
              .formatted(obstacles != null ? obstacles : e),
          "Start Java with -Dorg.sqlite.tmpdir=<a directory that is writable and not noexec>, or"
              + " install the library and name its directory with -Dorg.sqlite.lib.path.",
          e);
    } finally {
      if (useSpare) {
        System.clearProperty(UNPACK_INTO);
        FileSystemUtils.deleteRecursively(spare.toFile());
      }
    }
  }

  /** Why no library can be unpacked into a directory and run from there, or null if one can. */
  private static @Nullable String obstacle(Path directory) {
    try {
      Path probe = Files.createTempFile(directory, "rm-probe", null);
      boolean runs = probe.toFile().setExecutable(true) && Files.isExecutable(probe);
      Files.delete(probe);
      return runs ? null : directory + " is mounted noexec";
    } catch (IOException e) {
      return directory + " is not writable (" + e + ")";
    }
  }
}
