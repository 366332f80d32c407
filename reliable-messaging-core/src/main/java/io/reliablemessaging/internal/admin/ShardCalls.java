package io.reliablemessaging.internal.admin;

import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.background.Workers;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.ShardSet;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** Makes one call in many shards side by side, and waits for none that is down. */
record ShardCalls(ShardSet shards) {

  /** Enough that a few shards which hang leave room, and few enough for hundreds that do not. */
  private static final int AT_ONCE = 16;

  private static final long LOOK_MILLIS = 100;

  /**
   * What the shards said.
   *
   * @param values by shard, in the order of their names
   * @param missed the shards that are down, or failed
   */
  record Answers<T>(Map<String, T> values, List<String> missed) {

    /** For a read, which leaves out the missed shards unless there is no other. */
    List<T> some() {
      requireAny();
      return List.copyOf(values.values());
    }

    void requireAny() {
      if (values.isEmpty() && !missed.isEmpty()) {
        throw ShardDownException.of(missed);
      }
    }

    /** For an action. */
    List<T> all() {
      if (!missed.isEmpty()) {
        throw new ShardDownException(
            "These shards are down, and the action may not have reached them: %s. It was done in all others."
                .formatted(String.join(", ", missed)));
      }
      return some();
    }
  }

  /** Null for a shard that is down. */
  @Nullable QueueAdmin admin(String shard) {
    Engine engine = shards.engine(shard);
    return engine == null || !shards.isUp(shard) ? null : StoreAdmin.of(engine);
  }

  List<String> names() {
    return shards.statuses().stream().map(ShardStatus::name).toList();
  }

  <T> Answers<T> inAll(Function<QueueAdmin, T> call) {
    return in(names(), Long.MAX_VALUE, (shard, admin) -> call.apply(admin));
  }

  /**
   * A queue is unknown only if no shard knows it. A shard that has worked on the call for longer
   * than the patience is taken for down.
   */
  <T> Answers<T> in(
      Collection<String> names, long patienceNanos, BiFunction<String, QueueAdmin, T> call) {
    Workers threads =
        new Scheduler(shards.clock(), shards.threads(), null).workers("admin", AT_ONCE);
    Map<String, Long> begun = new ConcurrentHashMap<>();
    Map<String, Future<T>> pending = new TreeMap<>();
    List<String> missed = new ArrayList<>();
    for (String name : names) {
      QueueAdmin admin = admin(name);
      if (admin == null) {
        missed.add(name);
      } else {
        Supplier<T> timed =
            () -> {
              begun.put(name, shards.clock().nanos());
              return call.apply(name, admin);
            };
        pending.put(name, CompletableFuture.supplyAsync(timed, threads));
      }
    }
    Map<String, T> values = new TreeMap<>();
    RuntimeException refusal = null;
    UnknownQueueException unknown = null;
    for (Map.Entry<String, Future<T>> one : pending.entrySet()) {
      String name = one.getKey();
      try {
        values.put(
            name,
            await(
                name,
                one.getValue(),
                () ->
                    shards.clock().nanos() - begun.getOrDefault(name, shards.clock().nanos())
                        > patienceNanos));
      } catch (UnknownQueueException e) {
        unknown = e;
      } catch (DataAccessException e) {
        missed.add(name);
      } catch (RuntimeException e) {
        refusal = refusal == null ? e : refusal;
      }
    }
    if (refusal != null) {
      throw refusal;
    }
    if (unknown != null && values.isEmpty() && missed.isEmpty()) {
      throw unknown;
    }
    Collections.sort(missed);
    return new Answers<>(values, missed);
  }

  private <T> T await(String shard, Future<T> answer, BooleanSupplier overdue) {
    while (true) {
      try {
        return answer.get(LOOK_MILLIS, TimeUnit.MILLISECONDS);
      } catch (ExecutionException e) {
        throw e.getCause() instanceof RuntimeException own ? own : new IllegalStateException(e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new ShardDownException("The wait for shard '" + shard + "' was interrupted.");
      } catch (TimeoutException e) {
        if (overdue.getAsBoolean()) {
          shards.noteSilent(shard);
        }
        if (!shards.isUp(shard)) {
          answer.cancel(false);
          throw new ShardDownException("Shard '" + shard + "' does not answer.");
        }
      }
    }
  }
}
