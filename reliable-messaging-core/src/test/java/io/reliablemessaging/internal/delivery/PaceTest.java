package io.reliablemessaging.internal.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PaceTest {

  private static final long MILLI = 1_000_000;

  private final Pace pace = new Pace(0);

  private void take(int count, long millis) {
    for (int i = 0; i < count; i++) {
      pace.took(millis * MILLI);
    }
  }

  @Test
  void aSlowConsumerGetsNoPrefetch() {
    for (long millis = 0; millis < 1000; millis += 100) {
      take(1, millis);
      assertThat(pace.prefetch(null, millis * MILLI)).isZero();
    }
  }

  @Test
  void prefetchFollowsTheLastTwoWindows() {
    take(30, 10);
    take(11, 60);
    assertThat(pace.prefetch(null, 99 * MILLI)).isEqualTo(40);
    assertThat(pace.prefetch(null, 100 * MILLI)).isEqualTo(10);
    assertThat(pace.prefetch(null, 150 * MILLI)).isZero();
  }

  @Test
  void prefetchGrowsThoughEachClaimOutlastsTheWindows() {
    int claimed = 2;
    for (long millis = 0; millis < 3000; millis += 300) {
      take(claimed, millis);
      pace.stall(millis * MILLI);
      claimed = 2 + pace.prefetch(null, (millis + 200) * MILLI);
    }
    assertThat(claimed).isGreaterThan(1000);

    pace.resume(3000 * MILLI);
    assertThat(pace.prefetch(null, 3100 * MILLI)).isZero();
  }

  @Test
  void slowClaimsGiveASlowConsumerNoPrefetch() {
    for (long millis = 0; millis < 4000; millis += 400) {
      take(1, millis);
      assertThat(pace.prefetch(null, millis * MILLI)).isZero();
      pace.stall((millis + 100) * MILLI);
    }
  }

  @Test
  void prefetchHasALimit() {
    take(50_000, 0);
    assertThat(pace.prefetch(null, 0)).isEqualTo(10_000);
  }

  @Test
  void aFixedPrefetchStartsWithATakeAndLapsesASecondAfterTheLast() {
    assertThat(pace.prefetch(7, 0)).isZero();
    take(1, 500);
    assertThat(pace.prefetch(7, 1499 * MILLI)).isEqualTo(7);
    assertThat(pace.prefetch(7, 1500 * MILLI)).isZero();
  }
}
