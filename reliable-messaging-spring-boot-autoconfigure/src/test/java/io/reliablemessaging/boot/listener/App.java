package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.boot.ReliableMessagingAutoConfiguration;
import io.reliablemessaging.boot.internal.listener.ListenerAutoConfiguration;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.persistence.EntityManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jms.autoconfigure.JmsAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.support.TransactionTemplate;

/** A running application: the auto-configuration, a pool, a transaction manager, given beans. */
final class App implements AutoCloseable {

  static final Duration PATIENCE = Duration.ofSeconds(30);

  final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
  final Scripts scripts = new Scripts();
  final List<Observation.Context> observations = new CopyOnWriteArrayList<>();
  final TestDatabase database;
  final Stack stack;
  HikariDataSource pool;
  JdbcTemplate jdbc;
  JmsTemplate jms;
  private EntityManager entities;
  private int poolSize = 4;
  private Duration poolWait;

  @ImportAutoConfiguration({
    ReliableMessagingAutoConfiguration.class,
    ListenerAutoConfiguration.class,
    JmsAutoConfiguration.class
  })
  static class Messaging {}

  @EnableTransactionManagement(proxyTargetClass = true)
  static class Transactions {}

  App(Stack stack) {
    this(stack, TestDatabase.create(stack.store()));
  }

  App(Stack stack, TestDatabase database) {
    this.stack = stack;
    this.database = database;
    with(database.springProperties());
    with("rm.defaults.retry.delay=10ms", "rm.defaults.retry.max-delay=50ms");
  }

  static App embedded() {
    return new App(Stack.jdbc(TestStore.EMBEDDED));
  }

  App with(String... properties) {
    TestPropertyValues.of(properties).applyTo(context);
    return this;
  }

  App withPoolOf(int connections) {
    poolSize = connections;
    return this;
  }

  App withPoolWait(Duration wait) {
    poolWait = wait;
    return this;
  }

  App start(Class<?>... beans) {
    context.registerBean(Scripts.class, () -> scripts);
    if (stack.store() != TestStore.EMBEDDED) {
      registerDatabase();
    }
    if (stack.observed()) {
      context.registerBean(ObservationRegistry.class, this::observationRegistry);
    }
    Arrays.stream(beans).forEach(context::register);
    context.register(Messaging.class);
    try {
      context.refresh();
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
    jms = context.getBean("jmsTemplate", JmsTemplate.class);
    jms.setReceiveTimeout(PATIENCE.toMillis());
    if (jdbc != null) {
      inTransaction(
          () ->
              jdbc.execute(
                  "create table if not exists effect (id varchar(36) primary key, name varchar(200))"));
    }
    return this;
  }

  private void registerDatabase() {
    pool =
        database.dataSource(
            config -> {
              config.setAutoCommit(stack.autoCommit());
              config.setMaximumPoolSize(poolSize);
              if (poolWait != null) {
                config.setConnectionTimeout(poolWait.toMillis());
              }
              if (stack.store() == TestStore.MARIADB) {
                // Without these, its driver cannot abort a connection to a silent server.
                config.addDataSourceProperty("socketTimeout", "15000");
                config.addDataSourceProperty("connectTimeout", "5000");
              }
            });
    DataSource dataSource = stack.lazy() ? new LazyConnectionDataSourceProxy(pool) : pool;
    jdbc = new JdbcTemplate(dataSource);
    context.registerBean("dataSource", DataSource.class, () -> dataSource);
    PlatformTransactionManager manager =
        stack.jpa() ? jpaManager(dataSource) : new JdbcTransactionManager(dataSource);
    context.registerBean(
        "transactionManager",
        PlatformTransactionManager.class,
        () -> manager,
        definition -> definition.setPrimary(true));
    context.register(Transactions.class);
  }

  private PlatformTransactionManager jpaManager(DataSource dataSource) {
    var factory = new LocalContainerEntityManagerFactoryBean();
    factory.setDataSource(dataSource);
    factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
    factory.setManagedTypes(PersistenceManagedTypes.of(Effect.class.getName()));
    factory.afterPropertiesSet();
    entities = SharedEntityManagerCreator.createSharedEntityManager(factory.getObject());
    return new JpaTransactionManager(factory.getObject());
  }

  private ObservationRegistry observationRegistry() {
    ObservationRegistry registry = ObservationRegistry.create();
    registry
        .observationConfig()
        .observationHandler(
            new ObservationHandler<>() {
              @Override
              public boolean supportsContext(Observation.Context any) {
                return true;
              }

              @Override
              public void onStop(Observation.Context stopped) {
                observations.add(stopped);
              }
            });
    return registry;
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  QueueAdmin admin() {
    return bean(ReliableMessagingConnectionFactory.class).getQueueAdmin();
  }

  TransactionTemplate transaction() {
    return new TransactionTemplate(bean(PlatformTransactionManager.class));
  }

  void inTransaction(Runnable work) {
    transaction().executeWithoutResult(status -> work.run());
  }

  /** Writes a row in the thread's transaction. Under JPA it reaches the database at commit. */
  void write(String name) {
    if (entities != null) {
      entities.persist(new Effect(name));
    } else {
      jdbc.update("insert into effect values (?, ?)", UUID.randomUUID().toString(), name);
    }
  }

  int written(String name) {
    return count("select count(*) from effect where name = ?", name);
  }

  int count(String query, Object... arguments) {
    return transaction().execute(status -> jdbc.queryForObject(query, Integer.class, arguments));
  }

  /** Sends a message that a listener hands to the script. */
  void send(String queue, String text, Scripts.Script script) {
    scripts.on(text, script);
    jms.convertAndSend(queue, text);
  }

  /** Sends the texts queue0, queue1 and so on in one commit. */
  void sendMany(String queue, int messages) {
    sendTogether(queue, IntStream.range(0, messages).mapToObj(i -> queue + i).toArray());
  }

  void sendTogether(String queue, Object... payloads) {
    try (Connection connection = jms.getConnectionFactory().createConnection()) {
      Session session = connection.createSession(Session.SESSION_TRANSACTED);
      var producer = session.createProducer(session.createQueue(queue));
      for (Object payload : payloads) {
        producer.send(jms.getMessageConverter().toMessage(payload, session));
      }
      session.commit();
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Takes all that was committed to the queue before this call. */
  List<Object> drain(String queue) {
    String end = UUID.randomUUID().toString();
    jms.convertAndSend(queue, end);
    List<Object> bodies = new ArrayList<>();
    for (Object body = next(queue); !body.equals(end); body = next(queue)) {
      bodies.add(body);
    }
    return bodies;
  }

  private Object next(String queue) {
    return Objects.requireNonNull(jms.receiveAndConvert(queue), "Nothing came from " + queue);
  }

  /** Waits until the store has no message of the queue that could still be delivered. */
  void awaitAcknowledged(String queue) {
    until(() -> unacknowledged(queue) == 0);
  }

  /** Reads the store directly, past the application's pool and the provider's cached counts. */
  long unacknowledged(String queue) {
    return new JdbcTemplate(database.dataSource())
        .queryForObject(
            """
            select coalesce(sum(m.messages), 0) from rm_message m join rm_queue q on q.id = m.queue_id
            where q.name = ? and m.state <> ?
            """,
            Long.class,
            queue,
            State.DELIVERED.code());
  }

  LocalListeners.Entry listenerOn(String destination) {
    return Engines.of(bean(ReliableMessagingConnectionFactory.class)).listeners().all().stream()
        .filter(listener -> listener.destination().equals(destination))
        .findFirst()
        .orElseThrow();
  }

  DefaultMessageListenerContainer container(String id) {
    return (DefaultMessageListenerContainer)
        bean(JmsListenerEndpointRegistry.class).getListenerContainer(id);
  }

  static void until(Callable<Boolean> condition) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .until(condition);
  }

  static void pass(CountDownLatch latch) throws InterruptedException {
    assertThat(latch.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)).as("latch opened").isTrue();
  }

  @Override
  public void close() {
    context.close();
    database.close();
  }
}
