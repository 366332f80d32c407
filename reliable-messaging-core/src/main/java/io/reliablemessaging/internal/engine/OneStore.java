package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.message.TrustedClasses;
import io.reliablemessaging.internal.transfer.TransferEndpoint;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A node without shards. */
record OneStore(Engine current) implements Shards {

  @Override
  public boolean isSplit() {
    return false;
  }

  @Override
  public List<Engine> engines() {
    return List.of(current);
  }

  @Override
  public void follow(Follower follower) {
    follower.opened(current);
  }

  @Override
  public ReliableMessagingSettings settings() {
    return current.settings();
  }

  @Override
  public TransferEndpoint transferEndpoint() {
    return current.transferEndpoint();
  }

  @Override
  public Clock clock() {
    return current.clock();
  }

  @Override
  public TrustedClasses trusted() {
    return current.messages().trusted();
  }

  @Override
  public LocalListeners listeners() {
    return current.listeners();
  }

  @Override
  public @Nullable DataSource dataSource() {
    return current.dataSource();
  }

  @Override
  public void close() {
    current.close();
  }
}
