package io.reliablemessaging.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.internal.engine.TimedNodes.Node;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Schedules on each store, with two nodes where it can have them. */
@ParameterizedClass
@EnumSource(TestStore.class)
class SchedulesTest extends OnSchedules {

  @Parameter TestStore store;

  @BeforeEach
  void start() {
    open(store);
    node = nodes.startAll(settings -> settings.queue("q"));
  }

  @Test
  void eachTickMakesOneMessageWhileAllNodesTickAndSchedulesAreSentAgain() throws Exception {
    List<String> keys = IntStream.range(0, 20).mapToObj(i -> "key" + i).toList();
    keys.forEach(key -> schedule(key, HOURLY).send(""));
    awaitTicks();

    for (int hour = 1; hour <= 6; hour++) {
      skipTo(hour, 0);
      if (hour > 2) {
        // The second has the same ticks as long as the test lasts.
        String cron = hour % 2 == 0 ? HOURLY : "0 0 0-12 * * *";
        keys.forEach(key -> schedule(key, cron).send(""));
      }
      Instant time = at(hour);
      assertThat(ticks())
          .containsExactlyInAnyOrderElementsOf(
              keys.stream().map(key -> new Tick(key, "", time)).toList());
    }
    assertThat(listed()).hasSize(keys.size());
  }

  @Test
  void sendingAgainChangesAScheduleAndCancelEndsIt() throws Exception {
    schedule("changed", HOURLY).send("old");
    schedule("other", HOURLY).send("same");
    skipTo(1, 0);
    assertThat(ticks()).hasSize(2);

    schedule("changed", "0 20 * * * *").send("new");
    awaitTicks();
    skipTo(2, 0);
    assertThat(ticks())
        .containsExactlyInAnyOrder(
            new Tick("changed", "new", at(1, 20)), new Tick("other", "same", at(2)));

    skipTo(2, 20);
    awaitTicks();
    assertThat(node.queues().cancel("q", "changed")).as("it, and a waiting tick").isEqualTo(2);
    skipTo(4, 0);
    assertThat(ticks())
        .containsExactly(new Tick("other", "same", at(3)), new Tick("other", "same", at(4)));
  }

  @Test
  void aRollbackUndoesANewScheduleAChangeAndACancel() throws Exception {
    schedule("changed", HOURLY).send("old");
    schedule("cancelled", HOURLY).send("kept");
    awaitTicks();

    nodes
        .transaction()
        .executeWithoutResult(
            status -> {
              schedule("new", HOURLY).send("never");
              schedule("changed", "0 45 * * * *").send("never");
              assertThat(node.queues().cancel("q", "cancelled")).isOne();
              status.setRollbackOnly();
            });
    skipTo(1, 0);

    assertThat(ticks())
        .containsExactlyInAnyOrder(
            new Tick("changed", "old", at(1)), new Tick("cancelled", "kept", at(1)));
  }

  @Test
  void aScheduleThatIsBeingCancelledMakesNoTickAndHoldsUpNoOther() throws Exception {
    schedule("cancelled", HOURLY).send("");
    schedule("other", HOURLY).send("");
    awaitTicks();

    nodes
        .transaction()
        .executeWithoutResult(
            status -> {
              assertThat(node.queues().cancel("q", "cancelled")).isOne();
              skipTo(1, 0);
              nodes.until(() -> node.count("q", State.READY) > 0);
            });

    assertThat(ticks()).containsExactly(new Tick("other", "", at(1)));
    assertThat(listed()).hasSize(1);
  }

  @Test
  void aChangeThatCommitsAfterATickDoesNotRepeatThatTick() throws Exception {
    schedule("s", HOURLY).send("old");
    awaitTicks();

    nodes
        .transaction()
        .executeWithoutResult(
            status -> {
              schedule("s", "0 0,20 * * * *").send("new");
              skipTo(1, 5);
              nodes.until(() -> node.count("q", State.READY) == 1);
            });
    skipTo(1, 25);

    assertThat(ticks())
        .containsExactly(new Tick("s", "old", at(1)), new Tick("s", "new", at(1, 20)));
  }

  @Test
  void afterDowntimeAScheduleMakesOneOrAllOrNoneOfItsMissedTicks() throws Exception {
    schedule("one", HOURLY).send("");
    schedule("all", "0 * * * * *").missed(MissedTicks.ALL).send("");
    schedule("none", HOURLY).missed(MissedTicks.NONE).send("");
    nodes.stopAll();
    skipTo(4, 30);
    node = nodes.startAll(settings -> {});

    Map<String, List<Instant>> times =
        ticks().stream()
            .collect(
                Collectors.groupingBy(
                    Tick::key, Collectors.mapping(Tick::time, Collectors.toList())));
    assertThat(times).containsOnlyKeys("one", "all");
    assertThat(times.get("one")).containsExactly(at(4));
    assertThat(times.get("all"))
        .startsWith(IntStream.rangeClosed(31, 270).mapToObj(i -> at(0, i)).toArray(Instant[]::new));

    node.queues().cancel("q", "all");
    skipTo(5, 0);
    assertThat(ticks())
        .containsExactlyInAnyOrder(new Tick("one", "", at(5)), new Tick("none", "", at(5)));
  }

  @Test
  void anOperatorListsSchedulesWithTheirNextTickAndPurgesThemApartFromMessages() {
    node.queues().to("q").send("plain");
    schedule("a", HOURLY).send("old");
    String id = schedule("a", "0 0 3 * * *").send("new");
    schedule("b", HOURLY).send("other");
    Node last = nodes.all().get(nodes.all().size() - 1);
    awaitTicks();

    assertThat(listed(last, "q"))
        .extracting(
            MessagePage.Entry::state,
            MessagePage.Entry::dueAt,
            entry -> entry.values().body(),
            entry -> entry.values().properties().get("JMS_RM_Cron"))
        .containsExactly(
            tuple("scheduled", at(1), "other", HOURLY),
            tuple("scheduled", at(3), "new", "0 0 3 * * *"));
    assertThat(last.admin().describe("q").status().total()).isOne();
    assertThat(last.admin().purge("q", MessageFilter.all())).isOne();
    assertThatThrownBy(() -> last.admin().delete("q", false)).hasMessageContaining("schedules");

    assertThat(last.admin().purge("q", MessageFilter.byMessageId(id).in(MessageState.SCHEDULED)))
        .isOne();
    assertThat(listed()).extracting(entry -> entry.values().body()).containsExactly("other");
    assertThat(last.admin().delete("q", true)).isOne();
    assertThat(node.count("q", State.SCHEDULED)).isZero();
  }
}
