package io.reliablemessaging.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.system.NodeApplication.Command;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.Scratch;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;

/** Starts Spring Boot applications in child JVMs. */
final class Applications {

  /** The property that leaves JPA and Hibernate on an application's class path. */
  static final String WITH_JPA = "node.jpa=true";

  private static final Pattern JPA_JAR =
      Pattern.compile(
          "(spring-orm|spring-boot-(jpa|hibernate)|hibernate|jakarta[.](persistence|transaction))-.*[.]jar");

  private static final String SHARED_CLASSES = archiveClasses();

  private Applications() {}

  static ChildJvm start(Class<?> application, TestDatabase database, String... properties) {
    List<String> classPath = classPath(List.of(properties).contains(WITH_JPA));
    return ChildJvm.start(
        List.of(SHARED_CLASSES, "-cp", join(classPath)),
        application,
        arguments(database, properties));
  }

  /** The jars of the class archive must come first. */
  private static List<String> classPath(boolean withJpa) {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(entry -> withJpa || !isJpa(entry))
        .sorted(Comparator.comparing(entry -> !entry.endsWith(".jar") || isJpa(entry)))
        .toList();
  }

  private static boolean isJpa(String entry) {
    return JPA_JAR.matcher(new File(entry).getName()).matches();
  }

  private static String[] arguments(TestDatabase database, String... properties) {
    List<String> all = new ArrayList<>(List.of(database.springProperties()));
    all.addAll(List.of(properties));
    if (database.store() == TestStore.EMBEDDED) {
      all.add("spring.autoconfigure.exclude=" + DataSourceAutoConfiguration.class.getName());
    }
    return all.stream().map(each -> "--" + each).toArray(String[]::new);
  }

  /**
   * Start-up is most of what a kill costs, so all JVMs share an archive of the classes that a node
   * without JPA loads. It can hold only classes from jars.
   */
  private static String archiveClasses() {
    Path directory = Scratch.directory("classes");
    Path list = directory.resolve("list");
    String archive = "-XX:SharedArchiveFile=" + directory.resolve("archive");
    List<String> entries = classPath(false);
    List<String> jars = entries.stream().filter(entry -> entry.endsWith(".jar")).toList();
    try (TestDatabase database = TestDatabase.create(TestStore.EMBEDDED)) {
      runNode(
          List.of(
              "-XX:DumpLoadedClassList=" + list,
              "-Dspring.context.exit=onRefresh",
              "-cp",
              join(entries)),
          arguments(database, "node.ledger=" + directory.resolve("ledger")));
    }
    runNode(List.of("-Xshare:dump", "-XX:SharedClassListFile=" + list, archive, "-cp", join(jars)));
    return archive;
  }

  private static void runNode(List<String> jvmOptions, String... arguments) {
    try (ChildJvm jvm = ChildJvm.start(jvmOptions, NodeApplication.class, arguments)) {
      jvm.send(Command.START.name());
      assertThat(jvm.awaitExit()).as(() -> String.join("\n", jvm.lines())).isZero();
    }
  }

  private static String join(List<String> classPath) {
    return String.join(File.pathSeparator, classPath);
  }
}
