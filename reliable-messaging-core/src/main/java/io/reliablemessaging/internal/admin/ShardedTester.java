package io.reliablemessaging.internal.admin;

import io.reliablemessaging.QueueTester;
import io.reliablemessaging.UnknownQueueException;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Shards;
import jakarta.jms.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** The {@link QueueTester} of a node with shards. It covers all of them, shard by shard. */
public final class ShardedTester implements QueueTester {

  private final Shards shards;
  private final Function<Engine, StoreTester> maker;

  public ShardedTester(Shards shards, Function<Engine, StoreTester> maker) {
    this.shards = shards;
    this.maker = maker;
    shards.follow(this::of);
  }

  private StoreTester of(Engine engine) {
    return engine.attached(StoreTester.class, maker);
  }

  /** A name is known if any shard knows it. */
  private <T> List<T> inEach(String destination, Function<StoreTester, T> call) {
    List<T> answers = new ArrayList<>();
    for (Engine engine : shards.engines()) {
      try {
        answers.add(call.apply(of(engine)));
      } catch (UnknownQueueException notInThisShard) {
        // Another may have it.
      }
    }
    if (answers.isEmpty()) {
      throw new UnknownQueueException(destination);
    }
    return answers;
  }

  /** Goes round until nothing was sent meanwhile, since a listener may send into another shard. */
  @Override
  public void awaitIdle(Duration timeout, String... queues) {
    long end = shards.clock().nanos() + timeout.toNanos();
    Supplier<Duration> left = () -> Duration.ofNanos(Math.max(0, end - shards.clock().nanos()));
    long before;
    do {
      if (left.get().isZero() && !timeout.isZero()) {
        throw new AssertionError(
            "Not idle after %d ms: messages keep being sent".formatted(timeout.toMillis()));
      }
      before = sendCount();
      if (queues.length == 0) {
        shards.engines().forEach(engine -> of(engine).awaitIdle(left.get()));
      }
      for (String queue : queues) {
        inEach(
            queue,
            tester -> {
              tester.awaitIdle(left.get(), queue);
              return queue;
            });
      }
    } while (sendCount() != before);
  }

  private long sendCount() {
    return shards.engines().stream().mapToLong(engine -> of(engine).sendCount()).sum();
  }

  @Override
  public List<Message> sent(String destination) {
    return inEach(destination, tester -> tester.sent(destination)).stream()
        .flatMap(List::stream)
        .toList();
  }

  @Override
  public <T> List<T> sent(String destination, Class<T> type) {
    return inEach(destination, tester -> tester.sent(destination, type)).stream()
        .flatMap(List::stream)
        .toList();
  }

  @Override
  public <T> List<T> staged(String destination, Class<T> type) {
    return inEach(destination, tester -> tester.staged(destination, type)).stream()
        .flatMap(List::stream)
        .toList();
  }

  @Override
  public long makeDue(String destination) {
    return inEach(destination, tester -> tester.makeDue(destination)).stream()
        .mapToLong(Long::longValue)
        .sum();
  }

  @Override
  public void reset() {
    shards.engines().forEach(engine -> of(engine).reset());
  }
}
