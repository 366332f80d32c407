package io.reliablemessaging.internal.store;

import static io.reliablemessaging.internal.store.Outcome.ACKNOWLEDGE;
import static io.reliablemessaging.internal.store.Outcome.GIVE_BACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.store.Inspection.Action;
import io.reliablemessaging.internal.store.Upkeep.Owner;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The part of {@link MessageStoreContract} about messages with labels that are handed over. */
abstract class MixedBundlesContract extends LockedMessagesContract {

  private static final long NO_CORRELATION = -1;

  @Test
  void handedOverMessagesWithLabelsShareARowWherePlainOnesDo() {
    offerTogether(draft("a"), draft("b"), draft("c"));
    long plainRows = claimedRows();

    newQueue();
    assertThat(texts(offerLabelled())).containsExactly("a", "b", "c");
    assertThat(claimedRows()).isEqualTo(plainRows);
  }

  @Test
  void handedOverMessagesAreFoundAndCountedByTheirLabels() {
    offerLabelled();

    assertThat(found("b")).extracting(StoredMessage::state).containsExactly(State.CLAIMED);
    assertThat(found("absent", queue.id())).hasSize(1);
    Map<Long, Long> inFlight = store.count(all -> all.inFlightByTenant(queue.id()));
    assertThat(inFlight).isEqualTo(Map.of(0L, 1L, 7L, 1L, 8L, 1L));
  }

  @ParameterizedTest
  @ValueSource(strings = {"give back", "retry", "recover", "stray", "release", "replay"})
  void handedOverMessagesKeepTheirLabelsWhenTheyReturn(String way) {
    assumeTrue(store.isDurable(), "only a durable store takes hand-overs");
    List<Claim> claims = offerLabelled();
    var holder = new Owner(queue.id(), NODE);
    Set<Long> stray = new HashSet<>();
    switch (way) {
      case "give back" -> settle(GIVE_BACK, claims);
      case "retry" -> settle(retryIn(1), claims);
      case "recover" -> store.upkeep().recover(holder, false, 100);
      case "stray" -> store.upkeep().releaseStray(holder, false, id -> false, stray, stray);
      case "release" -> apply(Action.RELEASE, browse(State.CLAIMED));
      default -> {
        // Only a bundle keeps small data when it is acknowledged.
        assumeTrue(claimedRows() == 1, "it takes bundles");
        settle(ACKNOWLEDGE, claims);
        apply(Action.REPLAY, browse(State.DELIVERED));
      }
    }

    assertWaitWithTheirLabels();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void offeredMessagesWaitWithTheirLabelsBehindAnOlderOne(boolean twoRows) {
    append("older");
    Draft[] drafts = labelled();
    if (twoRows) {
      drafts[2].timeToLive(60_000);
    }

    assertThat(offerTogether(drafts)).isEmpty();

    assertThat(counts()).containsExactly(4L, 0L, 0L);
    apply(Action.PURGE, browse(State.READY).stream().filter(one -> one.size() > 1).toList());
    assertWaitWithTheirLabels();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOfferThatIsWrittenInPartsKeepsItsOrder(boolean behindAnOlderOne) {
    List<String> names = IntStream.range(0, 15).mapToObj(Integer::toString).toList();
    // Every third is large, so the second part also has small ones with keys.
    String padding = " ".repeat((int) Tuning.LARGE_WRITE_BYTES / 4);
    Draft[] drafts =
        IntStream.range(0, names.size())
            .mapToObj(i -> draft(i + (i % 3 == 0 ? padding : "")).key(names.get(i)))
            .toArray(Draft[]::new);
    if (behindAnOlderOne) {
      append("older");
    }

    List<String> handedOver = texts(offerTogether(drafts));
    List<String> waiting = texts(drain(claimer));

    assertThat(behindAnOlderOne ? handedOver : waiting).isEmpty();
    assertThat(behindAnOlderOne ? waiting.subList(1, waiting.size()) : handedOver)
        .map(String::strip)
        .isEqualTo(names);
  }

  @Test
  void aHandedOverMessageIsFoundByItsKeyWhileItIsRetained() {
    assumeTrue(store.isDurable(), "only a durable store retains");
    configure(settings -> settings.setRetention(Duration.ofHours(1)));

    settle(ACKNOWLEDGE, offerLabelled());

    assertThat(found("b")).extracting(StoredMessage::state).containsExactly(State.DELIVERED);
  }

  @Test
  void aHandedOverMessageIsFoundByItsKeyIfRetentionBeganWhileItWasInFlight() {
    assumeTrue(store.isDurable(), "only a durable store retains");
    configure(settings -> settings.setRetention(Duration.ofHours(1)));
    var retaining = queue.policy();
    newQueue();
    List<Claim> claims = offerLabelled();
    queue.update(queue.definition(), retaining);

    settle(ACKNOWLEDGE, claims);

    assertThat(found("b")).extracting(StoredMessage::state).containsExactly(State.DELIVERED);
  }

  private void assertWaitWithTheirLabels() {
    pass(1000);
    var cancel = KeyChange.of(queue, "b", KeyChange.Kind.CANCEL, 0);
    assertThat(store.change(cancel, List.of()).changed()).hasSize(1);
    assertThat(texts(drain(selecting(queue.id(), text -> true)))).containsExactly("c");
    List<Claim> rest = drain(claimer);
    assertThat(texts(rest)).containsExactly("a");
    assertThat(rest.get(0).message().labels())
        .isEqualTo(Labels.of(Keys.wide(queue.id(), "a"), Labels.Role.PLAIN, 7, 0));
  }

  /** The queue's id serves as a correlation key that no other test has. */
  private Draft[] labelled() {
    return new Draft[] {
      draft("a").key("a").tenant(7),
      draft("b").key("b").tenant(8),
      draft("c").correlation(queue.id())
    };
  }

  private List<Claim> offerLabelled() {
    return offerTogether(labelled());
  }

  private long claimedRows() {
    return store.count(all -> all.inState(State.CLAIMED, queue.id(), 100)).reads();
  }

  private List<? extends StoredMessage> found(String key) {
    return found(key, NO_CORRELATION);
  }

  private List<? extends StoredMessage> found(String key, long correlation) {
    Set<Keys.WideKey> keys = new HashSet<>(Set.of(Keys.wide(queue.id(), key)));
    return store.inspection().labelled(keys, correlation, 9).messages();
  }
}
