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
