package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.Database;
import io.reliablemessaging.benchmark.Figure;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.Unit;
import io.reliablemessaging.benchmark.broker.Broker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One workload on one provider.
 *
 * @param broker null unless the provider is a broker
 */
public record Run(
    String workload,
    Profile profile,
    Acknowledge acknowledge,
    WarmUp warmUp,
    Provider provider,
    @Nullable Broker broker,
    @Nullable Database database,
    Path directory,
    Options options,
    Map<String, String> properties,
    Figures figures) {

  /** Takes what a run measures. */
  public interface Figures {
    void add(Figure figure);

    /** A remark for the progress lines. */
    void remark(String text);
  }

  /** A queue that no other run in this store has used. */
  public static String queue(String workload, Profile profile, Acknowledge acknowledge) {
    return workload
        + (profile == Profile.LOOPBACK ? "" : "-" + profile)
        + (acknowledge == Acknowledge.DEFAULT ? "" : "-" + acknowledge);
  }

  void warmUpWith(WarmUp.Load load) throws Exception {
    figures.remark(warmUp.repeat(load));
  }

  AppBuilder app() {
    return new AppBuilder(this);
  }

  Database requireDatabase() {
    return Objects.requireNonNull(database, "This workload needs a database");
  }

  void reportRate(double rate) {
    figures.add(new Figure(workload, Unit.RATE, rate, null));
  }

  void report(String part, Unit unit, double value) {
    report(part, unit, value, null);
  }

  void report(String part, Unit unit, double value, @Nullable Double target) {
    figures.add(new Figure(workload + " " + part, unit, value, target));
  }

  /** Reports a rate, and its share of the usual rate against a target in percent. */
  void reportShare(String part, double rate, double usual, double target) {
    report(part, Unit.RATE, rate);
    report(part + ", share", Unit.PERCENT, 100 * rate / usual, target);
  }

  int backlog() {
    return backlog(50_000);
  }

  int backlog(int unlessSet) {
    return Objects.requireNonNullElse(options.backlog(), unlessSet);
  }

  int scaleMessages(int unlessSet) {
    return Objects.requireNonNullElse(options.scaleMessages(), unlessSet);
  }

  Duration scaleDuration(Duration unlessSet) {
    return Objects.requireNonNullElse(options.scaleSeconds(), unlessSet);
  }
}
