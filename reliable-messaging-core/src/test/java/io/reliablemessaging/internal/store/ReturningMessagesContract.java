package io.reliablemessaging.internal.store;

import static io.reliablemessaging.internal.store.Outcome.ACKNOWLEDGE;
import static io.reliablemessaging.internal.store.Outcome.GIVE_BACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.internal.store.Inspection.Action;
import io.reliablemessaging.internal.store.rows.RowProbe;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** The part of {@link MessageStoreContract} about messages that wait and become ready again. */
abstract class ReturningMessagesContract extends StoreFixture {

  private static final int MANY = 60;

  @Test
  void aSelectorReadsDelayedMessagesOnce() {
    for (int part = 0; part < 3; part++) {
      append(drafts(MANY / 3, draft -> draft.delay(1)));
      pass(10);
      claim(0);
    }
    assertSelectorReadsEachOnce();
  }

  @Test
  void aSelectorReadsRetriesOnce() {
    append(drafts(MANY, draft -> draft));
    settle(retryIn(1), drain(claimer));
    pass(10);
    assertSelectorReadsEachOnce();
  }

  @Test
  void aSelectorReadsDeadLettersOnce() {
    queue = deadLetterMany(store);
    store = durable.messages();
    assertSelectorReadsEachOnce();
  }

  @Test
  void aDeadLetterWaitsForItsTurn() {
    assumeTrue(store.isDurable(), "it is the durable store that has the gate");
    queue =
        deadLetterMany(
            RowProbe.around(store, (rows, work) -> work.apply(RowProbe.withBusyGates(rows, 2))));
    assertSelectorReadsEachOnce();
  }

  @Test
  void aSelectorReadsRedrivenMessagesOnce() {
    QueueEntry dead = deadLetterMany(store);
    store = durable.messages();
    var letters =
        store.inspection().page(dead.id(), State.READY, Inspection.Position.FIRST, MANY, 0);
    assertThat(apply(Action.REDRIVE, List.copyOf(letters))).isEqualTo(MANY);
    assertSelectorReadsEachOnce();
  }

  /** Returns the dead-letter queue. */
  private QueueEntry deadLetterMany(MessageStore settling) {
    QueueEntry dead = queue;
    configure(settings -> settings.setDeadLetterQueue(dead.name()));
    append(drafts(MANY, draft -> draft));
    settling.settle(List.of(new Settlement(drain(claimer), REJECT, false)));
    return dead;
  }

  private void assertSelectorReadsEachOnce() {
    var others = new AtomicInteger();
    Claimer selective =
        selecting(
            0,
            text -> {
              others.addAndGet(text.equals("wanted") ? 0 : 1);
              return text.equals("wanted");
            });
    for (int i = 0; i < 3; i++) {
      assertThat(drain(selective)).isEmpty();
      append(draft("wanted").delay(i));
      pass(10);
      assertThat(texts(drain(selective))).containsExactly("wanted");
    }
    assertThat(others).hasValue(MANY);
  }

  @Test
  void aSelectorGetsItsMatchesWhileOtherMessagesKeepFallingDue() {
    append(draft("other").delay(1), draft("wanted"));
    pass(10);

    assertThat(texts(claim(selecting(0, "wanted"::equals), NODE, 9).claims()))
        .containsExactly("wanted");
  }

  @Test
  void freshMessagesAndRetriesShareTheClaims() {
    assertShares(claimer);
  }

  @Test
  void freshMessagesAndRetriesShareASelectorsClaims() {
    assertShares(selecting(0, text -> true));
  }

  @Test
  void freshMessagesAndRetriesShareTheClaimsOfOneCorrelationId() {
    assertShares(selecting(8, text -> true));
  }

  @Test
  void freshMessagesAndRetriesShareASelectorsClaimsOnALimitedQueue() {
    configure(settings -> settings.setMaxInFlight(1));
    assertShares(selecting(0, text -> true));
  }

  private void assertShares(Claimer from) {
    append(drafts(MANY, draft -> draft.correlation(8).delay(1)));
    append(drafts(MANY, draft -> draft.correlation(8).timeToLive(3_600_000)));
    append(draft("low").correlation(8).priority(3));
    pass(10);
    int fresh = 0;
    int all = 0;
    for (int i = 0; i < 6; i++) {
      List<Claim> claims = claim(from, NODE, 5).claims();
      assertThat(texts(claims)).isNotEmpty().doesNotContain("low");
      all += claims.size();
      fresh += (int) claims.stream().filter(one -> one.message().expiresAt() != 0).count();
      settle(retryIn(1), claims);
      pass(10);
    }
    assertThat(fresh).isEqualTo(all / 2);
  }

  @Test
  void oneClaimTakesManyFreshMessagesOfAGroup() {
    append(drafts(MANY, draft -> draft.group(1)));

    List<Claim> first = claimFollowers(20, Set.of(), Map.of());
    List<Claim> second = claimFollowers(20, Set.of(), Map.of(1L, first.get(19).message().id()));

    assertThat(texts(first)).isEqualTo(numbers(20));
    assertThat(first).filteredOn(one -> !one.follows()).containsExactly(first.get(0));
    assertThat(texts(second)).isEqualTo(numbers(40).subList(20, 40));
    assertThat(second).allMatch(Claim::follows);
    assertThat(claimFollowers(20, Set.of(), Map.of())).as("for another consumer").isEmpty();
  }

  @Test
  void oneClaimTakesManyParkedMessagesOfAGroup() {
    append(drafts(41, draft -> draft.group(1)));
    settle(ACKNOWLEDGE, drain(claimer));

    for (int from = 1; from < 41; from += 20) {
      List<Claim> claims = claimFollowers(20, Set.of(1L), Map.of());
      assertThat(texts(claims)).isEqualTo(numbers(41).subList(from, from + 20));
      assertThat(claims).filteredOn(one -> !one.follows()).containsExactly(claims.get(0));
      settle(ACKNOWLEDGE, claims);
    }
  }

  @Test
  void followersThatAreGivenBackAreParkedInTheirOrder() {
    append(drafts(5, draft -> draft.group(1)));
    List<Claim> claims = claimFollowers(5, Set.of(), Map.of());

    settle(GIVE_BACK, claims);

    assertThat(browse(State.PARKED)).hasSize(4);
    assertThat(texts(claimFollowers(5, Set.of(), Map.of()))).isEqualTo(numbers(5));
  }

  @Test
  void anAcknowledgementTellsThatAGroupsMessageWasTakenAway() {
    append(draft("released").group(1), draft("held").group(2));
    List<Claim> claims = drain(claimer);
    apply(Action.RELEASE, browse(State.CLAIMED).subList(0, 1));

    claims.forEach(one -> settle(ACKNOWLEDGE, List.of(one)));

    assertThat(claims).map(Claim::mayBeLost).containsExactly(true, false);
  }

  @Test
  void expiryTellsWhichGroupsItFrees() {
    append(
        draft("a1").group(1).timeToLive(1000),
        draft("a2").group(1),
        draft("b1").group(2),
        draft("b2").group(2));
    settle(retryIn(60_000), drain(claimer));
    append(draft("in no line").group(3).timeToLive(1000));
    pass(2000);

    Upkeep.Expired expired = store.upkeep().expire(id -> id == queue.id() ? queue : null, 100);

    assertThat(expired).isEqualTo(new Upkeep.Expired(2, Map.of(queue, Set.of(1L))));
    assertThat(texts(afterGroup(1))).containsExactly("a2");
  }

  @Test
  void aBoundWaitsForTheCommitThatMakesMessagesReady() {
    assumeTrue(store.isDurable() && !store.isExclusive(), "it takes two connections");
    append(drafts(2, draft -> draft.delay(1)));
    claimer =
        RowProbe.around(
                store,
                (rows, work) -> {
                  Object result = work.apply(rows);
                  // As after a commit that was cut off, and that the server has yet to finish.
                  claimer.tend();
                  return result;
                })
            .claimer(queue, null);
    pass(1000);

    assertThat(texts(claim(1))).containsExactly("0");
    assertThat(texts(claim(1))).containsExactly("1");
  }

  @Test
  void aHandOverPassesNothingThatMustGoFirstWhileClaimsHaveBounds() {
    append(draft("fresh"), draft("delayed").delay(1));
    pass(1000);
    settle(ACKNOWLEDGE, drain(claimer));
    pass(1000);
    claimer.tend();

    settle(GIVE_BACK, offer(1, "given back").handedOver());
    assertHandOverWaitsFor("given back");
    append("older");
    assertHandOverWaitsFor("older");
    append(draft("urgent").priority(9));
    assertHandOverWaitsFor("urgent");

    // The higher priority now gets a bound of its own.
    pass(1000);
    claimer.tend();
    append(draft("urgent").priority(9));
    assertHandOverWaitsFor("urgent");
    assertThat(texts(offer(1, "alone").handedOver())).containsExactly("alone");
  }

  private void assertHandOverWaitsFor(String text) {
    assertThat(offer(1, "offered").handedOver()).isEmpty();
    List<Claim> claims = drain(claimer);
    assertThat(texts(claims)).containsExactly(text, "offered");
    settle(ACKNOWLEDGE, claims);
  }

  private Draft[] drafts(int count, UnaryOperator<Draft> change) {
    return numbers(count).stream().map(this::draft).map(change).toArray(Draft[]::new);
  }

  private List<Claim> claimFollowers(int limit, Set<Long> finished, Map<Long, Long> lastHeld) {
    Claimer.Result result =
        claimer.claim(
            new Claimer.Request(
                NODE,
                limit,
                1 << 20,
                Times.NEVER,
                finished,
                limit,
                lastHeld,
                true,
                new Semaphore(1)));
    return result.claims().isEmpty() && result.more()
        ? claimFollowers(limit, result.finishedGroups(), lastHeld)
        : result.claims();
  }
}
