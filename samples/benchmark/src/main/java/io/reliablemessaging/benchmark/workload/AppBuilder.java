package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.Database;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.broker.Broker;
import jakarta.jms.ConnectionFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jms.connection.CachingConnectionFactory;

/**
 * Configures the application for one workload. Apart from the {@link Courier}s, this is the only
 * place where the providers are set up differently.
 */
final class AppBuilder {
  private static final int CACHED_SESSIONS = 32;
  private static final String NO_DATA_SOURCE =
      "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration";
  private static final String NO_OBSERVATIONS =
      "org.springframework.boot.micrometer.observation.autoconfigure.ObservationAutoConfiguration";
  private static final String NO_JPA =
      "org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration";
  private static final List<String> NO_MODULITH =
      List.of(
          "org.springframework.modulith.events.config.EventPublicationAutoConfiguration",
          "org.springframework.modulith.events.config.EventExternalizationAutoConfiguration",
          "org.springframework.modulith.events.jackson.JacksonEventSerializationConfiguration",
          "org.springframework.modulith.events.jackson2.Jackson2EventSerializationConfiguration",
          "org.springframework.modulith.events.jdbc.JdbcEventPublicationAutoConfiguration");

  private final Run run;
  private final Map<String, Object> properties = new HashMap<>();
  private final List<Object> beans = new ArrayList<>();
  private final List<Class<?>> components = new ArrayList<>(List.of(Application.class));
  private final List<String> queueSettings = new ArrayList<>();
  private List<Class<?>> listeners = List.of(Listeners.Plain.class);
  private Function<Broker, ConnectionFactory> client = Broker::client;
  private boolean database;
  private String queue;
  private @Nullable Ledger ledger;

  @SpringBootConfiguration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Application {}

  AppBuilder(Run run) {
    this.run = run;
    this.queue = Run.queue(run.workload(), run.profile(), run.acknowledge());
    this.database = run.provider().isOurs() && run.provider().storesInDatabase();
    with(
        "spring.main.banner-mode=off",
        "spring.main.log-startup-info=false",
        "spring.main.register-shutdown-hook=false",
        "spring.main.web-application-type=none",
        "spring.jms.listener.auto-startup=false",
        // A short receive time-out only makes the listeners stop sooner between workloads.
        "spring.jms.listener.receive-timeout=200ms",
        "rm.enabled=" + run.provider().isOurs(),
        "rm.store.directory=" + run.directory().resolve("store"));
    if (run.provider() == Provider.EMBEDDED) {
      with("rm.store.type=embedded");
    }
    if (run.provider() == Provider.MODULITH) {
      with(
          "spring.modulith.events.jdbc.schema-initialization.enabled=true",
          "spring.modulith.events.completion-mode=delete",
          "spring.task.execution.pool.core-size=" + Courier.THREADS);
    }
    if (run.acknowledge() == Acknowledge.CLIENT || run.acknowledge() == Acknowledge.DUPS_OK) {
      with(
          "spring.jms.listener.session.transacted=false",
          "spring.jms.listener.session.acknowledge-mode="
              + run.acknowledge().name().toLowerCase(Locale.ROOT));
    }
  }

  /** Sets properties, each written as {@code name=value}. */
  AppBuilder with(String... settings) {
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      properties.put(parts[0], parts[1]);
    }
    return this;
  }

  /** Sets properties under {@code rm.queues.<queue>}. */
  AppBuilder withQueue(String... settings) {
    queueSettings.addAll(List.of(settings));
    return this;
  }

  AppBuilder otherQueue(String suffix) {
    queue += "-" + suffix;
    return this;
  }

  AppBuilder listeners(Class<?>... classes) {
    listeners = List.of(classes);
    return this;
  }

  AppBuilder bean(Object bean) {
    beans.add(bean);
    return this;
  }

  AppBuilder client(Function<Broker, ConnectionFactory> factory) {
    client = factory;
    return this;
  }

  AppBuilder ledger(Ledger shared) {
    ledger = shared;
    return this;
  }

  /** Lets the application write {@link Rows}, on a pool with room for every thread. */
  AppBuilder rows() {
    components.add(Workload.usesJpa(run.workload()) ? Rows.Jpa.class : Rows.Jdbc.class);
    components.add(Shipping.class);
    if (run.broker() != null) {
      // With a broker, a transacted template is what keeps a rolled-back order from being sent.
      with("spring.jms.template.session.transacted=true");
    }
    database = true;
    return with("spring.datasource.hikari.maximum-pool-size=20");
  }

  /** For listeners that fail on purpose, whose warnings would cost time. */
  AppBuilder quietFailures() {
    return with("logging.level.io.reliablemessaging.internal.listener=error");
  }

  AppBuilder web() {
    return with(
        "spring.main.web-application-type=servlet",
        "server.address=127.0.0.1",
        "server.port=0",
        "spring.mvc.servlet.load-on-startup=1",
        "server.shutdown=immediate",
        "management.endpoints.web.exposure.include=queues");
  }

  /** Starts the application with its listeners stopped. */
  App start() {
    Ledger used = ledger != null ? ledger : new Ledger(run.options().bodySize(), 1);
    SpringApplication application =
        new SpringApplication(
            Stream.concat(components.stream(), listeners.stream()).toArray(Class<?>[]::new));
    application.setDefaultProperties(allProperties());
    application.addInitializers((GenericApplicationContext context) -> register(context, used));
    return new App(application.run(), queue, used);
  }

  private Map<String, Object> allProperties() {
    List<String> excluded = new ArrayList<>();
    if (database) {
      Database server = run.requireDatabase();
      with(
          "spring.datasource.url=" + server.url(),
          "spring.datasource.username=" + server.username(),
          "spring.datasource.password=" + server.password());
    } else {
      excluded.add(NO_DATA_SOURCE);
    }
    if (!Workload.usesJpa(run.workload())) {
      excluded.add(NO_JPA);
    }
    if (run.provider() != Provider.MODULITH) {
      excluded.addAll(NO_MODULITH);
    }
    if (!run.options().observations()) {
      excluded.add(NO_OBSERVATIONS);
    }
    with("spring.autoconfigure.exclude=" + String.join(",", excluded), "benchmark.queue=" + queue);
    queueSettings.forEach(setting -> with("rm.queues." + queue + "." + setting));
    properties.putAll(run.properties());
    return properties;
  }

  private void register(GenericApplicationContext context, Ledger used) {
    context.getBeanFactory().registerSingleton("ledger", used);
    beans.forEach(
        bean -> context.getBeanFactory().registerSingleton(bean.getClass().getName(), bean));
    if (run.broker() != null) {
      CachingConnectionFactory factory = new CachingConnectionFactory(client.apply(run.broker()));
      factory.setSessionCacheSize(CACHED_SESSIONS);
      factory.setCacheConsumers(false);
      context.registerBean("jmsConnectionFactory", CachingConnectionFactory.class, () -> factory);
    }
  }
}
