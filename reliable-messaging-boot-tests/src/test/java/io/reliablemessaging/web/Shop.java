package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.testing.TcpProxy;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.openqa.selenium.Keys;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.messaging.handler.annotation.SendTo;

/**
 * An application on PostgreSQL, deployed as in production: behind a reverse proxy with a path
 * prefix, and behind Spring Security's login page and CSRF protection.
 */
final class Shop implements AutoCloseable {

  static final String ODD_NAME = "shop/<i 注文&amp;100%";

  final WebApp app;
  final ReverseProxy proxy;
  final QueueClient client;
  final QueueAdmin admin;

  private final Browser browser;
  private final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
  private final TcpProxy cable = TcpProxy.to(database);

  static class Beans {

    /** A message whose text is not among these fails, with that text as the error. */
    final Set<String> accepted = ConcurrentHashMap.newKeySet();

    @Bean
    HikariDataSource dataSource(
        @Value("${spring.datasource.url}") String url,
        @Value("${spring.datasource.username}") String username,
        @Value("${spring.datasource.password}") String password) {
      var pool = new HikariDataSource();
      pool.setJdbcUrl(url);
      pool.setUsername(username);
      pool.setPassword(password);
      return pool;
    }

    @Bean
    ActiveMQConnectionFactory broker() {
      return new ActiveMQConnectionFactory(
          "vm://shop?broker.persistent=false&broker.useJmx=false&broker.useShutdownHook=false");
    }

    @JmsListener(destination = ODD_NAME)
    @JmsListener(destination = "bank")
    @JmsListener(destination = "invoices")
    @JmsListener(destination = "retried")
    @JmsListener(destination = "returns")
    @JmsListener(destination = "shipping")
    @JmsListener(destination = "webhooks")
    @JmsListener(destination = "many-errors")
    void handle(TextMessage message) throws JMSException {
      if (!accepted.contains(message.getText())) {
        throw new IllegalStateException(message.getText());
      }
    }

    @JmsListener(destination = "orders")
    @SendTo("shipping")
    String order(String order) {
      return order;
    }
  }

  Shop(WebApplicationType stack, Browser browser) {
    this.browser = browser;
    Stream<String> settings =
        Stream.of(
            WebApp.SECURED,
            "spring.security.user.name=op",
            "spring.security.user.password={noop}pw",
            "server.request.header.forwarded.strategy=framework",
            "server.request.header.forwarded.use-prefix=true",
            "management.endpoint.queues.access=unrestricted",
            "management.endpoint.queues.show-values=when-authorized",
            "rm.primary=true",
            "rm.store.temporary=false",
            "rm.defaults.max-deliveries=1",
            "rm.defaults.retention=1h",
            "rm.queues.bank.on-outage=wait",
            "rm.queues.bank.max-deliveries=20",
            "rm.queues.bank.retry.delay=1h",
            "rm.queues.bank.retry.max-delay=1h",
            "rm.queues.outbox.kind=relay",
            "rm.queues.outbox.target.type=jms",
            "rm.queues.outbox.target.destination=order-events",
            "rm.queues.retried.max-deliveries=20",
            "rm.queues.retried.retry.delay=1h",
            "rm.queues.shipping.max-deliveries=3",
            "rm.queues.tight.max-messages=2",
            "rm.queues.tight.when-full=fail");
    Stream<String> connection = Stream.of(database.through(cable.port()).springProperties());
    app =
        new WebApp(
            stack,
            List.of(Beans.class),
            Stream.concat(settings, connection).toArray(String[]::new));
    // Hundreds of messages fail on purpose, each with a stack trace.
    app.bean(LoggingSystem.class).setLogLevel("io.reliablemessaging", LogLevel.ERROR);
    proxy = new ReverseProxy(app.url());
    client = app.bean(QueueClient.class);
    admin = app.bean(QueueAdmin.class);
  }

  void signIn() {
    browser.open(page());
    browser.awaitText("button", "Sign in");
    browser.all("#username").get(0).sendKeys("op", Keys.TAB, "pw", Keys.ENTER);
    browser.awaitText("#live", "Live");
    // The login page asks for an icon outside the prefix.
    browser.errors();
  }

  void open() {
    open("");
  }

  private void open(String screen) {
    browser.open(page() + screen);
    browser.awaitText("#live", "Live");
  }

  void open(String queue, String tab) {
    open("#queue=" + URLEncoder.encode(queue, StandardCharsets.UTF_8) + "&tab=" + tab);
  }

  private String page() {
    return proxy.url() + "/actuator/queues/dashboard";
  }

  void send(String queue, int count, String text) {
    client.to(queue).sendAll(Collections.nCopies(count, text));
  }

  void accept(String text) {
    app.bean(Beans.class).accepted.add(text);
  }

  QueueStatus status(String queue) {
    return admin.describe(queue).status();
  }

  void awaitDeadLetters(String queue, long count) {
    Browser.eventually(() -> assertThat(status(queue).deadLetters()).isEqualTo(count));
  }

  void databaseAnswers(boolean answers) {
    cable.tap(() -> (toServer, bytes) -> answers);
    cable.cut();
  }

  @Override
  public void close() {
    browser.leave();
    proxy.close();
    app.bean(LoggingSystem.class).setLogLevel("io.reliablemessaging", LogLevel.INFO);
    app.close();
    cable.close();
    database.close();
  }
}
