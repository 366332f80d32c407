package io.reliablemessaging.benchmark;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.unit.DataSize;

/** The options of a run; docs/performance.md describes each. */
public record Options(
    @DefaultValue({"embedded", "artemis", "activemq", "postgresql", "artemis-tcp", "activemq-tcp"})
        List<Provider> providers,
    @DefaultValue("main") List<String> workloads,
    @DefaultValue("3") int rounds,
    @DefaultValue("3") @DurationUnit(ChronoUnit.SECONDS) Duration seconds,
    @DefaultValue("25") @DurationUnit(ChronoUnit.SECONDS) Duration warmUp,
    @DefaultValue("12") @DurationUnit(ChronoUnit.SECONDS) Duration rewarm,
    @DefaultValue("1KB") DataSize bodySize,
    @DefaultValue("50000") int backlog,
    @Nullable Integer scaleMessages,
    @Nullable @DurationUnit(ChronoUnit.SECONDS) Duration scaleSeconds,
    @DefaultValue("500") int idleQueues,
    @DefaultValue({"client", "transacted"}) List<Acknowledge> acknowledge,
    @DefaultValue("40us") Duration artemisBufferTimeout,
    boolean observations,
    boolean slowSync,
    @DefaultValue("") String jvm,
    @DefaultValue("results") String output) {

  public Options {
    require(rounds > 0, "--rounds must be at least 1");
    require(seconds.toMillis() >= 100, "--seconds must be at least 100ms");
    require(backlog > 0, "--backlog must be at least 1");
    require(
        bodySize.toBytes() >= 8,
        "--body-size must be at least 8B, the length of a message's number");
    require(!acknowledge.isEmpty(), "--acknowledge needs client, transacted or both");
  }

  private static void require(boolean holds, String rule) {
    if (!holds) {
      throw new IllegalArgumentException(rule);
    }
  }
}
