package io.reliablemessaging.deployment;

import static io.reliablemessaging.internal.engine.TestNodes.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.State;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.springframework.jms.core.MessagePostProcessor;

/** Two threads for each shop, which make purchases until they are stopped. */
final class Traffic implements AutoCloseable {

  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final List<Shop> shops;
  private final Set<String> confirmed = ConcurrentHashMap.newKeySet();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  Traffic(Shop... shops) {
    this(message -> message, shops);
  }

  Traffic(MessagePostProcessor decoration, Shop... shops) {
    this.shops = List.of(shops);
    for (Shop shop : shops) {
      threads.execute(() -> run(shop, decoration));
      threads.execute(() -> run(shop, decoration));
    }
  }

  private void run(Shop shop, MessagePostProcessor decoration) {
    while (!threads.isShutdown()) {
      try {
        confirmed.add(shop.purchase(decoration));
      } catch (RuntimeException e) {
        failures.add(e);
      }
      // Keeps the queue nearly empty, which is where claims meet uncommitted sends.
      LockSupport.parkNanos(5_000_000);
    }
  }

  void awaitMore(int purchases) {
    int wanted = confirmed.size() + purchases;
    await().atMost(PATIENCE).until(() -> confirmed.size() >= wanted);
  }

  /** Stops, and checks that each purchase is shipped once and no transaction failed. */
  void assertUndisturbed() {
    assertShippedOnce();
    assertThat(failures).isEmpty();
    assertThat(shops).allSatisfy(shop -> assertThat(shop.listenerFailures).isEmpty());
  }

  /** Stops, and checks that each confirmed purchase is stored and each stored one shipped once. */
  void assertShippedOnce() {
    close();
    Shop shop = shops.get(0);
    MessageStore store = Engines.of(shop.node).store().messages();
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                store.heads(State.READY, State.CLAIMED).isEmpty()
                    && ids(shop, "shipment").size() >= ids(shop, "purchase").size());
    assertThat(Set.copyOf(ids(shop, "purchase"))).containsAll(confirmed);
    assertThat(ids(shop, "shipment")).isNotEmpty().isEqualTo(ids(shop, "purchase"));
  }

  private static List<String> ids(Shop shop, String table) {
    return shop.jdbc.queryForList("SELECT id FROM " + table + " ORDER BY id", String.class);
  }

  @Override
  public void close() {
    threads.shutdown();
    await().atMost(PATIENCE).until(threads::isTerminated);
  }
}
