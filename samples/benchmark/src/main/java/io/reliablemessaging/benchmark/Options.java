package io.reliablemessaging.benchmark;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.unit.DataSize;

/**
 * The options of a run; README.md describes each. One that is null or empty is left to the
 * workload.
 */
public record Options(
    @DefaultValue List<Provider> providers,
    @DefaultValue("loopback") List<Profile> profiles,
    @DefaultValue("main") List<String> workloads,
    @DefaultValue("1") int rounds,
    @DefaultValue("3") @DurationUnit(ChronoUnit.SECONDS) Duration seconds,
    @DefaultValue("25") @DurationUnit(ChronoUnit.SECONDS) Duration warmUp,
    @DefaultValue("12") @DurationUnit(ChronoUnit.SECONDS) Duration rewarm,
    @DefaultValue("1KB") DataSize bodySize,
    @Nullable Integer backlog,
    @Nullable Integer scaleMessages,
    @Nullable @DurationUnit(ChronoUnit.SECONDS) Duration scaleSeconds,
    @DefaultValue("500") int idleQueues,
    @DefaultValue List<Acknowledge> acknowledge,
    @DefaultValue("40us") Duration artemisBufferTimeout,
    boolean observations,
    @DefaultValue("") String jvm,
    @DefaultValue("results") String output) {

  public Options {
    require(rounds > 0, "--rounds must be at least 1");
    require(seconds.toMillis() >= 100, "--seconds must be at least 100ms");
    require(backlog == null || backlog > 0, "--backlog must be at least 1");
    require(scaleMessages == null || scaleMessages > 0, "--scale-messages must be at least 1");
    require(
        scaleSeconds == null || scaleSeconds.toMillis() >= 100,
        "--scale-seconds must be at least 100ms");
    require(
        bodySize.toBytes() >= 8,
        "--body-size must be at least 8B, the length of a message's number");
    require(!profiles.isEmpty(), "--profiles needs loopback, slow-sync or cloud");
  }

  private static void require(boolean holds, String rule) {
    if (!holds) {
      throw new IllegalArgumentException(rule);
    }
  }
}
