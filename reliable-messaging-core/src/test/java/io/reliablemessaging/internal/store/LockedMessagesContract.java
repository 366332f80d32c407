package io.reliablemessaging.internal.store;

import static io.reliablemessaging.internal.store.Outcome.ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.store.rows.KeyChanges;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Table;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The part of {@link MessageStoreContract} about claims that meet a message which is locked. */
abstract class LockedMessagesContract extends TenantsContract {

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void aCancelThatRollsBackHasHeldUpItsGroupAndNothingElse(boolean selective, boolean byTurns) {
    Claimer from = claimer(selective, byTurns);
    append(
        draft("a1").group(1).key("k").tenant(1),
        draft("a2").group(1).tenant(1),
        draft("b").group(2).tenant(1),
        draft("c").tenant(1));

    whileCancelling("k", () -> assertThat(texts(drain(from))).containsExactly("b", "c"));

    List<Claim> first = drain(from);
    assertThat(texts(first)).containsExactly("a1");
    settle(ACKNOWLEDGE, first);
    assertThat(texts(afterGroup(1))).containsExactly("a2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCancelThatRollsBackHasHeldUpASerialQueue(boolean selective) {
    configure(settings -> settings.setRetrieval(Retrieval.SERIAL));
    Claimer from = selective ? selecting(0, text -> true) : claimer;
    append(draft("before"), draft("first").key("k"), draft("second"));

    whileCancelling(
        "k",
        () -> {
          List<Claim> before = drain(from);
          assertThat(texts(before)).containsExactly("before");
          settle(ACKNOWLEDGE, before);
          assertThat(drain(from)).isEmpty();
        });

    assertThat(texts(drain(from))).containsExactly("first");
  }

  @Test
  void aCancelThatRollsBackHasNotMadeADuplicateTheFirstCopy() {
    append(draft("first").dedup("d").key("k"), draft("copy").dedup("d"), draft("other"));

    whileCancelling("k", () -> assertThat(texts(drain(claimer))).containsExactly("other"));

    assertThat(texts(drain(claimer))).containsExactly("first");
  }

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void claimsGetPastMoreLockedMessagesThanTheyTake(boolean selective, boolean byTurns) {
    Claimer from = claimer(selective, byTurns);
    append(numbers(200).stream().map(text -> draft(text).key("k").group(1)).toArray(Draft[]::new));
    append("free");

    whileCancelling("k", () -> assertThat(texts(drain(from))).containsExactly("free"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aGroupWaitsForItsFirstMessageHoweverLongAnotherNodeLocksIt(boolean byTurns) {
    assumeFalse(store.isExclusive(), "it takes two connections");
    Claimer from = claimer(false, byTurns);
    append(draft("a1").group(1), draft("a2").group(1), draft("b").group(2));

    RowProbe.whileLocked(
        store, queue.id(), () -> assertThat(texts(drainFor(from, 2000))).containsExactly("b"), 0);

    assertThat(texts(drain(from))).containsExactly("a1");
  }

  @Test
  void aSerialQueueWaitsForItsFirstMessageHoweverLongAnotherNodeLocksIt() {
    assumeFalse(store.isExclusive(), "it takes two connections");
    configure(settings -> settings.setRetrieval(Retrieval.SERIAL));
    append("first", "second");

    RowProbe.whileLocked(store, queue.id(), () -> assertThat(drainFor(claimer, 2000)).isEmpty(), 0);

    assertThat(texts(drain(claimer))).containsExactly("first");
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 400})
  void aLockedBundleHoldsUpOnlyItsOwnTenantAndIsTriedAgain(int limit) {
    assumeTrue(!store.isExclusive() && RowProbe.table(store).has(Table.Trait.BUNDLES));
    append(draft("x").tenant(2), draft("y").tenant(2));
    claim(1);
    appendTogether(numbers(5).stream().map(text -> draft(text).tenant(1)).toArray(Draft[]::new));
    append(draft("5").tenant(1));

    RowProbe.whileLocked(
        store,
        queue.id(),
        () -> {
          Claimer.Result result = claim(claimer, NODE, limit);
          assertThat(texts(result.claims())).containsExactly("y");
          assertThat(result.more()).isTrue();
        },
        0);

    assertThat(texts(drain(claimer))).isEqualTo(numbers(6));
  }

  /** A queue with a limit for each tenant always takes them by turns. */
  private Claimer claimer(boolean selective, boolean byTurns) {
    configure(settings -> settings.getPerTenant().setMaxInFlight(byTurns ? 1000 : null));
    return selective ? selecting(0, text -> true) : claimer;
  }

  /** Claims while time passes, and requires that the claims stop asking for more. */
  private List<Claim> drainFor(Claimer from, long millis) {
    List<Claim> all = new ArrayList<>();
    Claimer.Result result = null;
    for (long passed = 0; passed < millis; passed += 100) {
      result = claim(from, NODE, 9);
      all.addAll(result.claims());
      pass(100);
    }
    assertThat(result.more()).isFalse();
    return all;
  }

  /** Runs work during a cancel, which then rolls back. */
  private void whileCancelling(String key, Runnable work) {
    KeyChange cancel = KeyChange.of(queue, key, KeyChange.Kind.CANCEL, 0);
    if (store.isExclusive()) {
      KeyChange.Hold hold = store.hold(cancel);
      work.run();
      hold.release();
      return;
    }
    RowProbe.table(store)
        .use(
            Table.Mode.TRANSACTION,
            rows -> {
              KeyChanges.lock(KeyChanges.attempt(rows, cancel));
              work.run();
              return 0;
            });
  }
}
