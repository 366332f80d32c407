package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.micrometer.tracing.autoconfigure.prometheus.PrometheusExemplarsAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

/** Test suites and reloading tools close many contexts in one JVM. */
class ClosedContextTest {

  static class Echo {
    @JmsListener(destination = "requests")
    String echo(String text) {
      return text;
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"EMBEDDED", "POSTGRESQL"})
  void aClosedNodeCanBeCollectedThoughItsRegistryLives(TestStore store) {
    MeterRegistry registry = new SimpleMeterRegistry();
    try (TestDatabase database = TestDatabase.create(store)) {
      List<WeakReference<Object>> node = runAndClose(database, registry);
      await()
          .untilAsserted(
              () -> {
                System.gc();
                assertThat(node).allMatch(part -> part.refersTo(null));
              });
    }
    assertThat(registry.getMeters()).noneMatch(meter -> meter.getId().getName().startsWith("rm."));
  }

  private static List<WeakReference<Object>> runAndClose(
      TestDatabase database, MeterRegistry registry) {
    try (ConfigurableApplicationContext context =
        new SpringApplicationBuilder(WebApp.Bare.class, Echo.class)
            .web(WebApplicationType.NONE)
            .properties("spring.main.banner-mode=off", "rm.store.temporary=true")
            .properties("spring.jms.template.receive-timeout=10s")
            // Its exemplars keep the bean factory of any closed context.
            .properties(
                "spring.autoconfigure.exclude="
                    + PrometheusExemplarsAutoConfiguration.class.getName())
            .initializers(
                starting -> {
                  starting.getBeanFactory().registerSingleton("registry", registry);
                  if (database.store() != TestStore.EMBEDDED) {
                    starting.getBeanFactory().registerSingleton("source", database.dataSource());
                  }
                })
            .run()) {
      context.getBean("rmQueueMeters", MeterBinder.class).bindTo(registry);
      JmsTemplate jms = context.getBean(JmsTemplate.class);
      assertThat(jms.sendAndReceive("requests", session -> session.createTextMessage("ping")))
          .isNotNull();
      await().until(() -> registry.find("rm.messages.sent").meter() != null);
      assertThat(registry.get("rm.nodes").gauge().value()).isEqualTo(1);
      var factory = context.getBean(ReliableMessagingConnectionFactory.class);
      QueueAdmin admin = factory.getQueueAdmin();
      QueueSweeper sweeper = factory.getQueueSweeper();
      return Stream.of(factory, admin, sweeper).map(WeakReference<Object>::new).toList();
    }
  }
}
