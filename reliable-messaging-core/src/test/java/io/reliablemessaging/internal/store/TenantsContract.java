package io.reliablemessaging.internal.store;

import static io.reliablemessaging.internal.store.Outcome.ACKNOWLEDGE;
import static io.reliablemessaging.internal.store.Outcome.GIVE_BACK;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.internal.store.Inspection.Action;
import io.reliablemessaging.internal.store.rows.NewRow;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The part of {@link MessageStoreContract} about the turns of tenants, of which 0 is none. */
abstract class TenantsContract extends ReturningMessagesContract {

  static final long OTHER_NODE = 2;

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 3})
  void aSmallTenantBehindALargeOneIsInTheNextClaims(long small) {
    appendTogether(of(2, 500));
    claim(10);
    claim(10);
    claim(10);
    append(of(small, 1));

    assertThat(tenants(take(claimer, 10, 11))).contains(small);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5, 10, 50, 130, 450})
  void busyTenantsGetEvenSharesWhetherTheirMessagesShareRowsOrNot(int limit) {
    int each = Math.max(30, 2 * limit);
    append(of(0, 2 * each));
    appendTogether(of(1, 2 * each));
    append(of(2, 2 * each));
    claim(limit);

    assertEven(take(claimer, limit, 3 * each), Math.min(limit, 100), 0, 1, 2);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void tenantsTakeTurnsWhenTheQueuesLimitCutsEachClaimShort(int maxInFlight) {
    configure(settings -> settings.setMaxInFlight(maxInFlight));
    LongStream.range(0, 4).forEach(tenant -> append(of(tenant, 30)));
    List<Claim> all = new ArrayList<>();
    while (all.size() < 36) {
      List<Claim> claims = new ArrayList<>(claim(4));
      claims.addAll(claim(4));
      assertThat(claims).hasSizeBetween(1, maxInFlight);
      settle(ACKNOWLEDGE, claims);
      all.addAll(claims);
    }

    assertEven(all, maxInFlight, 0, 1, 2, 3);
  }

  @Test
  void tenantsTakeTurnsWhenTheBytesCutEachClaimShort() {
    LongStream.range(0, 3).forEach(tenant -> append(of(tenant, 9)));
    List<Claim> all = new ArrayList<>();
    while (all.size() < 12) {
      all.addAll(claimBytes(1));
    }

    assertEven(all, 1, 0, 1, 2);
  }

  @Test
  void twoNodesServeEachTenantAndNoMessageTwice() {
    LongStream.range(0, 3).forEach(tenant -> appendTogether(of(tenant, 120)));
    Claimer other = store.claimer(queue, null);
    List<Claim> all = new ArrayList<>();
    for (int i = 0; i < 60; i++) {
      all.addAll(claim(7));
      all.addAll(claim(other, OTHER_NODE, 9).claims());
    }

    assertEven(all.subList(0, 180), 20, 0, 1, 2);
    LongStream.range(0, 3).forEach(tenant -> assertInOrder(all, tenant, 120));
  }

  @ParameterizedTest
  @ValueSource(ints = {7, 60, 400})
  void eachTenantKeepsItsOrderWhenPrefetchedMessagesAreGivenBack(int limit) {
    int each = Math.max(120, limit);
    LongStream.range(0, 3).forEach(tenant -> appendTogether(of(tenant, each)));
    List<Claim> seen = new ArrayList<>();
    for (List<Claim> claims = claim(limit); !claims.isEmpty(); claims = claim(limit)) {
      int used = (2 * claims.size() + 2) / 3;
      seen.addAll(claims.subList(0, used));
      settle(GIVE_BACK, claims.subList(used, claims.size()));
    }

    LongStream.range(0, 3).forEach(tenant -> assertInOrder(seen, tenant, each));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLateCommitOfABusyTenantGoesBeforeItsLaterMessages(boolean selective) {
    assumeTrue(store.isDurable() && !store.isExclusive(), "it takes two connections");
    Claimer from = selective ? selecting(0, text -> true) : claimer;
    RowProbe.table(store)
        .use(
            Table.Mode.TRANSACTION,
            rows -> {
              NewMessage late = draft("late").tenant(1).build();
              rows.insertWaiting(List.of(NewRow.of(late, false)), store.now());
              append(of(1, 1300));
              for (int i = 0; i < 4; i++) {
                take(from, 300, 300);
                pass(200);
                from.tend();
              }
              return 0;
            });

    assertThat(texts(take(from, 2, 2))).startsWith("late", "1200");
  }

  @Test
  void aHigherPriorityGoesFirstWhateverTheTenant() {
    append(of(1, 6));
    append(of(0, 6));
    append(of(2, 6, draft -> draft.priority(9)));
    append(of(3, 6, draft -> draft.priority(9)));
    append(of(4, 6, draft -> draft.priority(0)));

    List<Claim> all = take(claimer, 2, 30);

    assertThat(all)
        .map(one -> one.message().priority())
        .isSortedAccordingTo(Collections.reverseOrder());
    assertEven(all.subList(0, 8), 2, 2, 3);
    assertEven(all.subList(12, 20), 2, 0, 1);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 6})
  void eachTenantsRetriesAndFreshMessagesShareItsTurns(int limit) {
    for (long tenant = 0; tenant < 3; tenant++) {
      append(of(tenant, 20, draft -> draft.delay(1)));
      append(of(tenant, 40, draft -> draft.timeToLive(3_600_000)));
    }
    List<Claim> all = new ArrayList<>();
    while (all.size() < 60) {
      pass(10);
      List<Claim> claims = claim(limit);
      assertThat(claims).isNotEmpty();
      settle(retryIn(1), claims);
      all.addAll(claims);
    }

    for (long tenant = 0; tenant < 3; tenant++) {
      assertThat(only(all, tenant))
          .filteredOn(
              one -> one.message().expiresAt() != 0 && one.message().history().attempts() == 0)
          .hasSizeBetween(6, 14);
    }
    assertEven(all, limit, 0, 1, 2);
  }

  @Test
  void groupsKeepTheirOrderWhileTenantsTakeTurns() {
    LongStream.range(0, 3).forEach(n -> append(of(n, 10, draft -> draft.group(7 + n))));
    List<Claim> all = new ArrayList<>();
    Set<Long> finished = Set.of();
    for (int i = 0; i < 100 && all.size() < 30; i++) {
      Claimer.Result result = claimer.claim(request(2, finished));
      assertThat(result.claims()).map(one -> one.message().groupKey()).doesNotHaveDuplicates();
      settle(ACKNOWLEDGE, result.claims());
      all.addAll(result.claims());
      finished = Set.of(7L, 8L, 9L);
    }

    LongStream.range(0, 3).forEach(tenant -> assertInOrder(all, tenant, 10));
    // Parking a message uses up a turn too.
    assertEven(all.subList(0, 18), 3, 0, 1, 2);
  }

  @Test
  void aTenantsBusyGroupHoldsUpNoOtherTenant() {
    append(of(1, 300, draft -> draft.group(7)));
    append(of(2, 3));

    assertThat(tenants(take(claimer, 1, 4))).containsExactlyInAnyOrder(1L, 2L, 2L, 2L);
    assertThat(browse(State.PARKED)).hasSizeLessThan(20);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 8})
  void aSelectorTakesItsMatchesByTurns(long correlation) {
    for (long tenant = 0; tenant < 3; tenant++) {
      appendTogether(of(tenant, 90, draft -> draft.correlation(correlation)));
    }
    Claimer selective = selecting(correlation, text -> Integer.parseInt(text) % 3 == 0);

    List<Claim> all = take(selective, 4, 90);

    assertEven(all.subList(0, 45), 4, 0, 1, 2);
    assertThat(texts(only(all, 1)))
        .isEqualTo(numbers(90).stream().filter(text -> Integer.parseInt(text) % 3 == 0).toList());
    assertThat(drain(selective)).isEmpty();
  }

  @Test
  void aSelectorReachesItsMatchWhileTenantsAheadKeepSendingOthers() {
    append(LongStream.range(1, 2500).mapToObj(n -> draft("0").tenant(n)).toArray(Draft[]::new));
    append(draft("wanted").tenant(2500));
    int[] read = {0};
    Claimer selective =
        selecting(
            0,
            text -> {
              // Each page uses up the search's time, so that it returns.
              pass(read[0]++ % 500 == 0 ? 60 : 0);
              return text.equals("wanted");
            });
    List<Claim> claims = List.of();
    for (int i = 0; i < 30 && claims.isEmpty(); i++) {
      appendTogether(of(1500, 20));
      claims = claim(selective, NODE, 1).claims();
    }

    assertThat(texts(claims)).containsExactly("wanted");
  }

  @Test
  void maxInFlightHoldsForEachTenantAcrossNodes() {
    configure(settings -> settings.getPerTenant().setMaxInFlight(2));
    LongStream.range(0, 3).forEach(tenant -> append(of(tenant, 9)));
    Claimer other = store.claimer(queue, null);

    List<Claim> held = new ArrayList<>(claim(3));
    held.addAll(drain(other));
    assertThat(tenants(held)).containsExactlyInAnyOrder(0L, 0L, 1L, 1L, 2L, 2L);
    assertThat(drain(claimer)).isEmpty();

    settle(ACKNOWLEDGE, only(held, 1).subList(0, 1));
    List<Claim> next = drain(claimer);
    assertThat(tenants(next)).containsExactly(1L);
    assertThat(texts(next)).containsExactly("2");
  }

  @Test
  void theRateLimitHoldsForEachTenantAcrossNodes() {
    configure(settings -> settings.getPerTenant().setRateLimit(20.0));
    LongStream.range(0, 3).forEach(tenant -> append(of(tenant, 60)));
    Claimer other = store.claimer(queue, null);
    List<Claim> all = new ArrayList<>();
    long start = store.now();
    for (int i = 0; i < 20; i++) {
      pass(i == 0 ? 0 : 80);
      all.addAll(drain(i % 2 == 0 ? claimer : other));
      assertThat(drain(i % 2 == 0 ? other : claimer)).isEmpty();
    }

    // One at the start, and the two that a tenth of a second builds up.
    int allowed = 3 + (int) (store.now() - start) / 50;
    LongStream.range(0, 3).forEach(tenant -> assertInOrder(all, tenant, allowed));
  }

  @Test
  void aClaimTellsWhenATenantsRateLimitLetsItGoOn() {
    configure(settings -> settings.getPerTenant().setRateLimit(1.0));
    append(of(1, 2));

    Claimer.Result first = claimer.claim(request(9, Set.of()));
    Claimer.Result early = store.claimer(queue, null).claim(request(9, Set.of()));
    assertThat(texts(first.claims())).containsExactly("0");
    assertThat(early.claims()).isEmpty();
    assertThat(first.nextDueAt()).isEqualTo(early.nextDueAt()).isLessThan(store.now() + 1002);

    pass(first.nextDueAt() - store.now());
    assertThat(texts(claim(9))).containsExactly("1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTenantAtItsLimitHoldsUpNoOtherEvenOfALowerPriority(boolean selective) {
    configure(
        settings -> {
          settings.getPerTenant().setMaxInFlight(selective ? null : 1);
          settings.getPerTenant().setRateLimit(selective ? 0.1 : null);
        });
    LongStream.range(0, 20).forEach(n -> append(of(n, 10, draft -> draft.priority(9))));
    append(draft("same").tenant(20).priority(9), draft("lower").tenant(21).priority(1));
    append(draft("at its limit").tenant(1).priority(1));

    List<String> texts = texts(take(selective ? selecting(0, text -> true) : claimer, 1, 22));

    assertThat(texts).containsOnly("0", "same", "lower").endsWith("lower");
  }

  @Test
  void aTenantWithALimitGetsPastItsOwnBusyGroupInFewClaims() {
    configure(settings -> settings.getPerTenant().setMaxInFlight(2));
    append(of(1, 300, draft -> draft.group(7)));
    append(draft("free").tenant(1));
    List<Claim> all = new ArrayList<>();
    boolean more = true;
    for (int i = 0; i < 20 && more; i++) {
      Claimer.Result result = claim(claimer, NODE, 1);
      all.addAll(result.claims());
      more = result.more();
    }

    assertThat(texts(all)).containsExactly("0", "free");
  }

  @Test
  void theOldestPendingMessageMayBeAnyTenants() {
    append(draft("retry").tenant(2));
    settle(retryIn(60_000), claim(1));
    long since = store.now();
    append(draft("oldest").tenant(3));
    pass(60_000);
    claim(0);
    appendTogether(of(1, 1100));
    append(draft("no tenant"));

    assertThat(store.count(all -> all.undelivered(queue.id(), store.now(), 10_000)).pendingSince())
        .isEqualTo(since);
  }

  @Test
  void deadLettersKeepOneOrderAndAreRedrivenToTheirTenants() {
    QueueEntry dead = queue;
    configure(settings -> settings.setDeadLetterQueue(dead.name()));
    for (long tenant : new long[] {2, 1}) {
      append(of(tenant, 6));
      settle(REJECT, drain(claimer));
    }
    store = durable.messages();
    Claimer letters = store.claimer(dead, null);
    settle(GIVE_BACK, claim(letters, NODE, 2).claims());
    List<Claim> all = drain(letters);
    assertThat(tenants(all)).isSortedAccordingTo(Collections.reverseOrder());
    assertInOrder(all, 2, 6);
    settle(GIVE_BACK, all);

    var page = store.inspection().page(dead.id(), State.READY, Inspection.Position.FIRST, 99, 0);
    assertThat(apply(Action.REDRIVE, List.copyOf(page))).isEqualTo(12);

    List<Claim> redriven = take(store.claimer(queue, null), 1, 12);
    assertEven(redriven.subList(0, 6), 0, 1, 2);
    LongStream.of(1, 2).forEach(tenant -> assertInOrder(redriven, tenant, 6));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClaimCostsNoMoreAmongTenThousandTenantsThanAmongFiveHundred(boolean limited) {
    RowProbe.Cost few = costAmong(500, limited);
    RowProbe.Cost many = costAmong(10_000, limited);

    assertThat(many.calls).isLessThanOrEqualTo(few.calls);
    assertThat(many.rowsRead).isLessThanOrEqualTo(few.rowsRead);
  }

  /** With a rate limit, so many tenants are held back by it and 500 others have a message. */
  private RowProbe.Cost costAmong(int tenants, boolean limited) {
    configure(settings -> settings.getPerTenant().setRateLimit(limited ? 0.01 : null));
    if (limited) {
      Map<Long, Long> paces =
          LongStream.rangeClosed(1, tenants)
              .boxed()
              .collect(toMap(n -> 2 * n + 1, n -> Long.MAX_VALUE));
      RowProbe.table(store)
          .use(
              Table.Mode.TRANSACTION,
              rows -> {
                rows.gates().replacePaces(queue.id(), List.of(), paces);
                return 0;
              });
    }
    append(
        LongStream.rangeClosed(1, limited ? 500 : tenants)
            .mapToObj(n -> draft("0").tenant(2 * n))
            .toArray(Draft[]::new));
    var cost = new RowProbe.Cost();
    Claimer counted = RowProbe.counting(store, cost).claimer(queue, null);
    assertThat(tenants(take(counted, 20, 200))).doesNotHaveDuplicates();
    return cost;
  }

  @Test
  void aClaimReadsLittleMoreOfATenantsBundlesThanItTakes() {
    assumeTrue(RowProbe.table(store).has(Table.Trait.BUNDLES));
    appendTogether(of(1, 20_000));
    var cost = new RowProbe.Cost();
    Claimer counted = RowProbe.counting(store, cost).claimer(queue, null);
    take(counted, 1000, 4000);
    cost.rowsRead = 0;

    int bundles = take(counted, 1000, 4000).size() / 100;

    assertThat(cost.rowsRead).isLessThan(5L * bundles);
  }

  private Draft[] of(long tenant, int count) {
    return of(tenant, count, draft -> draft);
  }

  /** Messages with the texts "0", "1" and so on. */
  private Draft[] of(long tenant, int count, UnaryOperator<Draft> change) {
    return numbers(count).stream()
        .map(text -> change.apply(draft(text).tenant(tenant)))
        .toArray(Draft[]::new);
  }

  /** Claims until it has at least so many, and fails if the store says there is no more. */
  private static List<Claim> take(Claimer from, int limit, int count) {
    List<Claim> all = new ArrayList<>();
    for (boolean more = true; all.size() < count; ) {
      assertThat(more).as("more after %d messages", all.size()).isTrue();
      Claimer.Result result = from.claim(request(Math.min(limit, count - all.size()), Set.of()));
      all.addAll(result.claims());
      more = result.more();
    }
    return all;
  }

  private static Claimer.Request request(int limit, Set<Long> finishedGroups) {
    return new Claimer.Request(
        NODE, limit, 1 << 20, Times.NEVER, finishedGroups, 0, Map.of(), true, new Semaphore(1));
  }

  private static List<Long> tenants(List<Claim> claims) {
    return claims.stream().map(one -> one.message().labels().tenant()).toList();
  }

  private static List<Claim> only(List<Claim> claims, long tenant) {
    return claims.stream().filter(one -> one.message().labels().tenant() == tenant).toList();
  }

  private static void assertInOrder(List<Claim> claims, long tenant, int count) {
    assertThat(texts(only(claims, tenant))).as("tenant %d", tenant).isEqualTo(numbers(count));
  }

  private static void assertEven(List<Claim> claims, int within, long... tenants) {
    Map<Long, Long> shares = tenants(claims).stream().collect(groupingBy(n -> n, counting()));
    assertThat(shares).containsOnlyKeys(LongStream.of(tenants).boxed().toList());
    assertThat(Collections.max(shares.values()) - Collections.min(shares.values()))
        .as("the spread of %s in %s", shares, tenants(claims).stream().limit(60).toList())
        .isLessThanOrEqualTo(within);
  }
}
