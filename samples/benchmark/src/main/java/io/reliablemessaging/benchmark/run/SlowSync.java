package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.CommandLine;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.FileSystemUtils;

/**
 * Runs the benchmark again with a library preloaded that slows the syncs of every process that it
 * starts.
 */
final class SlowSync {
  private static final String LIBRARY = "slow-sync.so";

  private SlowSync() {}

  static boolean isLoaded() {
    return System.getenv().getOrDefault("LD_PRELOAD", "").endsWith(LIBRARY);
  }

  /** Gives the exit status. */
  static int rerun(CommandLine line) throws IOException, InterruptedException {
    // A database server may run as another user, who must be able to load the library.
    Path directory = Files.createTempDirectory("slow-sync");
    try {
      Path library = compile(directory.resolve(LIBRARY));
      for (Path path : List.of(directory, library)) {
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
      }
      ProcessBuilder command =
          Jvm.command(
              Benchmark.class,
              ManagementFactory.getRuntimeMXBean().getInputArguments(),
              line.arguments());
      command.environment().put("LD_PRELOAD", library.toString());
      return command.redirectOutput(ProcessBuilder.Redirect.INHERIT).start().waitFor();
    } finally {
      FileSystemUtils.deleteRecursively(directory);
    }
  }

  private static Path compile(Path library) throws IOException, InterruptedException {
    Path source =
        Files.write(
            library.resolveSibling("slow-sync.c"),
            new ClassPathResource("slow-sync.c").getContentAsByteArray());
    Process compiler =
        new ProcessBuilder(
                "cc", "-shared", "-fPIC", "-O2", "-o", library.toString(), source.toString())
            .inheritIO()
            .start();
    if (compiler.waitFor() != 0) {
      throw new IllegalStateException("--slow-sync needs Linux and a C compiler, and cc failed");
    }
    return library;
  }
}
