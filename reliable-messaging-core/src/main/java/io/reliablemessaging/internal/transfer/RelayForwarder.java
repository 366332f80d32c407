package io.reliablemessaging.internal.transfer;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.StoredMessages;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.StoredMessage;
import io.reliablemessaging.internal.store.TransferStore;
import io.reliablemessaging.internal.store.TransferStore.Outbox;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.core.NestedExceptionUtils;

/**
 * Publishes a relay queue, at least once. The store holds the batch in its order until the broker
 * has answered, so every try, on any node, starts at or before the first message that the broker
 * lacks. First copies therefore keep their order, even beside a node that has lost its lease.
 */
final class RelayForwarder extends Forwarder {

  /** The answer for a message that needs no more publishing and is no dead letter. */
  private static final String DONE = "";

  private final StoredMessages decoder;
  private final Broker broker;

  /** By message id, a refusal or {@link #DONE}, so that a retry does not repeat what has one. */
  private final Map<Long, String> answers = new HashMap<>();

  /** The batch that the answers belong to: a message that is redriven keeps its id. */
  private long batch;

  RelayForwarder(
      QueueEntry queue,
      TransferStore store,
      Consumers consumers,
      StoredMessages decoder,
      Broker broker) {
    super(queue, QueueKind.RELAY, store, consumers, Duration.ofMillis(2));
    this.decoder = decoder;
    this.broker = broker;
  }

  /** The poll gives the hint again when a delayed message has become due. */
  @Override
  void wake(long dueAt) {
    if (dueAt == 0 || dueAt <= consumers.store().now()) {
      super.wake(dueAt);
    }
  }

  @Override
  void loseTouch() {
    broker.disconnect();
  }

  @Override
  void forward(Outbox box) throws IOException, InterruptedException {
    if (!box.sent().unconfirmed().isEmpty()) {
      send(box);
    } else if (woken || box.hasBacklog()) {
      // Messages stay pending, free to expire or be cancelled, while there is no connection.
      publish(List.of());
      advance(box, 0, Map.of(), true);
    } else {
      idle();
    }
  }

  private void send(Outbox box) throws IOException, InterruptedException {
    Map<Long, Publication> open = unanswered(box.sent());
    IOException failure = null;
    try {
      publish(List.copyOf(open.values()));
    } catch (IOException e) {
      failure = e;
    }
    open.forEach(
        (id, one) -> {
          if (one.isAnswered()) {
            String refusal = one.refusal();
            answers.put(id, refusal == null ? DONE : "The broker cannot take it: " + refusal);
          }
        });
    settle(box, failure == null);
    if (failure != null) {
      throw failure;
    }
  }

  private Map<Long, Publication> unanswered(TransferStore.Sent sent) {
    if (batch != sent.batch()) {
      batch = sent.batch();
      answers.clear();
    }
    long now = consumers.store().now();
    Map<Long, Publication> open = new LinkedHashMap<>();
    for (StoredMessage message : sent.unconfirmed()) {
      byte[] data = message.data();
      if (data == null) {
        answers.put(message.id(), DONE);
      } else if (!answers.containsKey(message.id())) {
        // One that has expired meanwhile still goes, since it may have arrived.
        long life = message.expiresAt() == 0 ? 0 : Math.max(1, message.expiresAt() - now);
        try {
          open.put(message.id(), new Publication(decoder.read(message, data), life));
        } catch (UnreadableMessageException e) {
          answers.put(message.id(), String.valueOf(e.getMessage()));
        }
      }
    }
    return open;
  }

  /** Finds a message that the broker refuses by halving the batch. */
  private void publish(List<Publication> all) throws IOException, InterruptedException {
    try {
      broker.connect();
      if (!all.isEmpty()) {
        broker.publish(all);
      }
    } catch (Broker.Refused e) {
      broker.disconnect();
      List<Publication> open = all.stream().filter(one -> !one.isAnswered()).toList();
      if (all.size() == 1) {
        all.get(0).refuse(String.valueOf(e.getMessage()));
      } else {
        publish(open.subList(0, open.size() / 2));
        publish(open.subList(open.size() / 2, open.size()));
      }
    } catch (InterruptedException e) {
      throw e;
    } catch (Exception e) {
      throw new IOException(NestedExceptionUtils.getMostSpecificCause(e).toString(), e);
    }
  }

  /** Settles the messages up to the first that has no answer. */
  private void settle(Outbox box, boolean open) {
    TransferStore.Sent sent = box.sent();
    Map<Long, String> refusals = new HashMap<>();
    int count = 0;
    for (StoredMessage message : sent.unconfirmed()) {
      String answer = answers.get(message.id());
      if (answer == null) {
        break;
      }
      count++;
      if (!answer.equals(DONE)) {
        refusals.put(sent.confirmed() + count, answer);
      }
    }
    advance(box, count, refusals, open);
  }
}
