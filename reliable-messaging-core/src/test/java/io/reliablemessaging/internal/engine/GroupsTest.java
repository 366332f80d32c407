package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.maintenance.Tidying;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** What hot and stuck message groups cost a node, and what lets them go on. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.testing.TestStore#databases")
class GroupsTest {

  private static final String GROUP = "JMSXGroupID";
  private static final int STUCK = 200;

  @AutoClose private final TestNodes nodes;
  private final CountedStatements statements;

  GroupsTest(TestStore store) {
    nodes = new TestNodes(store);
    statements = new CountedStatements(nodes.database.dataSource());
  }

  /** A node that never searches for stalled groups by itself. */
  private Engine start() {
    Engine engine = nodes.start(statements, settings -> settings.queue("q").setPrefetch("50"));
    engine.durable().duties().stop();
    return engine;
  }

  @Test
  void aHotGroupNeedsFewClaims() throws Exception {
    Engine engine = start();
    fill(engine, "q", 400, GROUP, "hot");

    assertThat(new Client(engine, "q").drain(400)).isEqualTo(StoreContract.numbers(400));

    assertThat(statements.containing("SET state = 4")).isBetween(1L, 400L / 5);
  }

  @Test
  void groupsWithNothingWaitingNeedFewClaims() throws Exception {
    Engine engine = start();
    Outgoing[] messages = new Outgoing[400];
    for (int i = 0; i < messages.length; i++) {
      messages[i] = message("q", "text", 4, 0, 0, GROUP, "group " + i);
    }
    send(engine, messages);

    new Client(engine, "q").drain(400);

    assertThat(statements.containing("rm_gate WHERE queue_id = ? FOR UPDATE"))
        .isBetween(1L, 400L / 4);
  }

  @Test
  void aPurgeLetsTheGroupsGoThatItFrees() throws Exception {
    Engine engine = start();
    Client client = stick(engine);
    var admin = new StoreAdmin(engine);

    assertThat(
            admin.purge(
                "q", MessageFilter.bySelector("JMSXGroupID = '7'").in(MessageState.DELAYED)))
        .isOne();
    assertThat(client.drain(1)).containsExactly("next of 7");

    admin.purge("q", MessageFilter.all().in(MessageState.DELAYED));
    assertThat(receive(client, STUCK - 1)).allMatch(text -> text.startsWith("next"));
  }

  @Test
  void aPurgeOfEverythingHandsNothingOut() throws Exception {
    Engine engine = start();
    Client client = stick(engine);
    var receive = new FutureTask<>(() -> client.drain(1));
    new Thread(receive).start();

    assertThat(new StoreAdmin(engine).purge("q", MessageFilter.all())).isEqualTo(2 * STUCK);

    send(engine, "q", "later", GROUP, "7");
    assertThat(receive.get()).containsExactly("later");
  }

  @Test
  void expiryLetsTheGroupsGoThatItFrees() throws Exception {
    Engine engine = start();
    Client client = stick(engine);
    new JdbcTemplate(nodes.database.dataSource())
        .update("UPDATE rm_message SET expires_at = 1 WHERE state = 2");

    new Tidying(engine.catalog(), engine.durable().consumers(), head -> {}).expire();

    assertThat(receive(client, STUCK)).allMatch(text -> text.startsWith("next"));
  }

  @Test
  void deadLettersLetTheirGroupsGo() throws Exception {
    Engine engine = start();
    Client client = stick(engine);
    new StoreAdmin(engine).release("q", MessageFilter.all().in(MessageState.DELAYED));
    assertThat(receive(client, STUCK)).allMatch(text -> text.startsWith("first"));

    client.work.failWith(Failure.deadLetter(DeadReason.REJECTED, null));
    client.work.rollback();

    assertThat(receive(client, STUCK)).allMatch(text -> text.startsWith("next"));
  }

  @Test
  void stuckGroupsCostAnIdleNodeNoClaimAndFewStatements() throws Exception {
    Engine engine = start();
    Client client = stick(engine);
    assertThat(client.receiveNoWait()).isNull();
    var tidying = new Tidying(engine.catalog(), engine.durable().consumers(), head -> {});
    tidying.tidy();
    statements.clear();

    assertThat(tidying.tidy()).as("more to do at once").isFalse();
    assertThat(client.receive(1000)).isNull();

    assertThat(statements.ofThisThread()).isBetween(1L, 3L);
    // One claim may have been under way.
    assertThat(statements.containing("FOR UPDATE")).isLessThanOrEqualTo(2);
  }

  @Test
  void aNodeThatStopsLetsItsGroupsGo() throws Exception {
    Engine engine = start();
    fill(engine, "q", 2, GROUP, "g");
    var client = new Client(engine, "q");
    client.receive();
    assertThat(new Client(engine, "q").receiveNoWait()).isNull();
    Engine other = start();
    await().until(() -> count(other, "q", State.PARKED) == 1);

    engine.durable().consumers().stop();
    client.work.commit();
    engine.close();

    assertThat(count(other, "q", State.READY)).isOne();
  }

  @Test
  void anAcknowledgementThatComesTooLateLetsNoOtherMessageOfItsGroupOut() throws Exception {
    Engine engine = start();
    Engine other = start();
    var jdbc = new JdbcTemplate(nodes.database.dataSource());
    String current = "SELECT min(id) FROM rm_message WHERE state = 4";
    // Opens the pool now, so that the look below is quick.
    jdbc.queryForObject(current, Long.class);
    fill(engine, "q", 20, GROUP, "g");
    var client = new Client(engine, "q");
    // Its acknowledgements are written in the background, where a lost claim is no error.
    client.work.runInContainer();
    client.drain(5);
    client.receive();

    // As if an operator had released the message on the other node, which then claimed it.
    jdbc.update(
        "UPDATE rm_message SET place = ? WHERE id = ?",
        other.lease().owner(),
        jdbc.queryForObject(current, Long.class));
    client.work.commit();

    assertThat(client.receive(1000)).isNull();
  }

  @Test
  void groupsKeepTheirOrderThroughRetriesAndConsumersThatComeAndGo() throws Exception {
    List<Engine> engines = List.of(start(), start());
    List<String> groups = List.of("a", "b", "c");
    Map<String, List<String>> seen = new ConcurrentHashMap<>();
    groups.forEach(group -> seen.put(group, new CopyOnWriteArrayList<>()));
    Set<String> busy = ConcurrentHashMap.newKeySet();
    var left = new AtomicInteger(200 * groups.size());
    List<Callable<Void>> work = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      Engine engine = engines.get(i % 2);
      String selector = i == 3 ? "JMSXGroupID <> 'a'" : null;
      boolean lazy = i < 2;
      var random = new Random(i);
      work.add(
          () -> {
            while (left.get() > 0) {
              try (var client = new Client(engine, "q", selector)) {
                if (lazy) {
                  client.work.runInContainer();
                }
                for (TextMessage message;
                    random.nextInt(30) > 0 && (message = client.receive(100)) != null; ) {
                  String group = message.getStringProperty(GROUP);
                  assertThat(busy.add(group)).isTrue();
                  boolean fails = !message.getJMSRedelivered() && random.nextInt(15) == 0;
                  if (!fails) {
                    seen.get(group).add(message.getText());
                    left.decrementAndGet();
                  }
                  Thread.yield();
                  busy.remove(group);
                  if (fails) {
                    client.work.failWith(Failure.retryAfter(Duration.ofMillis(2), null));
                    client.work.rollback();
                  } else {
                    client.work.commit();
                  }
                }
              }
            }
            return null;
          });
    }
    for (String group : groups) {
      work.add(
          () -> {
            for (String number : StoreContract.numbers(200)) {
              send(engines.get(0), "q", number, GROUP, group);
            }
            return null;
          });
    }

    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Future<Void> done : threads.invokeAll(work, 60, TimeUnit.SECONDS)) {
        done.get();
      }
    } finally {
      threads.shutdownNow();
    }

    assertThat(seen.values()).containsOnly(StoreContract.numbers(200));
  }

  /** Makes groups whose first message waits an hour for its retry, with the next one parked. */
  private Client stick(Engine engine) throws JMSException {
    List<Outgoing> messages = new ArrayList<>();
    for (String group : StoreContract.numbers(STUCK)) {
      messages.add(message("q", "first of " + group, 4, 0, 0, GROUP, group));
      messages.add(message("q", "next of " + group, 4, 0, 0, GROUP, group));
    }
    send(engine, messages.toArray(Outgoing[]::new));
    var client = new Client(engine, "q");
    receive(client, STUCK);
    client.work.failWith(Failure.retryAfter(Duration.ofHours(1), null));
    client.work.rollback();
    assertThat(client.receiveNoWait()).isNull();
    await().until(() -> count(engine, "q", State.PARKED) == STUCK);
    return client;
  }

  private static List<String> receive(Client client, int count) throws JMSException {
    List<String> texts = new ArrayList<>();
    while (texts.size() < count) {
      texts.add(client.receive().getText());
    }
    return texts;
  }
}
