package io.reliablemessaging.boot;

import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.util.Map;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** Applications that start one after another, or side by side, on one store. */
final class Deployments implements AutoCloseable {

  private final TestDatabase database;

  Deployments(TestStore store) {
    database = TestDatabase.create(store);
  }

  /** An empty name leaves the application without one. */
  ApplicationContextRunner of(String name, String... properties) {
    return Contexts.withDatabase(database.directory(), database.springProperties())
        .withPropertyValues("spring.application.name=" + name, "rm.store.lease=3s")
        .withPropertyValues(properties);
  }

  JdbcTemplate sql() {
    return new JdbcTemplate(database.dataSource());
  }

  static QueueAdmin admin(ApplicationContext context) {
    return context.getBean(ReliableMessagingConnectionFactory.class).getQueueAdmin();
  }

  static Map<String, Object> inForce(ApplicationContext context, String queue) {
    return admin(context).describe(queue).settings();
  }

  @Override
  public void close() {
    database.close();
  }
}
