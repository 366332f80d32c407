package io.reliablemessaging.internal.background;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.logging.impl.NoOpLog;
import org.junit.jupiter.api.Test;

class FailureLogTest {

  private static final String COUNTED = "Work has failed %d times like this: java.lang.Error: no";

  private final ManualClock clock = new ManualClock();
  private final List<String> lines = new ArrayList<>();
  private final Error failure = new Error("no");
  private final FailureLog log =
      new FailureLog(
          new NoOpLog() {
            @Override
            public void warn(Object line) {
              lines.add(line.toString());
            }

            @Override
            public void warn(Object line, Throwable thrown) {
              lines.add("trace");
            }
          },
          "Work",
          clock);

  @Test
  void aBurstIsLoggedAtEachPowerOfTen() {
    for (int i = 0; i < 999; i++) {
      log.failed(failure);
    }
    assertThat(lines).containsExactly("trace", COUNTED.formatted(10), COUNTED.formatted(100));
  }

  @Test
  void aLastingFailureIsLoggedEveryTenSeconds() {
    for (int i = 0; i < 6; i++) {
      log.failed(failure);
      clock.advance(Duration.ofSeconds(5));
    }
    assertThat(lines).containsExactly("trace", COUNTED.formatted(3), COUNTED.formatted(5));
  }

  @Test
  void aFailureIsNewsAgainAfterTenQuietMinutes() {
    log.failed(failure);
    clock.advance(Duration.ofMinutes(10));
    log.failed(failure);
    clock.advance(Duration.ofMinutes(10).plusMillis(1));
    log.failed(failure);
    assertThat(lines).containsExactly("trace", COUNTED.formatted(2), "trace");
  }

  @Test
  void eachKindHasItsOwnTrace() {
    log.failed(failure);
    log.failed(new IllegalStateException());
    assertThat(lines).containsExactly("trace", "trace");
  }
}
