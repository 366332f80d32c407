package io.reliablemessaging.boot.listener;

import io.reliablemessaging.testing.TcpProxy;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.TextMessage;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.transaction.annotation.Transactional;

/**
 * An application with one connection and a transactional listener, which reaches each database
 * server through a {@link Wire}, by JDBC and by JPA.
 */
@ParameterizedClass
@MethodSource("stacks")
@Timeout(60)
abstract class OnEachServer {

  static App app;
  static Wire wire;

  /** Sessions that are not the application's. */
  static JdbcTemplate others;

  private static TcpProxy proxy;

  @Parameter Stack stack;

  /** Names the test's queue, its rows and its message to the listener. */
  final String name = "q-" + UUID.randomUUID();

  static class Listener {
    @Autowired Scripts scripts;

    @JmsListener(destination = "in")
    @JmsListener(destination = "deleting")
    @Transactional
    void on(TextMessage message) throws Exception {
      scripts.run(message);
    }
  }

  static Stream<Stack> stacks() {
    return Stream.of(
        new Stack(TestStore.POSTGRESQL, false, true, false, false),
        new Stack(TestStore.POSTGRESQL, true, false, true, false),
        new Stack(TestStore.MARIADB, false, false, true, false),
        new Stack(TestStore.MARIADB, true, true, false, false));
  }

  @BeforeParameterizedClassInvocation
  static void start(Stack stack) {
    TestDatabase database = TestDatabase.create(stack.store());
    proxy = TcpProxy.to(database);
    wire = new Wire(proxy);
    app = new App(stack, database.through(proxy.port())).withPoolOf(1);
    app.with("rm.queues.deleting.deletion=immediate").start(Listener.class);
    others = new JdbcTemplate(app.database.dataSource());
    others.execute("alter table rm_message add constraint refused check (jms_priority <> 9)");
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (app != null) {
      app.close();
      proxy.close();
      app = null;
    }
  }

  @BeforeEach
  void forgetErrors() {
    app.scripts.errors.clear();
  }

  void send(String text) {
    app.jms.convertAndSend(name, text);
  }

  /** Sends a message that the database will not store. */
  void sendRefused() {
    app.jms.execute(
        name,
        (session, producer) -> {
          producer.setPriority(9);
          producer.send(session.createTextMessage("refused"));
          return null;
        });
  }
}
