package io.reliablemessaging.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;

/** Temporary directories that are removed after this JVM ends, even if it is killed. */
public final class Scratch {

  /** A server that runs as another user must be able to reach its own directory. */
  private static final FileAttribute<?> PASSABLE =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx--x--x"));

  private static final Path ROOT = Unchecked.call(Scratch::createRoot);

  private Scratch() {}

  public static Path directory(String prefix) {
    return Unchecked.call(() -> Files.createTempDirectory(ROOT, prefix, PASSABLE));
  }

  private static Path createRoot() throws Exception {
    Path root = Files.createTempDirectory("rm-test", PASSABLE);
    // The pause lets servers stop writing first.
    Processes.afterThisJvm("sleep 2; rm -rf \"$1\"", root.toString());
    return root;
  }
}
