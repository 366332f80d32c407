package io.reliablemessaging.boot.internal.actuate;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.ShardSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The {@link QueueMeters} of each shard, tagged with its name. A shard that is down has none, since
 * its NaN would spoil every sum.
 */
final class ShardMeters implements MeterBinder, AutoCloseable {

  private final ShardSet shards;
  private final Workers thread;

  // Guarded by this.
  private final List<Binding> bindings = new ArrayList<>();

  private record Registered(QueueMeters meters, Runnable update) {}

  ShardMeters(ShardSet shards) {
    this.shards = shards;
    this.thread = new Scheduler(shards.clock(), shards.threads(), null).workers("meters", 1);
  }

  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    var binding = new Binding(registry);
    bindings.add(binding);
    update(binding);
    thread.repeat("Adding meters", Duration.ofSeconds(1), () -> update(binding));
  }

  private synchronized void update(Binding binding) {
    if (!thread.isStopped()) {
      binding.follow(shards.statuses());
    }
  }

  @Override
  public synchronized void close() {
    thread.stop();
    bindings.forEach(binding -> binding.follow(List.of()));
  }

  private final class Binding {

    private final MeterRegistry registry;
    private final Map<String, Meter> states = new HashMap<>();
    private final Map<Engine, Registered> engines = new HashMap<>();

    Binding(MeterRegistry registry) {
      this.registry = registry;
    }

    void follow(List<ShardStatus> statuses) {
      Set<String> names = statuses.stream().map(ShardStatus::name).collect(Collectors.toSet());
      Set<Engine> up = new HashSet<>();
      for (ShardStatus status : statuses) {
        Engine engine = shards.engine(status.name());
        if (status.up() && engine != null) {
          up.add(engine);
        }
      }
      for (String name : Set.copyOf(states.keySet())) {
        if (!names.contains(name)) {
          registry.remove(Objects.requireNonNull(states.remove(name)));
        }
      }
      for (Engine engine : Set.copyOf(engines.keySet())) {
        if (!up.contains(engine)) {
          Objects.requireNonNull(engines.remove(engine)).meters().close();
        }
      }
      names.forEach(name -> states.computeIfAbsent(name, this::state));
      up.forEach(engine -> engines.computeIfAbsent(engine, this::register).update().run());
    }

    private Meter state(String name) {
      return Gauge.builder("rm.shard.up", () -> shards.isUp(name) ? 1 : 0)
          .description("1 while this node reaches the shard")
          .tag("shard", name)
          .register(registry);
    }

    private Registered register(Engine engine) {
      var meters = new QueueMeters(engine, StoreAdmin.of(engine));
      return new Registered(meters, meters.register(registry));
    }
  }
}
