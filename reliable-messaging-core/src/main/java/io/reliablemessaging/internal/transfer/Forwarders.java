package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.StoredMessages;
import io.reliablemessaging.internal.policy.QueuePolicy;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.TransferStore;
import java.net.http.HttpClient;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gives each transfer or relay queue whose target this node knows a forwarder. */
public final class Forwarders {

  /** How long relays may take to have their batches confirmed, which otherwise are repeated. */
  private static final long GRACE_NANOS = 3000 * Forwarder.MILLI;

  private final StoredMessages decoder;
  private final TransferStore store;
  private final Consumers consumers;
  private final Map<QueueEntry, Forwarder> running = new HashMap<>();
  private Function<QueuePolicy.Relay, @Nullable Broker> brokers = relay -> null;
  private @Nullable HttpClient client;
  private boolean stopped;

  public Forwarders(StoredMessages decoder, TransferStore store, Consumers consumers) {
    this.store = store;
    this.decoder = decoder;
    this.consumers = consumers;
  }

  /** Relays anew, through what the function makes. It gives null for a queue that is to wait. */
  public synchronized void relayThrough(Function<QueuePolicy.Relay, @Nullable Broker> source) {
    brokers = source;
    stopRelays();
    startMissing();
  }

  /** Starts those of the queues known so far. Never reads the store. */
  public synchronized void startMissing() {
    for (QueueEntry queue : decoder.catalog().known()) {
      Forwarder old = running.get(queue);
      if (stopped || (old != null && old.kind == queue.policy().kind())) {
        continue;
      }
      Forwarder forwarder = forwarderOf(queue);
      if (forwarder != null) {
        if (old != null) {
          old.stop(0);
        }
        running.put(queue, forwarder);
        forwarder.start();
        consumers.watch(queue, forwarder::wake);
      }
    }
  }

  private @Nullable Forwarder forwarderOf(QueueEntry queue) {
    QueuePolicy policy = queue.policy();
    QueuePolicy.Relay relay = policy.relay();
    Broker broker = relay == null ? null : brokers.apply(relay);
    if (broker != null) {
      return new RelayForwarder(queue, store, consumers, decoder, broker);
    }
    QueuePolicy.Target target = policy.target();
    if (target == null || target.url() == null || target.token() == null) {
      return null;
    }
    if (client == null) {
      client = TargetClient.newClient();
    }
    return new TransferForwarder(
        queue, store, consumers, new TargetClient(client, target.url(), target.token()));
  }

  private void stopRelays() {
    long end = consumers.clock().nanos() + GRACE_NANOS;
    for (Forwarder forwarder : Map.copyOf(running).values()) {
      if (forwarder.kind == QueueKind.RELAY) {
        forwarder.stop(end - consumers.clock().nanos());
        running.remove(forwarder.queue);
      }
    }
  }

  public synchronized void stop() {
    stopped = true;
    stopRelays();
    running.values().forEach(forwarder -> forwarder.stop(0));
  }
}
