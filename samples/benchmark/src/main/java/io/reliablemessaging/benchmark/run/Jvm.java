package io.reliablemessaging.benchmark.run;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts JVMs on this class path that end when their parent does. */
final class Jvm {

  private Jvm() {}

  static ProcessBuilder command(Class<?> main, List<String> jvmArguments, List<String> arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
    command.addAll(jvmArguments);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(arguments);
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
  }

  static List<String> heap(String size) {
    return List.of(
        "-Xms" + size, "-Xmx" + size, "-XX:+AlwaysPreTouch", "-XX:+ExitOnOutOfMemoryError");
  }

  /** Standard input ends when the parent closes it or dies, however it dies. */
  static void exitWithParent() {
    Thread watcher =
        new Thread(
            () -> {
              try {
                System.in.transferTo(OutputStream.nullOutputStream());
              } catch (IOException e) {
                System.err.println("Lost the parent process: " + e);
              }
              System.exit(1);
            },
            "parent-watcher");
    watcher.setDaemon(true);
    watcher.start();
  }
}
