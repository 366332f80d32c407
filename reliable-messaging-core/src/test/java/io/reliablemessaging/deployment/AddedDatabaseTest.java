package io.reliablemessaging.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.nio.file.Path;
import java.time.ZoneOffset;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An application that has used the embedded store gets a database. */
class AddedDatabaseTest {

  private static final String YEARLY = "0 0 0 1 1 *";

  @TempDir private Path directory;
  @AutoClose private final TestDatabase database = TestDatabase.create(TestStore.H2);

  private ReliableMessagingConnectionFactory start(DataSource dataSource) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    settings.schedule("declared").setQueue("q");
    settings.schedule("declared").setCron(YEARLY);
    return new ReliableMessagingConnectionFactory(settings, dataSource);
  }

  @Test
  void aScheduleThatWasSentIsNotLeftBehindUnnoticed() {
    try (var embedded = start(null)) {
      embedded.getQueueClient().to("q").key("sent").cron(YEARLY, ZoneOffset.UTC).send("");
    }
    assertThatThrownBy(() -> start(database.dataSource()).close())
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContainingAll("schedules", "rm.store.type");

    try (var embedded = start(null)) {
      assertThat(embedded.getQueueClient().cancel("q", "sent")).isEqualTo(1);
    }
    try (var moved = start(database.dataSource())) {
      assertThat(moved.getQueueAdmin().schedules("q").messages()).hasSize(1);
    }
  }
}
