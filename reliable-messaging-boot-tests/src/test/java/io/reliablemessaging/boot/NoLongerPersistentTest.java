package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.template;
import static io.reliablemessaging.boot.Deployments.admin;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jms.annotation.JmsListener;

/** A queue with {@code persistent: false} still has the messages that are stored for it. */
class NoLongerPersistentTest {

  private static final String IN_MEMORY = "rm.queues.orders.persistent=false";

  @ParameterizedTest
  @CsvSource({"EMBEDDED," + IN_MEMORY, "POSTGRESQL,rm.defaults.persistent=false"})
  void storedMessagesGoFirstAndStayStoredUntilThen(TestStore store, String setting) {
    try (var apps = new Deployments(store)) {
      apps.of("shop")
          .run(shop -> List.of("1", "2").forEach(n -> template(shop).convertAndSend("orders", n)));
      apps.of("shop", setting)
          .run(
              shop -> {
                template(shop).convertAndSend("orders", "in memory");
                int browsed =
                    template(shop)
                        .browse(
                            "orders",
                            (session, browser) -> {
                              Enumeration<?> all = browser.getEnumeration();
                              return Collections.list(all).size();
                            });
                assertThat(browsed).isEqualTo(3);
                assertThat(template(shop).receiveAndConvert("orders")).isEqualTo("1");
              });
      apps.of("shop", setting)
          .run(
              shop -> {
                template(shop).convertAndSend("orders", "3");
                assertThat(template(shop).receiveAndConvert("orders")).isEqualTo("2");
                assertThat(template(shop).receiveAndConvert("orders")).isEqualTo("3");
              });
    }
  }

  @Test
  void operatorsCountAndPurgeStoredMessages() {
    try (var apps = new Deployments(TestStore.EMBEDDED)) {
      apps.of("shop").run(shop -> template(shop).convertAndSend("orders", "stored"));
      apps.of("shop", IN_MEMORY)
          .run(
              shop -> {
                template(shop).convertAndSend("orders", "in memory");
                await().until(() -> admin(shop).describe("orders").status().pending() == 2);
                assertThat(admin(shop).purge("orders", MessageFilter.all())).isEqualTo(2);
              });
    }
  }

  @Test
  void listenerGetsWhatAnotherApplicationSendsDurablyEvenAfterAFailure() {
    try (var apps = new Deployments(TestStore.POSTGRESQL)) {
      apps.of("shop", IN_MEMORY)
          .withBean(FailingOnce.class)
          .run(
              shop -> {
                apps.of("web").run(web -> template(web).convertAndSend("orders", "durable"));
                await().until(() -> shop.getBean(FailingOnce.class).calls.size() == 2);
                await()
                    .until(
                        () ->
                            apps.sql()
                                .queryForList("SELECT id FROM rm_message WHERE state < 5")
                                .isEmpty());
              });
    }
  }

  @Test
  void storedMessageThatExpiresIsStillDeadLettered() {
    try (var apps = new Deployments(TestStore.POSTGRESQL)) {
      apps.of("shop")
          .run(
              shop -> {
                try (JMSContext jms = shop.getBean(ConnectionFactory.class).createContext()) {
                  jms.createProducer()
                      .setTimeToLive(60_000)
                      .send(jms.createQueue("orders"), "late");
                }
              });
      apps.sql().update("UPDATE rm_message SET expires_at = 1");
      apps.of("shop", IN_MEMORY)
          .run(shop -> assertThat(template(shop).receiveAndConvert("DLQ")).isEqualTo("late"));
    }
  }

  @Test
  void redrivenDeadLetterOutlastsTheNodeThatRedroveIt() {
    try (var apps = new Deployments(TestStore.EMBEDDED)) {
      apps.of("shop", "rm.queues.orders.time-to-live=1ms")
          .run(
              shop -> {
                template(shop).convertAndSend("orders", "late");
                await().until(() -> admin(shop).describe("DLQ").status().pending() == 1);
              });
      apps.of("shop", IN_MEMORY)
          .run(shop -> assertThat(admin(shop).redrive("orders", MessageFilter.all())).isOne());
      apps.of("shop", IN_MEMORY)
          .run(shop -> assertThat(template(shop).receiveAndConvert("orders")).isEqualTo("late"));
    }
  }

  static class FailingOnce {

    final List<String> calls = new CopyOnWriteArrayList<>();

    @JmsListener(destination = "orders")
    void on(String text) {
      calls.add(text);
      if (calls.size() == 1) {
        throw new IllegalStateException("once");
      }
    }
  }
}
