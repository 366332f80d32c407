package io.reliablemessaging.internal.delivery;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.policy.QueuePolicies;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.History;
import io.reliablemessaging.internal.store.Outcome;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryRuleTest {

  private static final long START = 1_000_000;
  private static final Failure FAILED = Failure.counted(null);

  private final ReliableMessagingSettings settings = new ReliableMessagingSettings();
  private final QueueSettings.Retry retry = settings.queue("q").getRetry();

  private Outcome outcome(History history, Failure failure, long now) {
    var policy = new QueuePolicies(settings).resolve("q", Map.of());
    var queue = new QueueEntry(QueueDefinition.of("q", 0, null), policy);
    return RetryRule.outcome(queue, history, failure, now);
  }

  /** Fails a message until it dies, and returns the whole seconds that it waited each time. */
  private List<Long> waitsUntil(DeadReason reason) {
    List<Long> waits = new ArrayList<>();
    History history = History.NONE;
    long now = START;
    Outcome outcome = outcome(history, FAILED, now);
    while (outcome.kind() != Outcome.Kind.DEAD_LETTER && waits.size() < 1000) {
      long next = Math.max(now, outcome.dueAt());
      waits.add(Math.round((next - now) / 1000.0));
      now = next;
      history = outcome.after(history, 1, START);
      outcome = outcome(history, FAILED, now);
    }
    assertThat(outcome.reason()).isEqualTo(reason);
    return waits;
  }

  @Test
  void theDefaultWaitsAddUpToFortyEightAndAHalfMinutes() {
    retry.setJitter(0.0);

    List<Long> waits = waitsUntil(DeadReason.MAX_DELIVERIES);

    assertThat(waits).hasSize(19).startsWith(0L, 0L, 1L, 2L, 4L).endsWith(300L);
    assertThat(waits.stream().mapToLong(Long::longValue).sum()).isEqualTo(48 * 60 + 31);
  }

  @ParameterizedTest
  @CsvSource({"0, 1, 2, 4, 8", "3, 0, 0, 0, 1"})
  void immediateSaysHowManyRedeliveriesComeAtOnce(int immediate, long a, long b, long c, long d) {
    retry.setJitter(0.0);
    retry.setImmediate(immediate);

    assertThat(waitsUntil(DeadReason.MAX_DELIVERIES)).startsWith(a, b, c, d);
  }

  @ParameterizedTest
  @CsvSource({", 110", "0.5, 150"})
  void jitterSpreadsAWaitOverItsShare(Double jitter, int longest) {
    retry.setJitter(jitter);
    retry.setImmediate(0);
    retry.setDelay(Duration.ofSeconds(100));

    assertThat(
            Stream.generate(() -> outcome(History.NONE, FAILED, START))
                .limit(1000)
                .map(outcome -> (int) (outcome.dueAt() - START) / 1000)
                .collect(Collectors.toSet()))
        .contains(100, longest - 1)
        .allMatch(seconds -> seconds >= 100 && seconds <= longest);
  }

  @Test
  void giveUpAfterTakesThePlaceOfTheCountAndTheLastTryComesWhenTheTimeIsUp() {
    retry.setJitter(0.0);
    retry.setGiveUpAfter(ofHours(3));

    List<Long> waits = waitsUntil(DeadReason.GAVE_UP);

    assertThat(waits).hasSizeGreaterThan(40);
    assertThat(waits.stream().mapToLong(Long::longValue).sum()).isEqualTo(3 * 3600);
  }

  @Test
  void aQueuesOwnCountGoesBeforeATimeInTheDefaults() {
    settings.getDefaults().getRetry().setGiveUpAfter(ofHours(3));
    settings.queue("q").setMaxDeliveries(3);

    assertThat(waitsUntil(DeadReason.MAX_DELIVERIES)).hasSize(2);
  }

  @Test
  void postponingNeitherStartsNorHeedsTheTimeToGiveUp() {
    retry.setGiveUpAfter(ofMinutes(1));
    Failure postponed = Failure.postponed(ofHours(1));
    long later = START + ofHours(2).toMillis();

    History history = outcome(History.NONE, postponed, START).after(History.NONE, 1, START);
    Outcome failed = outcome(history, FAILED, later);
    assertThat(failed.kind()).isEqualTo(Outcome.Kind.REDELIVER);

    long last = later + ofHours(1).toMillis();
    assertThat(outcome(failed.after(history, 1, START), postponed, last).dueAt())
        .isEqualTo(Times.after(last, ofHours(1).toMillis()));
  }
}
