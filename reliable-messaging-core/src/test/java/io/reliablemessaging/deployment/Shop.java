package io.reliablemessaging.deployment;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import java.time.Duration;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.annotation.EnableJms;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.core.MessagePostProcessor;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** An application that sends with each purchase, and ships it from a transactional listener. */
final class Shop implements AutoCloseable {

  static final String QUEUE = "orders";

  final JdbcTemplate jdbc;
  final ReliableMessagingConnectionFactory node;
  final Queue<Throwable> listenerFailures = new ConcurrentLinkedQueue<>();
  final AtomicInteger deliveries = new AtomicInteger();
  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();
  private final TransactionTemplate transaction;
  private final JmsTemplate jms;

  @EnableJms
  @EnableTransactionManagement
  static class Wiring {}

  static class Shipping {

    private final Shop shop;

    Shipping(Shop shop) {
      this.shop = shop;
    }

    @JmsListener(destination = QUEUE, concurrency = "3-3")
    @Transactional
    public void ship(String id) {
      shop.deliveries.incrementAndGet();
      shop.jdbc.update("INSERT INTO shipment VALUES (?)", id);
    }
  }

  Shop(DataSource dataSource) {
    this(dataSource, settings -> {});
  }

  Shop(DataSource dataSource, Consumer<ReliableMessagingSettings> customizer) {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
    settings.getSweeper().setInterval(Duration.ofMillis(100));
    settings.queue(QUEUE).setRequireExactlyOnce(true);
    customizer.accept(settings);
    node = new ReliableMessagingConnectionFactory(settings, dataSource);
    jdbc = new JdbcTemplate(dataSource);
    jms = new JmsTemplate(node);
    var manager = new JdbcTransactionManager(dataSource);
    transaction = new TransactionTemplate(manager);
    var containers = new ReliableListenerContainerFactory();
    containers.setConnectionFactory(node);
    containers.setErrorHandler(listenerFailures::add);
    containers.setRecoveryInterval(200L);
    context.registerBean("transactionManager", JdbcTransactionManager.class, () -> manager);
    context.registerBean(
        "jmsListenerContainerFactory", ReliableListenerContainerFactory.class, () -> containers);
    context.registerBean(Shipping.class, () -> new Shipping(this));
    context.register(Wiring.class);
    context.refresh();
  }

  /** Neither table has a key, so a duplicate shows and no two transactions conflict. */
  static void createTables(DataSource dataSource) {
    var jdbc = new JdbcTemplate(dataSource);
    jdbc.execute("CREATE TABLE purchase (id varchar(36))");
    jdbc.execute("CREATE TABLE shipment (id varchar(36))");
  }

  String purchase(MessagePostProcessor decoration) {
    String id = UUID.randomUUID().toString();
    transaction.executeWithoutResult(
        status -> {
          jms.convertAndSend(QUEUE, id, decoration);
          jdbc.update("INSERT INTO purchase VALUES (?)", id);
        });
    return id;
  }

  @Override
  public void close() {
    context.close();
    node.close();
  }
}
