package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.Engines;
import java.io.IOException;

/** Stands in for the web server that leads a node's queue "out" to its own queue "in". */
public final class SelfTransfer implements AutoCloseable {

  private final Loopback server;
  private volatile Loopback.Handler way = (authorization, body) -> null;

  /** Declares both queues. No request is answered before {@link #serve}. */
  public SelfTransfer(ReliableMessagingSettings settings) throws IOException {
    server = new Loopback((authorization, body) -> way.handle(authorization, body));
    TwoSystems.forwarding(settings, server.url());
    TwoSystems.receiving(settings);
  }

  public void serve(ReliableMessagingConnectionFactory node) {
    way = Loopback.serving(Engines.of(node));
  }

  @Override
  public void close() {
    server.close();
  }
}
