package io.reliablemessaging.benchmark.workload;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class WarmUpTest {
  private long seconds;
  private long compiling;

  @Test
  void endsOnceTheCompilerHasBeenQuietForTwoSeconds() throws Exception {
    assertThat(warmUp(second -> second <= 7 ? 900 : 20)).isEqualTo("warm after 9 s");
  }

  @Test
  void goesOnToItsLimitWhenQuietSecondsAlternateWithBusyOnes() throws Exception {
    assertThat(warmUp(second -> second % 2 * 900)).isEqualTo("warm-up stopped at its limit");
    assertThat(seconds).isEqualTo(25);
  }

  private String warmUp(LongUnaryOperator compilingInSecond) throws Exception {
    return new WarmUp(Duration.ofSeconds(25), () -> compiling)
        .repeat(() -> compiling += compilingInSecond.applyAsLong(++seconds), () -> seconds * 1000);
  }
}
