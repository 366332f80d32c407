package io.reliablemessaging.benchmark.run;

import io.reliablemessaging.benchmark.Profile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.core.io.ClassPathResource;

/** The native programs that slow syncs and the network, compiled into a directory. */
record Shims(Path directory) {
  private static final String LIBRARY = "slow-sync";
  private static final String RELAY = "relay";
  private static final int ONE_WAY_MICROS = 250;

  void compile() throws IOException, InterruptedException {
    compile(LIBRARY, "-shared", "-fPIC");
    compile(RELAY);
    // A database server may run as another user, who must be able to load the library.
    for (Path path : List.of(directory, directory.resolve(LIBRARY))) {
      Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
    }
  }

  private void compile(String name, String... flags) throws IOException, InterruptedException {
    Path source = directory.resolve(name + ".c");
    Files.write(source, new ClassPathResource(name + ".c").getContentAsByteArray());
    List<String> command =
        new ArrayList<>(
            List.of("cc", "-O2", "-o", directory.resolve(name).toString(), source.toString()));
    command.addAll(List.of(flags));
    if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
      throw new IllegalStateException("This profile needs Linux and a C compiler, and cc failed");
    }
  }

  /** The variables of a process whose syncs follow {@link #setSyncs}. */
  Map<String, String> environment() {
    return Map.of(
        "LD_PRELOAD", directory.resolve(LIBRARY).toString(),
        "SLOW_SYNC_SWITCH", syncSwitch().toString());
  }

  void setSyncs(Profile profile) throws IOException {
    if (profile.slowsSyncs()) {
      Files.writeString(syncSwitch(), "");
    } else {
      Files.deleteIfExists(syncSwitch());
    }
  }

  private Path syncSwitch() {
    return directory.resolve("syncs-are-slow");
  }

  /** Starts a slow way to that loopback port. */
  Relay relayTo(int target) throws IOException {
    Process process =
        new ProcessBuilder(
                directory.resolve(RELAY).toString(),
                Integer.toString(target),
                Integer.toString(ONE_WAY_MICROS))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String port = process.inputReader().readLine();
    if (port == null) {
      throw new IllegalStateException("The relay did not start");
    }
    return new Relay(process, Integer.parseInt(port));
  }

  /** A relay also ends when this JVM does. */
  record Relay(Process process, int port) implements AutoCloseable {
    @Override
    public void close() {
      process.destroy();
    }
  }
}
