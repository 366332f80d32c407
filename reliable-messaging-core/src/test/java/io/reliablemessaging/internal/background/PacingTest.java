package io.reliablemessaging.internal.background;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class PacingTest {
  private final Pacing scan = Pacing.stretching(Duration.ofSeconds(1));

  @Test
  void oneStallSuspendsAScanForTwentyIntervalsAtMost() {
    assertThat(restsAfter(scan, 0, 60, 0)).containsExactly(1L, 20L, 1L);
  }

  @Test
  void aScanThatStaysCostlyRestsEverLongerAndRecoversAtOnce() {
    assertThat(restsAfter(scan, 5, 5, 5, 5, 20, 20))
        .containsExactly(20L, 40L, 80L, 100L, 200L, 300L);
    assertThat(scan.isStretched()).isTrue();
    assertThat(restsAfter(scan, 0)).containsExactly(1L);
    assertThat(scan.isStretched()).isFalse();
  }

  @Test
  void otherWorkKeepsItsLimit() {
    assertThat(restsAfter(Pacing.limited(Duration.ofSeconds(1)), 5, 5)).containsOnly(20L);
    assertThat(restsAfter(Pacing.fixed(Duration.ofSeconds(1)), 5, 5)).containsOnly(1L);
  }

  private static List<Long> restsAfter(Pacing pacing, long... seconds) {
    return LongStream.of(seconds)
        .mapToObj(
            cost -> {
              pacing.took(Duration.ofSeconds(cost).toNanos());
              return Duration.ofNanos(pacing.restNanos()).toSeconds();
            })
        .toList();
  }
}
