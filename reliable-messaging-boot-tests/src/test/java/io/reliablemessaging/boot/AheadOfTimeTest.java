package io.reliablemessaging.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplicationAotProcessor;

/** Takes the steps of the Boot plugin's process-aot goal, then runs the result. */
class AheadOfTimeTest {

  @Test
  void generatedApplicationSendsAndListens(@TempDir Path output) throws IOException {
    Path sources = output.resolve("sources");
    String classes = output.resolve("classes").toString();
    try (ChildJvm processor =
        ChildJvm.start(
            SpringApplicationAotProcessor.class,
            GreetingApplication.class.getName(),
            sources.toString(),
            output.resolve("resources").toString(),
            classes,
            "example",
            "application")) {
      assertThat(processor.awaitExit()).as("%s", processor.lines()).isZero();
    }
    String classPath = classes + File.pathSeparator + System.getProperty("java.class.path");
    compile(sources, classes, classPath);
    try (ChildJvm application =
        ChildJvm.start(
            List.of("-cp", classPath, "-Dspring.aot.enabled=true"),
            GreetingApplication.class,
            "--rm.store.temporary=true")) {
      application.awaitLine("Received hello");
      assertThat(application.lines()).anyMatch(line -> line.contains("AOT-processed"));
    }
  }

  private static void compile(Path sources, String classes, String classPath) throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of("-proc:none", "-d", classes, "-cp", classPath));
    try (Stream<Path> files = Files.walk(sources)) {
      files.filter(Files::isRegularFile).map(Path::toString).forEach(arguments::add);
    }
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, arguments.toArray(String[]::new)))
        .isZero();
  }
}
