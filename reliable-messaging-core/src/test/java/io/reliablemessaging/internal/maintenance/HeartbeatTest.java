package io.reliablemessaging.internal.maintenance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.NodeStore;
import io.reliablemessaging.internal.store.NodeStore.Node;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A lease of 15 s, so a heartbeat every 3 s. The heartbeat's thread runs only when told to. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HeartbeatTest {

  private static final long OTHER = 7;

  private final ManualClock clock = new ManualClock();
  private final Lease lease = new Lease(clock);
  private final Map<Long, Long> leases = new ConcurrentHashMap<>();
  private final AtomicInteger recoveries = new AtomicInteger();
  private final Phaser turns = new Phaser(2);
  private volatile boolean emptied;
  private Heartbeat heartbeat;

  @BeforeEach
  void start() {
    Class<?>[] types = {DurableStore.class, MessageStore.class, NodeStore.class};
    Object store = Proxy.newProxyInstance(getClass().getClassLoader(), types, this::answer);
    heartbeat = new Heartbeat((DurableStore) store, lease, ofSeconds(15), clock, null);
    heartbeat.deliverTo(queueId -> {}, recoveries::incrementAndGet);
    turns.arriveAndAwaitAdvance();
  }

  private Object answer(Object store, Method method, Object[] args) {
    return switch (method.getName()) {
      case "messages", "nodes", "reserved", "wakeUp" -> store;
      case "isExclusive" -> false;
      case "readTime" -> clock.millis();
      case "wasEmptiedSince" -> emptied;
      case "register" -> leases.put(((Node) args[0]).id(), ((Node) args[0]).leaseUntil());
      case "renew" -> leases.replace((Long) args[0], (Long) args[1]) != null;
      case "remove" -> leases.remove(args[0]) != null;
      case "all" ->
          leases.keySet().stream().map(id -> new Node(id, "h", 0, leases.get(id))).toList();
      case "awaitWakeUps" -> {
        turns.arriveAndAwaitAdvance();
        turns.arriveAndAwaitAdvance();
        yield List.of();
      }
      default -> throw new AssertionError(method);
    };
  }

  /** Moves the clock while the node is frozen, and then lets it do what has become due. */
  private void wakeAfter(Duration time) {
    clock.advance(time);
    turns.arriveAndAwaitAdvance();
    turns.arriveAndAwaitAdvance();
  }

  private void beat(int times) {
    for (int i = 0; i < times; i++) {
      wakeAfter(ofSeconds(3));
    }
  }

  @AfterEach
  void stop() {
    heartbeat.stop();
    turns.forceTermination();
  }

  @Test
  void aLeaseEndsOneLeaseTimeAfterTheLastHeartbeat() {
    beat(10);

    clock.advance(ofMillis(14_999));
    assertThat(lease.isValid()).isTrue();
    clock.advance(ofMillis(1));
    assertThat(lease.isValid()).isFalse();
    assertThat(leases).containsExactly(Map.entry(lease.owner(), clock.millis()));
  }

  @Test
  void aSilentNodeIsRecoveredAtTheFirstHeartbeatAfterItsLease() {
    leases.put(OTHER, clock.millis() + 15_000);

    beat(5);
    assertThat(recoveries).hasValue(0);
    beat(1);
    assertThat(recoveries).hasValue(1);
    assertThat(leases).containsOnlyKeys(lease.owner());
  }

  @Test
  void aStartingNodeGivesTheOthersTwoHeartbeatsToShowUp() {
    leases.put(OTHER, 0L);

    beat(1);
    assertThat(leases).containsKey(OTHER);
    beat(1);
    assertThat(leases).doesNotContainKey(OTHER);
  }

  @Test
  void aNodeThatWasSilentItselfJudgesNobodyForALease() {
    leases.put(OTHER, clock.millis() + 15_000);

    wakeAfter(ofSeconds(60));
    beat(4);
    assertThat(leases).containsKey(OTHER);
    beat(1);
    assertThat(leases).doesNotContainKey(OTHER);
  }

  @Test
  void aLapsedLeaseGoesOnUnlessTheNodeWasJudgedDead() {
    long first = lease.owner();

    wakeAfter(ofSeconds(60));
    assertThat(lease.owner()).isEqualTo(first);

    leases.clear();
    wakeAfter(ofSeconds(60));
    assertThat(lease.owner()).isNotEqualTo(first);
    assertThat(lease.isValid()).isTrue();
  }

  @Test
  void emptiedTablesCostTheNodeItsIdOnlyIfItsLeaseHadLapsed() {
    long first = lease.owner();
    emptied = true;

    leases.clear();
    beat(1);
    assertThat(leases).containsOnlyKeys(first);

    leases.clear();
    wakeAfter(ofSeconds(15));
    assertThat(leases).hasSize(1).doesNotContainKey(first);
  }
}
