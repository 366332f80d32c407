package io.reliablemessaging.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The system properties {@code seed}, {@code messages} and {@code faults} override each run's. */
class FaultRunTest {

  @Test
  void postgresqlKeepsItsGuarantees() throws IOException {
    run(TestStore.POSTGRESQL, 10_000, 8);
  }

  @Test
  void embeddedStoreKeepsItsGuarantees() throws IOException {
    run(TestStore.EMBEDDED, 4_000, 2);
  }

  @Test
  @Tag("soak")
  void postgresqlSoak() throws IOException {
    run(TestStore.POSTGRESQL, 1_000_000, 200);
  }

  @Test
  @Tag("ci")
  void mariaDbSoak() throws IOException {
    run(TestStore.MARIADB, 100_000, 40);
  }

  @Test
  @Tag("soak")
  void embeddedSoak() throws IOException {
    run(TestStore.EMBEDDED, 200_000, 100);
  }

  private static void run(TestStore store, int messages, int faults) throws IOException {
    History history =
        FaultRun.run(
            store,
            Long.getLong("seed", new Random().nextInt(1_000_000)),
            Integer.getInteger("messages", messages),
            Integer.getInteger("faults", faults));

    if (history.count(Kind.FREEZE) > 0) {
      assertThat(history.staleHolders()).as("stale holders that tried to commit").isPositive();
    }
  }
}
