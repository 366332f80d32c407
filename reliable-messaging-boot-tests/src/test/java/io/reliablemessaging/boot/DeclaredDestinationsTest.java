package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.template;
import static io.reliablemessaging.boot.Deployments.admin;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.InvalidDestinationRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Topic;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.jms.annotation.JmsListener;

class DeclaredDestinationsTest {

  @AutoClose private final Deployments apps = new Deployments(TestStore.EMBEDDED);

  @Test
  void browsingCreatesNoQueueAndSeesOneThatComesLater() {
    apps.of("shop")
        .run(
            shop -> {
              try (JMSContext jms = shop.getBean(ConnectionFactory.class).createContext()) {
                QueueBrowser browser = jms.createBrowser(jms.createQueue("orders"));
                assertThat(browser.getEnumeration().hasMoreElements()).isFalse();
                assertThat(admin(shop).overview().queues())
                    .map(QueueStatus::name)
                    .containsExactly("DLQ");
                template(shop).convertAndSend("orders", "later");
                assertThat(browser.getEnumeration().hasMoreElements()).isTrue();
              }
            });
  }

  @Test
  void withoutAutoCreationATopicIsDeclaredOrHasASubscription() {
    apps.of("shop")
        .run(
            shop -> {
              try (JMSContext jms = shop.getBean(ConnectionFactory.class).createContext()) {
                jms.createSharedDurableConsumer(jms.createTopic("older"), "audit");
              }
            });
    apps.of("shop", "rm.auto-create-queues=false", "rm.topics.prices=")
        .run(
            shop -> {
              try (JMSContext jms = shop.getBean(ConnectionFactory.class).createContext()) {
                Topic typo = jms.createTopic("pricse");
                assertThatExceptionOfType(InvalidDestinationRuntimeException.class)
                    .isThrownBy(() -> jms.createProducer().send(typo, "lost"))
                    .withMessageContainingAll("pricse", "rm.topics");
                assertThatExceptionOfType(InvalidDestinationRuntimeException.class)
                    .isThrownBy(() -> jms.createConsumer(typo));
                assertThatExceptionOfType(InvalidDestinationRuntimeException.class)
                    .isThrownBy(() -> jms.createBrowser(jms.createQueue("typo")));
                for (Topic topic :
                    List.of(
                        jms.createTopic("prices"),
                        jms.createTopic("older"),
                        jms.createTemporaryTopic())) {
                  JMSConsumer consumer = jms.createConsumer(topic);
                  jms.createProducer().send(topic, "news");
                  assertThat(consumer.receiveBody(String.class, 10_000)).isEqualTo("news");
                }
              }
            });
  }

  @Test
  void listenerOnAnUndeclaredTopicStopsStartUp() {
    apps.of("shop", "rm.auto-create-queues=false", "spring.jms.pub-sub-domain=true")
        .withBean(Mistyped.class)
        .run(Contexts.failsSaying("pricse", "rm.topics"));
  }

  static class Mistyped {

    @JmsListener(destination = "pricse")
    void on(String text) {}
  }
}
