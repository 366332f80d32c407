package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.internal.catalog.Catalog;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.TransferStore;
import java.net.http.HttpClient;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives each transfer queue whose target this node knows a forwarder. */
public final class Forwarders {

  private final Catalog catalog;
  private final TransferStore store;
  private final Consumers consumers;
  private final Map<QueueEntry, Forwarder> running = new HashMap<>();
  private @Nullable HttpClient client;
  private boolean stopped;

  public Forwarders(Catalog catalog, TransferStore store, Consumers consumers) {
    this.store = store;
    this.catalog = catalog;
    this.consumers = consumers;
  }

  /** Starts those of the queues known so far. Never reads the store. */
  public synchronized void startMissing() {
    for (QueueEntry queue : catalog.known()) {
      QueuePolicy.Target target = queue.policy().target();
      if (stopped
          || target == null
          || target.url() == null
          || target.token() == null
          || running.containsKey(queue)) {
        continue;
      }
      if (client == null) {
        client = TargetClient.newClient();
      }
      var forwarder =
          new Forwarder(
              queue, store, consumers, new TargetClient(client, target.url(), target.token()));
      running.put(queue, forwarder);
      consumers.watch(queue, forwarder::wake);
    }
  }

  public synchronized void stop() {
    stopped = true;
    running.values().forEach(Forwarder::stop);
  }
}
