package io.reliablemessaging.internal.background;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.support.ExecutorServiceAdapter;

/** Duties run on the test's thread, and cost as much time as they move the clock. */
class WorkersTest {

  private final ManualClock clock = new ManualClock();
  private final Workers workers = new Workers(clock, new ExecutorServiceAdapter(Runnable::run));
  private final List<Long> startMillis = new ArrayList<>();

  private void work(long costMillis) {
    startMillis.add(clock.nanos() / 1_000_000);
    clock.advance(ofMillis(costMillis));
  }

  @Test
  void aDelayedTaskRunsWhenItIsDue() {
    workers.after(ofMillis(30).toNanos(), () -> work(0));
    workers.after(-1, () -> work(0));
    clock.advance(ofSeconds(1));
    assertThat(startMillis).containsExactly(0L, 30L);
  }

  @Test
  void aCheapDutyRunsAtOnceAndThenAtItsInterval() {
    workers.repeat("Work", ofSeconds(1), () -> work(0));
    clock.advance(ofMillis(3500));
    assertThat(startMillis).containsExactly(0L, 1000L, 2000L, 3000L);
  }

  @Test
  void aCostlyDutyRestsTwentyTimesAsLongAsItTook() {
    workers.repeat("Work", ofSeconds(1), () -> work(100));
    clock.advance(ofSeconds(5));
    assertThat(startMillis).containsExactly(0L, 2100L, 4200L);
  }

  @Test
  void aDutyWithMoreToDoRestsOnlyAsLongAsItWorked() {
    workers.repeatInChunks(
        "Work",
        Pacing.limited(ofSeconds(1)),
        () -> {
          work(10);
          return startMillis.size() < 3;
        });
    clock.advance(ofMillis(1500));
    assertThat(startMillis).containsExactly(0L, 20L, 40L, 1050L);
  }

  @Test
  void aDutyOutlivesItsFailuresAndATimeOutDoesNotSlowIt() {
    workers.repeat(
        "Work",
        ofSeconds(1),
        () -> {
          work(500);
          throw startMillis.size() == 1 ? new OutOfMemoryError("pretended") : new AssertionError();
        });
    clock.advance(ofSeconds(3));
    assertThat(startMillis).containsExactly(0L, 1500L, 3000L);
  }

  @Test
  void aPollThatStaysCostlyRestsEverLongerAndRecoversAtOnce() {
    Pacing polling = Pacing.stretching(ofMillis(100));
    workers.repeat("Polling", polling, () -> work(startMillis.size() < 3 ? 1000 : 0));
    clock.advance(ofMillis(16_150));
    assertThat(startMillis).containsExactly(0L, 3000L, 8000L, 17_000L, 17_100L);
    assertThat(polling.isStretched()).isFalse();
  }
}
