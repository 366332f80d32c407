package io.reliablemessaging.internal.store;

import static io.reliablemessaging.internal.store.Outcome.ACKNOWLEDGE;
import static io.reliablemessaging.internal.store.Outcome.GIVE_BACK;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.internal.store.Inspection.Action;
import io.reliablemessaging.internal.store.MessageStore.Head;
import io.reliablemessaging.internal.store.Upkeep.Owner;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Where bodies have a table of their own, each lasts exactly as long as its message. */
public abstract class BodiesContract extends StoreFixture {

  private static final String A = "a".repeat(600);
  private static final String B = "b".repeat(600);
  private static final String C = "c".repeat(600);

  private int before;

  @BeforeEach
  void countBodies() {
    before = 0;
    before = bodies();
  }

  @Test
  void aSweepRemovesThem() {
    append(A, B, "small");
    appendTogether(List.of(A, B));
    assertThat(bodies()).isGreaterThanOrEqualTo(3);
    List<Claim> claims = claim(9);
    assertThat(texts(claims)).containsExactly(A, B, "small", A, B);

    settle(ACKNOWLEDGE, claims);
    sweep();
    assertThat(bodies()).isZero();
  }

  @Test
  void aRetainedMessageKeepsItsBodyForAReplay() {
    configure(settings -> settings.setRetention(Duration.ofHours(1)));
    append(A);
    settle(ACKNOWLEDGE, claim(1));

    store.inspection().apply(Action.REPLAY, queue, browse(State.DELIVERED));
    assertThat(texts(claim(9))).containsExactly(A);
    assertThat(bodies()).isOne();
  }

  @Test
  void aPurgeRemovesThemInAnyState() {
    append(draft(A).group(1), draft(B).group(1), draft(C).delay(60_000));
    drain(claimer);
    appendTogether(List.of(A, B));
    assertThat(bodies()).isEqualTo(4);

    for (State state : List.of(State.READY, State.DELAYED, State.PARKED, State.CLAIMED)) {
      assertThat(store.inspection().apply(Action.PURGE, queue, browse(state))).isPositive();
    }
    assertThat(bodies()).isZero();
  }

  @Test
  void immediateDeletionRemovesThemOnlyForTheirOwner() {
    configure(settings -> settings.setDeletion(Deletion.IMMEDIATE));
    append(A, B, C);
    List<Claim> stale = claim(3);
    store.upkeep().recover(new Owner(queue.id(), NODE), false, 100);
    settle(ACKNOWLEDGE, stale);
    assertThat(bodies()).isEqualTo(3);

    List<Claim> claims = claim(claimer, NODE + 1, 3).claims();
    assertThat(texts(claims)).containsExactly(A, B, C);
    settle(ACKNOWLEDGE, claims.subList(0, 1));
    assertThat(bodies()).isEqualTo(2);
    settle(ACKNOWLEDGE, claims.subList(1, 3));
    assertThat(bodies()).isZero();
  }

  @Test
  void expiryRemovesThemInAClaimAndInTheBackground() {
    configure(settings -> settings.setOnExpiry(OnExpiry.DISCARD));
    append(draft(A).timeToLive(1000), draft(B).delay(60_000).timeToLive(1000));
    pass(2000);

    assertThat(claim(9)).isEmpty();
    assertThat(bodies()).isOne();
    store.upkeep().expire(id -> id == queue.id() ? queue : null, 100);
    assertThat(bodies()).isZero();
  }

  @Test
  void aDuplicateTakesOnlyItsOwnWithIt() {
    append(draft(A).dedup("x"), draft(B).dedup("x"));
    settle(GIVE_BACK, drain(claimer));

    assertThat(bodies()).isOne();
    assertThat(texts(drain(claimer))).containsExactly(A);
  }

  @Test
  void aSplitBundleLeavesNoneBehindAndLosesNone() {
    appendTogether(List.of(A, B, C));
    assertThat(bodies()).isOne();

    List<Claim> claims = new ArrayList<>(claim(1));
    claims.addAll(claim(9));
    assertThat(texts(claims)).containsExactly(A, B, C);
    settle(ACKNOWLEDGE, claims);
    sweep();
    assertThat(bodies()).isZero();
  }

  @Test
  void aDeletedQueueTakesThemWithIt() {
    append(A, B);
    assertThat(bodies()).isEqualTo(2);

    store.upkeep().discard(new Head(State.READY, queue.id(), 0), 100);
    assertThat(bodies()).isZero();
  }

  @Test
  void aDeadLetterKeepsItsBody() {
    append(A);
    settle(REJECT, claim(1));

    assertThat(deadLetters())
        .map(dead -> store.inspection().data(dead))
        .containsExactly(A.getBytes(StandardCharsets.UTF_8));
  }

  private void sweep() {
    store.upkeep().sweep(queue.id(), 0, store.now(), 100);
  }

  /** How many rows this test has added to the table. */
  private int bodies() {
    DataSource source =
        Objects.requireNonNullElseGet(
            dataSource(),
            () ->
                new DriverManagerDataSource(
                    "jdbc:sqlite:" + database().directory().resolve("store.db")));
    String count = "SELECT count(*) FROM rm_message_data";
    return new JdbcTemplate(source).queryForObject(count, Integer.class) - before;
  }
}
