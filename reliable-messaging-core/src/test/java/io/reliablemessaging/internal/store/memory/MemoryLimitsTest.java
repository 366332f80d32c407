package io.reliablemessaging.internal.store.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.internal.store.Batch;
import io.reliablemessaging.internal.store.Claim;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.MessageStore;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.Settlement;
import io.reliablemessaging.internal.store.StoreFixture;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.RowStore;
import io.reliablemessaging.internal.store.rows.Table;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The store in memory when the heap is short or the database is slow. */
class MemoryLimitsTest extends StoreFixture {

  private static final int QUARTER_OF_HEAP = 100_000;

  @AutoClose private final TestDatabase database = TestDatabase.create(TestStore.EMBEDDED);

  @Override
  protected TestDatabase database() {
    return database;
  }

  @Override
  protected MessageStore messages() {
    var table = new MemoryTable(clock, QUARTER_OF_HEAP, new AtomicLong());
    return ((RowStore) durable.messages()).beside(table, Duration.ofSeconds(1));
  }

  /** A container may allow as little as 10 MB of direct buffers, and sockets need them. */
  @Test
  void bodiesPastAQuarterOfTheHeapLeaveItAndTakeNoDirectBuffers() {
    List<String> texts = IntStream.range(0, 100).mapToObj(i -> i + "x".repeat(50_000)).toList();
    long direct = directBytes();
    texts.forEach(this::append);

    assertThat(store.refusal()).as("with 12 heaps of bodies").isNull();
    assertThat(directBytes() - direct).isLessThan(1_000_000);
    settle(Outcome.GIVE_BACK, drain(claimer));
    assertThat(texts(drain(claimer)).equals(texts)).as("all are intact and in order").isTrue();
  }

  @Test
  void eachStoreHasNativeMemoryOfItsOwn() {
    for (String text : List.of("in the first", "in the second")) {
      newQueue();
      append("x".repeat(QUARTER_OF_HEAP), text);
      assertThat(texts(claim(2)).get(1)).isEqualTo(text);
    }
  }

  @Test
  void aBodyInNativeMemoryOutlastsACommitThatFails() {
    append("x".repeat(QUARTER_OF_HEAP), "native");
    List<Claim> claims = claim(2);
    settle(Outcome.ACKNOWLEDGE, claims.subList(0, 1));
    var both = new Settlement(claims, Outcome.ACKNOWLEDGE, true);

    assertThatThrownBy(() -> store.commit(new Batch(List.of(), List.of(both), NODE)))
        .isInstanceOf(ClaimLostException.class);
    settle(Outcome.GIVE_BACK, claims);
    assertThat(texts(claim(2))).containsExactly("native");
  }

  /** A send in a transaction is admitted long before it is appended, and must then not be lost. */
  @Test
  void pastHalfOfTheHeapSendsAreRefusedButThoseAdmittedAreKept() {
    List<String> sent = new ArrayList<>();
    while (store.refusal() == null && sent.size() < 10_000) {
      sent.add("m" + sent.size());
      append(sent.get(sent.size() - 1));
    }
    assertThat(store.refusal()).contains("half of the Java heap", "max-messages", "-Xmx");
    assertThat(sent).hasSizeBetween(2 * QUARTER_OF_HEAP / 260, 2 * QUARTER_OF_HEAP / 240);
    sent.add("admitted earlier");
    append("admitted earlier");

    List<Claim> claims = drain(claimer);
    assertThat(texts(claims)).isEqualTo(sent);
    settle(Outcome.ACKNOWLEDGE, claims);
    assertThat(store.refusal()).isNull();
  }

  @Test
  void theTablesOfShardsShareTheHeap() {
    var used = new AtomicLong();
    var first = new MemoryTable(clock, QUARTER_OF_HEAP, used);
    var second = new MemoryTable(clock, QUARTER_OF_HEAP, used);
    for (MemoryTable table : List.of(first, second)) {
      assertThat(first.refusal()).isNull();
      store = ((RowStore) durable.messages()).beside(table, Duration.ofSeconds(1));
      IntStream.range(0, 3 * QUARTER_OF_HEAP / 2 / 250).forEach(i -> append("m"));
    }
    assertThat(second.refusal()).contains("half of the Java heap");

    first.close();
    assertThat(second.refusal()).isNull();
  }

  @Test
  void aDeadLetterThatWaitsForTheDatabaseHoldsUpNoSend() throws Exception {
    append("bad");
    List<Claim> bad = claim(1);
    var settling = new Thread(() -> settle(REJECT, bad));
    RowProbe.table(durable.messages())
        .use(
            Table.Mode.TRANSACTION,
            rows -> {
              settling.start();
              Awaitility.await().until(() -> settling.getState() == Thread.State.TIMED_WAITING);
              return assertThat(CompletableFuture.runAsync(() -> append("next")))
                  .succeedsWithin(Duration.ofSeconds(5));
            });
    settling.join();

    assertThat(deadLetters()).hasSize(1);
    assertThat(counts()).containsExactly(1L, 0L, 0L);
  }

  private static long directBytes() {
    return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
        .mapToLong(BufferPoolMXBean::getMemoryUsed)
        .sum();
  }
}
