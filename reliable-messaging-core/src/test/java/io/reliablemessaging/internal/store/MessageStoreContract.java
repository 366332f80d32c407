package io.reliablemessaging.internal.store;

import static io.reliablemessaging.internal.store.Outcome.ACKNOWLEDGE;
import static io.reliablemessaging.internal.store.Outcome.GIVE_BACK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.internal.store.Counts.Holder;
import io.reliablemessaging.internal.store.Counts.Undelivered;
import io.reliablemessaging.internal.store.Counts.Usage;
import io.reliablemessaging.internal.store.Inspection.Action;
import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.Outcome.Kind;
import io.reliablemessaging.internal.store.Upkeep.Owner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** What every {@link MessageStore} must do, seen through the store's interfaces alone. */
public abstract class MessageStoreContract extends MixedBundlesContract {

  @Test
  void claimsByPriorityAndThenInTheOrderOfTheAppends() {
    append(draft("low").priority(0), draft("a"), draft("b"));
    append(draft("high").priority(9), draft("c"));

    assertThat(texts(claim(2))).containsExactly("high", "a");
    assertThat(texts(claim(9))).containsExactly("b", "c", "low");
    assertThat(claim(9)).isEmpty();
  }

  @Test
  void keepsTheOrderOfMessagesThatWereToBeSettledTogetherAndAreNot() {
    appendTogether(numbers(150));
    List<Claim> all = claim(150);
    assertThat(texts(all)).isEqualTo(numbers(150));

    settle(ACKNOWLEDGE, all.subList(0, 30));
    settle(GIVE_BACK, all.subList(30, 150));
    assertThat(texts(drain(claimer))).isEqualTo(numbers(150).subList(30, 150));
  }

  @Test
  void claimsNoMoreBytesThanWereAskedForButAlwaysOneMessage() {
    append("x".repeat(100), "y".repeat(10), "z".repeat(10), "rest");

    assertThat(texts(claimBytes(20))).containsExactly("x".repeat(100));
    assertThat(texts(claimBytes(20))).containsExactly("y".repeat(10), "z".repeat(10));
  }

  @Test
  void handsOverOfferedMessagesUnlessAnOlderOneIsReady() {
    Batch.Appended first = offer(1, "a", "b");
    assertThat(texts(first.handedOver())).containsExactly("a");
    assertThat(first.dueAt()).isZero();
    assertThat(store.holds(first.handedOver().get(0))).isTrue();

    assertThat(offer(1, "c").handedOver()).isEmpty();
    assertThat(texts(claim(9))).containsExactly("b", "c");
    assertThat(offer(1, "d").dueAt()).isEqualTo(Times.NEVER);
  }

  @Test
  void holdsADelayedMessageUntilItIsDue() {
    long dueAt = append(draft("later").delay(60_000)).dueAt();
    assertThat(dueAt).isGreaterThanOrEqualTo(store.now() + 60_000);

    Claimer.Result early = claim(claimer, NODE, 9);
    assertThat(early.claims()).isEmpty();
    assertThat(early.nextDueAt()).isEqualTo(dueAt);
    pass(dueAt - store.now());
    assertThat(texts(claim(9))).containsExactly("later");
  }

  @Test
  void aClaimDeadLettersWhatHasExpiredUnlessItIsInMemory() {
    configure(settings -> settings.setOnExpiry(OnExpiry.DEAD_LETTER));
    append(draft("stale").timeToLive(1000), draft("fresh").timeToLive(9000));
    pass(2000);

    assertThat(texts(claim(9))).containsExactly("fresh");
    assertThat(counts()).containsExactly(0L, 0L, 1L);
    if (!store.isDurable()) {
      assertThat(deadLetters()).isEmpty();
      return;
    }
    StoredMessage dead = deadLetter("stale");
    assertThat(dead.history().deadReason()).isEqualTo(DeadReason.EXPIRED);
    assertThat(dead.expiresAt()).isZero();
  }

  @Test
  void upkeepMakesDeadLettersOfFirstCopiesOnly() {
    append(draft("claimed").dedup("x"));
    assertThat(texts(drain(claimer))).containsExactly("claimed");
    append(draft("copy of the claimed").dedup("x").timeToLive(1000));
    append(draft("waiting").dedup("y"), draft("copy of the waiting").dedup("y").timeToLive(1000));
    append(draft("expired").dedup("z").timeToLive(1000), draft("copy of the expired").dedup("z"));
    pass(2000);

    assertThat(store.upkeep().expire(id -> id == queue.id() ? queue : null, 100).count()).isOne();

    assertThat(deadLetters()).hasSize(store.isDurable() ? 1 : 0);
    assertThat(texts(drain(claimer))).containsExactly("waiting");
  }

  @Test
  void upkeepExpiresWhatWaitsAndLeavesWhatIsClaimed() {
    configure(settings -> settings.setOnExpiry(OnExpiry.DISCARD));
    append(draft("held").timeToLive(1000), draft("ready").timeToLive(1000), draft("lasting"));
    append(draft("delayed").delay(60_000).timeToLive(1000));
    Claim held = claim(1).get(0);
    pass(2000);

    assertThat(store.upkeep().expire(id -> id == queue.id() ? queue : null, 100).count())
        .isEqualTo(2);
    assertThat(store.holds(held)).isTrue();
    assertThat(counts()).containsExactly(1L, 0L, 1L);
  }

  @Test
  void aSelectorTakesItsMatchesAndLeavesTheRestInOrder() {
    appendTogether(numbers(120));
    Claimer selective = selecting(0, text -> text.endsWith("17"));

    assertThat(texts(drain(selective))).containsExactly("17", "117");
    append("217");
    assertThat(texts(drain(selective))).containsExactly("217");
    assertThat(texts(drain(claimer)))
        .isEqualTo(numbers(120).stream().filter(text -> !text.endsWith("17")).toList());
  }

  @Test
  void aSelectorOnACorrelationIdReadsNoOtherMessage() {
    append(draft("other").correlation(7), draft("none"), draft("reply").correlation(8));

    assertThat(texts(drain(selecting(8, text -> true)))).containsExactly("reply");
  }

  @Test
  void aGroupHasOneMessageOutThroughItsRetries() {
    append(draft("a1").group(1), draft("a2").group(1), draft("b1").group(2), draft("a3").group(1));
    List<Claim> first = drain(claimer);
    assertThat(texts(first)).containsExactly("a1", "b1");

    settle(retryIn(1000), first.subList(0, 1));
    assertThat(afterGroup(1)).isEmpty();
    pass(1000);
    List<Claim> again = drain(claimer);
    assertThat(texts(again)).containsExactly("a1");
    settle(ACKNOWLEDGE, again);
    assertThat(texts(afterGroup(1))).containsExactly("a2");
  }

  @Test
  void upkeepFindsAGroupThatNobodyLetGo() {
    append(draft("first").group(-5), draft("second").group(-5));
    List<Claim> first = drain(claimer);
    assertThat(store.upkeep().stalledGroups(queue.id(), 9)).isEmpty();

    settle(ACKNOWLEDGE, first);
    assertThat(store.upkeep().stalledGroups(queue.id(), 9)).containsExactly(-5L);
  }

  @Test
  void aSerialQueueWaitsForItsCurrentMessageOnEveryNode() {
    configure(settings -> settings.setRetrieval(Retrieval.SERIAL));
    append("current", "next");
    List<Claim> current = claim(9);
    assertThat(claim(store.claimer(queue, null), NODE + 1, 9).claims()).isEmpty();

    settle(retryIn(1000), current);
    append(draft("urgent").priority(9));
    assertThat(claim(9)).isEmpty();
    pass(1000);
    assertThat(texts(claim(9))).containsExactly("current");
  }

  @Test
  void maxInFlightHoldsAcrossNodes() {
    configure(settings -> settings.setMaxInFlight(3));
    append("a", "b", "c", "d", "e");
    List<Claim> first = claim(2);

    assertThat(texts(claim(store.claimer(queue, null), NODE + 1, 9).claims())).containsExactly("c");
    settle(ACKNOWLEDGE, first.subList(0, 1));
    assertThat(texts(claim(9))).containsExactly("d");
  }

  @Test
  void competingClaimersGetEachMessageOnce() throws Exception {
    appendTogether(numbers(300).subList(0, 150));
    append(numbers(300).subList(150, 300).toArray(String[]::new));
    var seen = new ConcurrentLinkedQueue<String>();
    List<Callable<Void>> nodes = new ArrayList<>();
    for (long node : new long[] {NODE, NODE + 1, NODE + 2}) {
      nodes.add(
          () -> {
            Claimer own = store.claimer(queue, null);
            while (seen.size() < 300 && !Thread.interrupted()) {
              List<Claim> claims = claim(own, node, 7).claims();
              seen.addAll(texts(claims));
              settle(ACKNOWLEDGE, claims);
            }
            return null;
          });
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    for (Future<Void> node : threads.invokeAll(nodes, 60, TimeUnit.SECONDS)) {
      node.get();
    }
    threads.shutdown();
    assertThat(seen).containsExactlyInAnyOrderElementsOf(numbers(300));
    assertThat(usage()).isEqualTo(new Usage(0, 0));
  }

  @Test
  void aMessageThatIsGivenBackIsUnseenAndGoesFirstInItsPriority() {
    append("a", "b");
    settle(GIVE_BACK, claim(1));
    append(draft("high").priority(5));

    List<Claim> claims = claim(9);
    assertThat(texts(claims)).containsExactly("high", "a", "b");
    assertThat(claims.get(1).message().history()).isEqualTo(History.NONE);
  }

  @Test
  void aRedeliveryStaysClaimedAndItsFailureIsStored() {
    append("a");
    List<Claim> kept = settle(new Outcome(Kind.REDELIVER, true, "why", 0, null, 0), claim(1));
    var failed = new History(1, 1, 0, 0, null, "why", 0, 0, Trail.NONE);

    assertThat(texts(kept)).containsExactly("a");
    assertThat(kept.get(0).message().history()).isEqualTo(failed);
    assertThat(claim(9)).isEmpty();
    settle(GIVE_BACK, kept);
    assertThat(claim(1).get(0).message().history()).isEqualTo(failed);
  }

  @Test
  void aRetryWaitsAndLetsOthersPass() {
    append("a", "b");
    settle(retryIn(1000), claim(1));

    assertThat(texts(claim(9))).containsExactly("b");
    pass(1000);
    assertThat(claim(9).get(0).message().history().attempts()).isEqualTo(1);
  }

  @Test
  void aDeadLetterIsDurableAndKeepsItsOriginAndError() {
    append(draft("bad").priority(7));
    settle(REJECT, claim(1));

    assertThat(counts()).containsExactly(0L, 0L, 0L);
    StoredMessage dead = deadLetter("bad");
    assertThat(dead.priority()).isEqualTo(7);
    Trail trail = dead.history().trail();
    assertThat(trail.failures()).extracting(Trail.Attempt::error).containsExactly("no");
    assertThat(dead.history())
        .isEqualTo(new History(0, 0, 0, queue.id(), DeadReason.REJECTED, "no", 0, 0, trail));
    var origins = durable.messages().count(all -> all.byOrigin(Keys.of("DLQ"), 100));
    assertThat(origins).containsEntry(queue.id(), 1L);
  }

  @Test
  void aRecoveredMessageIsOutOfItsFormerOwnersReach() {
    append("a");
    List<Claim> stale = claim(1);
    var dead = new Owner(queue.id(), NODE);
    assertThat(store.upkeep().owners()).contains(dead);
    assertThat(store.upkeep().recover(dead, false, 100)).isEqualTo(1);
    Claim current = claim(claimer, NODE + 1, 1).claims().get(0);
    assertThat(current.message().history())
        .isEqualTo(new History(1, 0, 1, 0, null, null, 0, 0, Trail.NONE));

    var redeliver = new Outcome(Kind.REDELIVER, true, null, 0, null, 0);
    for (Outcome outcome : List.of(ACKNOWLEDGE, GIVE_BACK, redeliver, retryIn(1), REJECT)) {
      assertThat(settle(outcome, stale)).isEmpty();
      assertThat(store.holds(current)).as("after %s", outcome).isTrue();
    }
    assertThat(store.holds(stale.get(0))).isFalse();
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void aCommitWithALostClaimWritesNothing() {
    append("held", "lost");
    List<Claim> claims = new ArrayList<>(claim(1));
    claims.addAll(claim(claimer, NODE + 1, 1).claims());
    store.upkeep().recover(new Owner(queue.id(), NODE + 1), false, 100);
    var batch =
        new Batch(
            List.of(new Batch.Append(queue, List.of(draft("reply").build()), 0, null, false)),
            List.of(new Settlement(claims, ACKNOWLEDGE, true)),
            NODE);

    assertThatThrownBy(() -> store.commit(batch)).isInstanceOf(ClaimLostException.class);
    assertThat(store.holds(claims.get(0))).isTrue();
    assertThat(usage()).isEqualTo(new Usage(2, 8));
    assertThat(texts(claim(9))).containsExactly("lost");
  }

  @Test
  void aStrayMessageIsReleasedOnlyWhenItIsFoundTwice() {
    append("held", "stray");
    long held = claim(2).get(0).message().id();
    var owner = new Owner(queue.id(), NODE);
    Set<Long> found = new HashSet<>();

    assertThat(store.upkeep().releaseStray(owner, false, id -> id == held, Set.of(), found))
        .isZero();
    store.upkeep().releaseStray(owner, false, id -> id == held, found, new HashSet<>());
    assertThat(texts(claim(9))).containsExactly("stray");
  }

  @Test
  void dropsDuplicatesWithinTheWindowAndNoLonger() {
    configure(settings -> settings.setDeduplicationWindow(Duration.ofMinutes(1)));
    append(draft("first").dedup("x"), draft("copy").dedup("x"), draft("other").dedup("y"));
    List<Claim> claims = drain(claimer);
    assertThat(texts(claims)).containsExactly("first", "other");
    settle(GIVE_BACK, claims);
    append(draft("late copy").dedup("x"));
    pass(61_000);
    store.upkeep().forgetDuplicates(id -> store.now(), 100);
    append(draft("new").dedup("x"));

    assertThat(texts(drain(claimer))).containsExactly("first", "other", "new");
  }

  @Test
  void countsEachMessageOnceWhateverItsState() {
    long start = store.now();
    append(draft("held").group(1), draft("parked").group(1), draft("fails"));
    pass(1000);
    settle(retryIn(60_000), drain(claimer).subList(1, 2));
    append(draft("ready"), draft("later").delay(60_000), draft("due").delay(10));
    pass(1000);

    assertThat(counts()).containsExactly(3L, 2L, 1L);
    Undelivered undelivered = undelivered();
    assertThat(undelivered.pendingSince()).isEqualTo(start);
    assertThat(undelivered.inFlightSince()).isEqualTo(start + 1000);
    List<Holder> holders = store.count(all -> all.holders(queue.id()));
    assertThat(holders).containsExactly(new Holder(NODE, 1, start + 1000));
    assertThat(usage()).isEqualTo(new Usage(6, 28));
    assertThat(store.<Long>count(all -> all.bytes(0))).isGreaterThanOrEqualTo(28);
    assertThat(store.heads(State.DELAYED, State.RETRYING))
        .filteredOn(head -> head.queueId() == queue.id())
        .extracting(Head::state, Head::time)
        .containsExactlyInAnyOrder(
            tuple(State.DELAYED, Times.after(start + 1000, 10)),
            tuple(State.RETRYING, start + 61_000));
  }

  @Test
  void browsesInPagesWithoutClaiming() {
    appendTogether(numbers(25));
    append(draft("x".repeat(100_000)).priority(9));

    List<String> texts = browse(State.READY).stream().map(one -> text(store, one)).toList();
    assertThat(texts.get(0)).hasSize(100_000);
    assertThat(texts.subList(1, texts.size())).isEqualTo(numbers(25));
    assertThat(counts()).containsExactly(26L, 0L, 0L);
  }

  @Test
  void anOperatorPurgesAndReleases() {
    appendTogether(List.of("claimed", "purged", "kept"));
    append(draft("delayed").delay(60_000));
    claim(1);
    List<StoredMessage> ready = browse(State.READY);

    assertThat(apply(Action.PURGE, ready.subList(0, 1))).isEqualTo(1);
    assertThat(apply(Action.PURGE, ready.subList(0, 1))).isZero();
    assertThat(apply(Action.RELEASE, browse(State.CLAIMED))).isEqualTo(1);
    assertThat(apply(Action.RELEASE, browse(State.DELAYED))).isEqualTo(1);
    assertThat(texts(drain(claimer))).containsExactly("claimed", "delayed", "kept");
  }

  @Test
  void takesTheExpiryOffAWaitingMessage() {
    assumeTrue(store.isDurable(), "settings are restated for stored messages only");
    append(draft("saved").timeToLive(1000));
    apply(Action.REMOVE_EXPIRY, browse(State.READY));
    pass(2000);

    assertThat(texts(claim(9))).containsExactly("saved");
  }

  @Test
  void discardsTheMessagesOfAQueueThatIsGone() {
    append("a", "b", "c");
    var head = new Head(State.READY, queue.id(), 0);

    assertThat(store.upkeep().discard(head, 2)).isEqualTo(2);
    assertThat(counts()).containsExactly(1L, 0L, 0L);
  }

  @Test
  void sweepsWhatWasAcknowledgedUpToATimeAndReplaysTheRest() {
    assumeTrue(store.isDurable(), "nothing is retained in memory");
    configure(settings -> settings.setRetention(Duration.ofHours(1)));
    append("old", "older", "recent");
    long start = store.now();
    settle(ACKNOWLEDGE, claim(2));
    pass(1000);
    settle(ACKNOWLEDGE, claim(1));
    assertThat(store.count(all -> all.inState(State.DELIVERED, queue.id(), 100)).messages())
        .isEqualTo(3);

    assertThat(store.upkeep().sweep(queue.id(), 0, start, 1).messages()).isEqualTo(1);
    assertThat(store.upkeep().sweep(queue.id(), 0, start, 100).messages()).isEqualTo(1);
    assertThat(apply(Action.REPLAY, browse(State.DELIVERED))).isEqualTo(1);
    assertThat(texts(claim(9))).containsExactly("recent");
  }

  @Test
  void anAcknowledgementThatSweepsLeavesOnlyWhatIsRetained() {
    assumeTrue(store.isDurable(), "nothing is retained in memory");
    append("small", "x".repeat(1000), "x".repeat(100_000));
    appendTogether(numbers(10));
    store.settle(List.of(new Settlement(drain(claimer), ACKNOWLEDGE, false, true)));
    assertThat(counts()).containsExactly(0L, 0L, 0L);
    assertThat(browse(State.DELIVERED)).isEmpty();
    assertThat(queue.counters().leftToSweep().sum()).isZero();

    configure(settings -> settings.setRetention(Duration.ofHours(1)));
    append("retained");
    store.settle(List.of(new Settlement(claim(1), ACKNOWLEDGE, false, true)));
    assertThat(queue.counters().leftToSweep().sum()).isOne();
    assertThat(apply(Action.REPLAY, browse(State.DELIVERED))).isEqualTo(1);
    assertThat(texts(claim(9))).containsExactly("retained");
  }

  private Usage usage() {
    return store.count(all -> all.usage(null, queue.id()));
  }

  private StoredMessage deadLetter(String text) {
    List<StoredMessage> dead = deadLetters();
    assertThat(dead).map(one -> text(durable.messages(), one)).containsExactly(text);
    return dead.get(0);
  }

  private static String text(MessageStore holder, StoredMessage message) {
    return new String(holder.inspection().data(message), UTF_8);
  }
}
