package io.reliablemessaging.samples.orders;

import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

class TwoInstancesTest {

  @Test
  void onlyPaidOrdersShipAndEachOnce() {
    try (TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
        ConfigurableApplicationContext first = start(database);
        ConfigurableApplicationContext second = start(database)) {
      OrdersScenario.assertOnlyPaidOrdersShipAndEachOnce(first, second);
    }
  }

  private static ConfigurableApplicationContext start(TestDatabase database) {
    return SpringApplication.run(
        OrdersApplication.class,
        Stream.concat(Stream.of("server.port=0"), Stream.of(database.springProperties()))
            .map(property -> "--" + property)
            .toArray(String[]::new));
  }
}
