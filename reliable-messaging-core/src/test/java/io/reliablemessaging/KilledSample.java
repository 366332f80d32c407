package io.reliablemessaging;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.reliablemessaging.testing.TestDatabase;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.zip.GZIPInputStream;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** A store of format 1 as {@code kill -9} left it. {@link KilledSampleTest} says what it holds. */
public final class KilledSample {

  private KilledSample() {}

  /** Puts the sample of the database's kind into it, without starting a node. */
  public static void restore(TestDatabase to) throws IOException {
    switch (to.store()) {
      case EMBEDDED -> {
        Path directory = Files.createDirectories(to.directory());
        Files.write(directory.resolve("store.db"), read("sqlite.db"));
        Files.write(directory.resolve("store.db-wal"), read("sqlite.db-wal"));
      }
      case POSTGRESQL -> run("postgresql.sql", to);
      case MARIADB -> run("mysql.sql", to);
      case H2 -> run("h2.sql", to);
    }
  }

  /** The text of the samples' messages that have a set size. */
  static String body(String label, int size) {
    var block = new StringBuilder();
    new Random(label.hashCode()).ints(251, 'a', 'z' + 1).forEach(block::appendCodePoint);
    return (label + " " + block.toString().repeat(size / 251 + 1)).substring(0, size);
  }

  private static void run(String name, TestDatabase to) throws IOException {
    var script = new ByteArrayResource(read(name));
    new ResourceDatabasePopulator(false, false, UTF_8.name(), script).execute(to.dataSource());
  }

  private static byte[] read(String name) throws IOException {
    var file = new ClassPathResource("stored-samples/killed-v1-" + name + ".gz");
    try (InputStream in = new GZIPInputStream(file.getInputStream())) {
      return in.readAllBytes();
    }
  }
}
