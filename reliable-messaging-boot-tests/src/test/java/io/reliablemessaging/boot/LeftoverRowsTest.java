package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.template;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Queue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class LeftoverRowsTest {

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#databases")
  void gateGoesWithItsQueueAndComesBackForAClaim(TestStore store) {
    try (var apps = new Deployments(store)) {
      apps.of("shop", "rm.defaults.retrieval=serial")
          .run(
              shop -> {
                Contexts.assertRoundTrip(shop);
                try (JMSContext jms = shop.getBean(ConnectionFactory.class).createContext()) {
                  Queue replies = jms.createTemporaryQueue();
                  JMSConsumer consumer = jms.createConsumer(replies);
                  jms.createProducer().send(replies, "reply");
                  assertThat(consumer.receive(10_000)).isNotNull();
                  assertThat(gates(apps)).isEqualTo(2);
                }
                await().until(() -> gates(apps) == 1);
                apps.sql().update("DELETE FROM rm_gate");
                template(shop).convertAndSend("round-trip", "again");
                assertThat(template(shop).receiveAndConvert("round-trip")).isEqualTo("again");
              });
    }
  }

  private static int gates(Deployments apps) {
    return apps.sql().queryForObject("SELECT count(*) FROM rm_gate", Integer.class);
  }
}
