package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.transfer.TransferEndpoint;
import jakarta.jms.JMSException;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A node's engines: one for each shard or, without {@link QueueShards}, just one. Thread-safe. */
public interface Shards extends AutoCloseable {

  /** Is told of engines as they come and go. */
  interface Follower {

    /** For a shard that is opening, no send reaches the engine before this has returned. */
    void opened(Engine engine);

    /** The engine's store is still open. This may overlap {@link #opened}. */
    default void closing(Engine engine) {}
  }

  /** Whether the application has {@link QueueShards}. */
  boolean isSplit();

  /** The engine that this thread's work goes to. */
  Engine current() throws JMSException;

  /** The engines that are open now, by their shards' names. */
  List<Engine> engines();

  /** Tells of the present engines on this thread, and of later ones on their shards' threads. */
  void follow(Follower follower);

  TransferEndpoint transferEndpoint();

  ReliableMessagingSettings settings();

  Clock clock();

  TrustedClasses trusted();

  LocalListeners listeners();

  /** What the application's transactions bind their connection to. Null for the embedded store. */
  @Nullable DataSource dataSource();

  @Override
  void close();

  static Shards of(Engine engine) {
    return new OneStore(engine);
  }
}
