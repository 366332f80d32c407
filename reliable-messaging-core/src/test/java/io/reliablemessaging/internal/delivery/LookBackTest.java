package io.reliablemessaging.internal.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class LookBackTest {

  private static final long INTERVAL = 2000;
  private static final long START = 1_800_000_000_000L;
  private static final int LOOKS = 1024;

  private final LookBack lookBack = new LookBack(Duration.ofMillis(INTERVAL));
  private final long[] from =
      LongStream.range(0, LOOKS).map(look -> lookBack.next(timeOf(look))).toArray();

  private static long timeOf(long look) {
    return START + look * INTERVAL;
  }

  @Test
  void eachStretchOfTimeIsReadOnlyAFewTimes() {
    long read = LongStream.range(0, LOOKS).map(look -> timeOf(look) - from[(int) look]).sum();
    assertThat(read).isLessThan(15 * LOOKS * INTERVAL);
  }

  @Test
  void aMessageThatCommitsLateIsFoundWithinTwiceItsLateness() {
    for (int committed = 0; committed < LOOKS / 2; committed++) {
      for (int late = 0; late < LOOKS / 8; late++) {
        int look = committed;
        while (from[look] > timeOf(committed - late)) {
          look++;
        }
        assertThat(look - committed).isLessThanOrEqualTo(2 * late);
      }
    }
  }
}
