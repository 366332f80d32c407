package io.reliablemessaging.internal.store.jdbc;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The connection on which one thread renews the node's lease and listens for wake-ups. Nothing else
 * can take it, and a heartbeat notices when it has gone silent.
 */
public interface ReservedConnection {

  /** Runs statements that each commit by themselves. */
  <T extends @Nullable Object> T run(Function<Sql, T> work);

  /** Waits up to the time given for wake-ups, and returns their payloads. */
  List<String> awaitWakeUps(long millis);

  boolean isListening();
}
