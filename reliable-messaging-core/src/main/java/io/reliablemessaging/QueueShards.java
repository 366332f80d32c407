package io.reliablemessaging;

import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * Tells the provider how the application's data is split. Each shard, a database or a schema, then
 * holds a whole store. Any thread may call any method.
 */
public interface QueueShards {

  /** Returns the shards that this node serves. It is asked again every few seconds. */
  Collection<String> names();

  /** Returns the shard that this thread's connections go to, or null if there is none. */
  @Nullable String current();

  /** Routes this thread to the shard for the length of the work, and then back. */
  void runIn(String shard, Runnable work);
}
