package io.reliablemessaging.testing;

import org.jspecify.annotations.Nullable;

/** Keeps each thread's shard. A subclass that adds {@code names()} is a {@code QueueShards}. */
public abstract class ThreadShard {

  private final ThreadLocal<@Nullable String> current = new ThreadLocal<>();

  public @Nullable String current() {
    return current.get();
  }

  public void runIn(String shard, Runnable work) {
    String before = current.get();
    current.set(shard);
    try {
      work.run();
    } finally {
      current.set(before);
    }
  }
}
