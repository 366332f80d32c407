package io.reliablemessaging.shards;

import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.internal.background.Doze;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.ShardSet;
import io.reliablemessaging.listener.ReliableListenerContainerFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.annotation.EnableJms;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** An application whose purchases, shipments and queues are all split by tenant. */
final class ShardedShop implements AutoCloseable {

  static final Duration PATIENCE = Duration.ofSeconds(60);
  static final int THREADS = 4;

  final Router tenants;
  final ReliableMessagingConnectionFactory node;
  final JmsTemplate jms;
  final JdbcTemplate jdbc;
  final TransactionTemplate transaction;

  /** Runs in the listener, with the message's text. */
  volatile Consumer<String> onShip = id -> {};

  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();

  @EnableJms
  @EnableTransactionManagement
  static class Wiring {}

  static class Shipping {

    private final ShardedShop shop;

    Shipping(ShardedShop shop) {
      this.shop = shop;
    }

    @JmsListener(destination = "orders", concurrency = THREADS + "-" + THREADS)
    @SendTo("shipped")
    @Transactional
    public String ship(String id, @Header("JMS_RM_Shard") String shard) {
      shop.onShip.accept(id);
      shop.jdbc.update("INSERT INTO shipment VALUES (?)", shard + ":" + id);
      return id;
    }
  }

  ShardedShop(Router tenants) {
    this(tenants, settings -> {});
  }

  ShardedShop(Router tenants, Consumer<ReliableMessagingSettings> customizer) {
    this.tenants = tenants;
    var settings = new ReliableMessagingSettings();
    settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
    settings.getSweeper().setInterval(Duration.ofMillis(200));
    settings.queue("orders").setRequireExactlyOnce(true);
    customizer.accept(settings);
    node = new ReliableMessagingConnectionFactory(settings, tenants.routing, tenants);
    jdbc = new JdbcTemplate(tenants.routing);
    jms = new JmsTemplate(node);
    jms.setReceiveTimeout(PATIENCE.toMillis());
    transaction = new TransactionTemplate(new JdbcTransactionManager(tenants.routing));
    until(
        () ->
            node.getQueueAdmin().shards().stream()
                .noneMatch(shard -> "It is being opened.".equals(shard.error())));
  }

  ShardedShop listen() {
    var containers = new ReliableListenerContainerFactory();
    containers.setConnectionFactory(node);
    context.registerBean(
        "transactionManager", PlatformTransactionManager.class, transaction::getTransactionManager);
    context.registerBean(
        "jmsListenerContainerFactory", ReliableListenerContainerFactory.class, () -> containers);
    context.registerBean(Shipping.class, () -> new Shipping(this));
    context.register(Wiring.class);
    context.refresh();
    return this;
  }

  static <T extends DataSource> T withTables(T dataSource) {
    new JdbcTemplate(dataSource).execute("CREATE TABLE shipment (id varchar(80))");
    return dataSource;
  }

  static void until(Callable<Boolean> condition) {
    await().atMost(PATIENCE).pollInterval(Duration.ofMillis(20)).until(condition);
  }

  void send(String shard, String queue, String... texts) {
    tenants.runIn(
        shard,
        () ->
            transaction.executeWithoutResult(
                status -> Stream.of(texts).forEach(text -> jms.convertAndSend(queue, text))));
  }

  <T> T in(String shard, Supplier<T> work) {
    var result = new AtomicReference<T>();
    tenants.runIn(shard, () -> result.set(work.get()));
    return result.get();
  }

  List<String> shipped(String shard) {
    return in(shard, () -> jdbc.queryForList("SELECT id FROM shipment", String.class));
  }

  ShardStatus status(String shard) {
    return node.getQueueAdmin().shards().stream()
        .filter(one -> one.name().equals(shard))
        .findAny()
        .orElse(null);
  }

  Doze doze(String shard) {
    return ((ShardSet) Engines.shardsOf(node)).engine(shard).scheduler().doze();
  }

  @Override
  public void close() {
    context.close();
    node.close();
  }
}
