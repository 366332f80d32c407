package io.reliablemessaging.internal.admin;

import io.reliablemessaging.QueueSweeper;
import io.reliablemessaging.internal.engine.Shards;

/** The sweepers of all open shards. */
public record ShardedSweeper(Shards shards) implements QueueSweeper {

  @Override
  public long sweep() {
    return shards.engines().stream().mapToLong(engine -> engine.sweeper().sweep()).sum();
  }

  @Override
  public Status status() {
    return Cluster.latest(
        shards.engines().stream().map(engine -> engine.sweeper().status()).toList());
  }
}
