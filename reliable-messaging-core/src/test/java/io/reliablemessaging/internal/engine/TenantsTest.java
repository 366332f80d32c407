package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tenants as consumers see them, through their prefetch. The stores' contract has the details. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.testing.TestStore#selected")
class TenantsTest {

  private static final String TENANT = "JMS_RM_Tenant";

  @Parameter TestStore store;
  private TestNodes nodes;

  @BeforeEach
  void createStore() {
    nodes = new TestNodes(store);
  }

  @AfterEach
  void closeStore() {
    nodes.close();
  }

  @Test
  void smallTenantsAreServedAtOnceBehindAHundredThousandMessages() throws JMSException {
    Engine engine = nodes.start();
    fill(engine, "q", 100_000, TENANT, "large");
    List<String> small = List.of("a", "b", "c", "d");
    for (String tenant : small) {
      send(engine, "q", tenant, TENANT, tenant);
    }
    send(engine, "q", "none");
    var client = new Client(engine, "q");

    assertThat(client.drain(20)).containsAll(small).contains("none");

    send(engine, "q", "later", TENANT, "a");
    // Only what the node had prefetched comes first.
    for (int ahead = 0; !client.receive().getText().equals("later"); ahead++) {
      assertThat(ahead).isLessThan(Tuning.PREFETCH_MAX + Tuning.CLAIM_MAX);
    }
  }

  @Test
  void eachTenantKeepsItsOrderWhenConsumersComeAndGo() throws JMSException {
    Engine engine = nodes.start();
    fill(engine, "q", 1000, TENANT, "a");
    fill(engine, "q", 1000, TENANT, "b");
    fill(engine, "q", 1000);
    Map<String, List<String>> seen = new HashMap<>();

    for (int visit = 0; visit < 10; visit++) {
      try (var client = new Client(engine, "q")) {
        for (int i = 0; i < 300; i++) {
          TextMessage message = client.receive();
          seen.computeIfAbsent(message.getStringProperty(TENANT), any -> new ArrayList<>())
              .add(message.getText());
        }
        client.work.commit();
      }
      if (visit == 4) {
        assertThat(seen.values()).hasSize(3).allMatch(own -> own.size() > 250);
      }
    }

    assertThat(seen.values()).allMatch(StoreContract.numbers(1000)::equals);
  }

  @Test
  void aSerialQueueKeepsOneOrderForAllTenants() throws JMSException {
    Engine engine = nodes.start(settings -> settings.queue("q").setRetrieval(Retrieval.SERIAL));
    fill(engine, "q", 2, TENANT, "a");
    send(engine, "q", "2");
    send(engine, "q", "3", TENANT, "b");
    send(engine, "q", "4", TENANT, "a");

    assertThat(new Client(engine, "q").drain(5)).isEqualTo(StoreContract.numbers(5));
  }

  @Test
  void aTenantAtItsMaxInFlightOnOneNodeIsPassedOnAnother() throws JMSException {
    Consumer<ReliableMessagingSettings> limited =
        settings -> settings.queue("q").getPerTenant().setMaxInFlight(1);
    Engine engine = nodes.start(limited);
    Engine other = store == TestStore.EMBEDDED ? engine : nodes.start(limited);
    fill(engine, "q", 50, TENANT, "large");
    var holder = new Client(engine, "q");
    assertThat(holder.receive().getText()).isEqualTo("0");

    send(engine, TestNodes.message("q", "small", 0, 0, 0, TENANT, "small"));
    var client = new Client(other, "q");
    assertThat(client.drain(1)).containsExactly("small");
    assertThat(client.receiveNoWait()).isNull();

    holder.work.commit();
    holder.close();
    assertThat(client.drain(2)).containsExactly("1", "2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void competingNodesKeepEachGroupsOrderAndEachTenantsLimit(boolean limited) throws Exception {
    Consumer<ReliableMessagingSettings> own =
        settings -> settings.queue("q").getPerTenant().setMaxInFlight(limited ? 2 : null);
    Engine engine = nodes.start(own);
    Engine other = store == TestStore.EMBEDDED ? engine : nodes.start(own);
    for (String tenant : List.of("a", "b", "c")) {
      fill(engine, "q", 150, TENANT, tenant);
      fill(engine, "q", 50, TENANT, tenant, "JMSXGroupID", tenant);
    }
    var left = new AtomicInteger(600);
    Map<String, AtomicInteger> inFlight = new ConcurrentHashMap<>();
    Map<String, List<String>> groups = new ConcurrentHashMap<>();
    Function<Engine, Callable<Integer>> consumer =
        node ->
            () -> {
              int most = 0;
              try (var client = new Client(node, "q")) {
                while (left.getAndDecrement() > 0) {
                  TextMessage message = client.receive();
                  String tenant = message.getStringProperty(TENANT);
                  var count = inFlight.computeIfAbsent(tenant, any -> new AtomicInteger());
                  most = Math.max(most, count.incrementAndGet());
                  if (message.propertyExists("JMSXGroupID")) {
                    groups
                        .computeIfAbsent(tenant, any -> new CopyOnWriteArrayList<>())
                        .add(message.getText());
                  }
                  LockSupport.parkNanos(1_000_000);
                  count.decrementAndGet();
                  client.work.commit();
                }
              }
              return most;
            };

    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<Integer>> results =
        threads.invokeAll(
            IntStream.range(0, 8).mapToObj(i -> consumer.apply(i < 4 ? engine : other)).toList());
    threads.shutdown();

    for (Future<Integer> most : results) {
      int peak = most.get();
      if (limited) {
        assertThat(peak).isLessThanOrEqualTo(2);
      }
    }
    assertThat(groups.values()).hasSize(3).allMatch(StoreContract.numbers(50)::equals);
  }

  @Test
  void aTenantGoesOnAtItsRateWithoutWaitingForAPoll() throws JMSException {
    Engine engine =
        nodes.start(
            settings -> {
              settings.getStore().setPollInterval(Duration.ofMinutes(1));
              settings.queue("q").getPerTenant().setRateLimit(10.0);
            });
    fill(engine, "q", 6, TENANT, "a");
    var client = new Client(engine, "q");
    long start = System.nanoTime();

    for (int i = 0; i < 6; i++) {
      assertThat(client.receive().getText()).isEqualTo(Integer.toString(i));
    }

    // Two go at once, and one more in each tenth of a second.
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(350));
  }
}
