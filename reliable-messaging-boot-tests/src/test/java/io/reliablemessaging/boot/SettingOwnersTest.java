package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static io.reliablemessaging.boot.Contexts.template;
import static io.reliablemessaging.boot.Deployments.admin;
import static io.reliablemessaging.boot.Deployments.inForce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A stored setting belongs to the application that gave it. */
class SettingOwnersTest {

  private static final String SERIAL = "rm.queues.orders.retrieval=serial";
  private static final String DISCARD = "rm.queues.orders.on-expiry=discard";
  private static final String LIFE = "rm.queues.orders.time-to-live=1h";

  @AutoClose private final Deployments apps = new Deployments(TestStore.POSTGRESQL);

  @Test
  void endsWithItsOwnerAndNotWithAnotherApplication() {
    apps.of("shop = ü", DISCARD, LIFE, SERIAL).run(shop -> {});
    apps.of("billing", SERIAL)
        .run(
            billing -> {
              assertThat(inForce(billing, "orders")).containsEntry("on-expiry", "discard");
              apps.of("shop = ü").run(shop -> {});
              assertThat(inForce(billing, "orders"))
                  .containsEntry("on-expiry", "dead-letter")
                  .containsEntry("retrieval", "serial")
                  .doesNotContainKey("time-to-live");
            });
    apps.of("billing")
        .run(
            billing ->
                assertThat(inForce(billing, "orders")).containsEntry("retrieval", "parallel"));
  }

  @Test
  void overriddenValueReturnsWhenTheOverrideEnds() {
    apps.of("shop", SERIAL).run(shop -> {});
    apps.of("billing", "rm.queues.orders.retrieval=parallel").run(billing -> {});
    apps.of("billing")
        .run(
            billing -> assertThat(inForce(billing, "orders")).containsEntry("retrieval", "serial"));
  }

  @Test
  void defaultsAndTopicSettingsEndWithoutAnotherUse() {
    apps.of("shop", "rm.defaults.max-messages=5", "rm.topics.prices.time-to-live=1h")
        .run(
            shop -> {
              template(shop).convertAndSend("orders", "one");
              try (JMSContext jms = shop.getBean(ConnectionFactory.class).createContext()) {
                jms.createSharedDurableConsumer(jms.createTopic("prices"), "audit");
              }
            });
    apps.of("shop")
        .run(
            shop ->
                assertThat(admin(shop).overview().queues())
                    .hasSize(3)
                    .allSatisfy(
                        queue ->
                            assertThat(inForce(shop, queue.name()))
                                .doesNotContainKeys("max-messages", "time-to-live")));
  }

  @Test
  void applicationWithoutANameOwnsItsSettingsAndTakesThemIntoOne() {
    apps.of("", SERIAL, "rm.queues.orders.max-messages=5").run(app -> {});
    apps.of("", SERIAL)
        .run(app -> assertThat(inForce(app, "orders")).doesNotContainKey("max-messages"));
    apps.of("shop", SERIAL).run(shop -> {});
    apps.of("shop")
        .run(shop -> assertThat(inForce(shop, "orders")).containsEntry("retrieval", "parallel"));
  }

  @Test
  void valuesStoredWithoutAnOwnerStopDiscardingAndOtherwiseWaitForOne() {
    apps.of("setup", "rm.queues.orders=").run(app -> {});
    apps.sql()
        .update(
            "UPDATE rm_queue SET settings = ? WHERE name = 'orders'",
            "defaults.max-messages=5\non-expiry=discard\nretrieval=serial\ntime-to-live=PT1H");
    apps.of("shop", "rm.defaults.max-messages=5")
        .run(
            shop ->
                assertThat(inForce(shop, "orders"))
                    .containsEntry("on-expiry", "dead-letter")
                    .containsEntry("retrieval", "serial")
                    .doesNotContainKey("time-to-live"));
    apps.of("shop")
        .run(shop -> assertThat(inForce(shop, "orders")).doesNotContainKey("max-messages"));
  }

  @Test
  void waitingMessagesLoseTheExpiryThatTheQueueGaveThemAndKeepTheirOwn() {
    apps.of("shop", DISCARD, LIFE)
        .run(
            shop -> {
              try (JMSContext jms =
                  shop.getBean(ConnectionFactory.class)
                      .createContext(JMSContext.SESSION_TRANSACTED)) {
                var orders = jms.createQueue("orders");
                jms.createProducer().send(orders, "first").send(orders, "second");
                jms.createProducer().setTimeToLive(7_200_000).send(orders, "own");
                jms.commit();
              }
            });
    apps.of("shop", DISCARD)
        .run(
            shop -> {
              assertThat(template(shop).receive("orders").getJMSExpiration()).isZero();
              assertThat(template(shop).receive("orders").getJMSExpiration()).isZero();
              assertThat(template(shop).receive("orders").getJMSExpiration()).isPositive();
            });
  }

  @Test
  void deadLettersCanBeRedrivenAfterTheirQueueIsRenamed() {
    apps.of(
            "shop",
            "rm.queues.orders.dead-letter-queue=failed",
            "rm.queues.orders.time-to-live=1ms")
        .run(
            shop -> {
              template(shop).convertAndSend("orders", "late");
              await().until(() -> admin(shop).describe("failed").status().pending() == 1);
            });
    apps.of("shop", "rm.queues.orders.dead-letter-queue=rejected")
        .run(
            shop -> {
              assertThat(admin(shop).redrive("orders", MessageFilter.all())).isOne();
              assertThat(template(shop).receiveAndConvert("orders")).isEqualTo("late");
            });
  }

  @Test
  void queueThatHoldsMessagesCannotBecomeOneThatNobodyReads() {
    apps.of("shop").run(shop -> template(shop).convertAndSend("orders", "waiting"));
    apps.of("shop", "rm.queues.orders.kind=shared-send", "rm.queues.orders.target.system=billing")
        .run(failsSaying("orders", "shared-send", "purge"));
    apps.of("shop", "rm.defaults.kind=shared-send", "rm.defaults.target.system=billing")
        .run(failsSaying("orders", "shared-send"));
    apps.of("shop")
        .run(shop -> assertThat(template(shop).receiveAndConvert("orders")).isEqualTo("waiting"));
  }

  @Test
  void changedSystemNameDoesNotLeaveMessagesBehindUnnoticed() {
    try (var embedded = new Deployments(TestStore.EMBEDDED)) {
      for (Deployments store : new Deployments[] {apps, embedded}) {
        store.of("shop").run(shop -> template(shop).convertAndSend("orders", "waiting"));
        store.of("shop", "rm.system-name=shop").run(failsSaying("rm.system-name", "'rm'"));
        // A refused start leaves nothing behind that would let the next one pass.
        store.of("shop", "rm.system-name=shop").run(failsSaying("rm.system-name", "'rm'"));
        store.of("billing", "rm.system-name=billing").run(Contexts::assertRoundTrip);
        store.of("shop").run(shop -> template(shop).receive("orders"));
        store.of("shop", "rm.system-name=shop").run(Contexts::assertRoundTrip);
      }
    }
  }
}
