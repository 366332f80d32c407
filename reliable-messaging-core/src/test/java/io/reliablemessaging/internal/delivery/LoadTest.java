package io.reliablemessaging.internal.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LoadTest {

  private static final long SECOND = 1_000_000_000;
  private static final long START = -7 * SECOND;

  private final Load load = new Load(START);

  @Test
  void aSteadyPaceThatTheSweeperKeepsUpWithIsNeverHeavy() {
    for (int second = 0; second < 3600; second++) {
      assertThat(load.add(500, 4_000_000, START + second * SECOND)).isFalse();
    }
  }

  @Test
  void aBurstIsHeavyFromTenThousandMessagesOnHoweverLongTheCalmBeforeIt() {
    long later = START + 3600 * SECOND;
    assertThat(load.add(10_000, 0, later)).isFalse();
    assertThat(load.add(1, 0, later)).isTrue();
  }

  @Test
  void largeMessagesCountByTheirSize() {
    assertThat(load.add(7, 70 << 20, START)).isFalse();
    assertThat(load.add(1, 10 << 20, START)).isTrue();
  }

  @Test
  void trafficIsLightAgainTenSecondsAfterAnyBurst() {
    assertThat(load.add(5_000_000, 0, START)).isTrue();
    assertThat(load.add(0, 0, START + 9 * SECOND)).isTrue();
    assertThat(load.add(1, 0, START + 11 * SECOND)).isFalse();
  }
}
