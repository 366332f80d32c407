package io.reliablemessaging.boot;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.metrics.micrometer.MicrometerMetricsTrackerFactory;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** HikariCP has two ways to be given meters, and refuses either setter once the other is used. */
class MeteredPoolTest {

  private final SimpleMeterRegistry registry = new SimpleMeterRegistry();

  @Test
  void aPoolWithAMetricsTrackerHoldsTheQueues() {
    assertRoundTripOn(
        pool -> pool.setMetricsTrackerFactory(new MicrometerMetricsTrackerFactory(registry)));
  }

  @Test
  void aPoolWithAMetricRegistryHoldsTheQueues() {
    assertRoundTripOn(pool -> pool.setMetricRegistry(registry));
  }

  private static void assertRoundTripOn(Consumer<HikariConfig> metered) {
    try (TestDatabase database = TestDatabase.create(TestStore.H2)) {
      Contexts.starter(database.directory())
          .withBean(DataSource.class, () -> database.dataSource(metered))
          .run(Contexts::assertRoundTrip);
    }
  }
}
