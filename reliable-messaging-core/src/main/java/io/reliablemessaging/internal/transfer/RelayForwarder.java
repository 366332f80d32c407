package io.reliablemessaging.internal.transfer;

import static java.util.stream.Collectors.toSet;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.background.Scheduler;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.springframework.core.NestedExceptionUtils;

/**
 * Publishes a relay queue, at least once. The store holds the batch in its order until the broker
 * has answered, so every try, on any node, starts at or before the first message that the broker
 * lacks. First copies therefore keep their order, even beside a node that has lost its lease.
 *
 * <p>From a backlog, the store acknowledges the batch before and takes the one after while a batch
 * is published.
 */
final class RelayForwarder extends Forwarder {

  /** The answer for a message that needs no more publishing and is no dead letter. */
  private static final String DONE = "";

  private final StoredMessages decoder;
  private final Broker broker;

  /** By message id, a refusal or {@link #DONE}, so that a retry does not repeat what has one. */
  private final Map<Long, String> answers = new HashMap<>();

  /** The last batch that this forwarder took. With any other, another node has been at work. */
  private long batch;

  /** Whether all but the last batch is known to have its answers. */
  private boolean flowing;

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
    flowing = false;
    broker.disconnect();
  }

  @Override
  void forward(Outbox box) throws IOException, InterruptedException {
    Map<Long, Publication> open = unanswered(box.sent());
    if (!box.sent().unconfirmed().isEmpty()) {
      while (!open.isEmpty() && mayForward()) {
        send(box, open);
        open = unanswered(box.sent());
      }
      settle(box, open.isEmpty());
    } else if (woken || box.hasBacklog()) {
      // Messages stay pending, free to expire or be cancelled, while there is no connection.
      publish(List.of());
      settle(box, true);
    } else {
      idle();
    }
  }

  private void send(Outbox box, Map<Long, Publication> open)
      throws IOException, InterruptedException {
    CompletableFuture<?> stored =
        flowing && box.hasBacklog()
            ? CompletableFuture.runAsync(
                () -> settle(box, true), task -> Scheduler.start("relay-store", task))
            : CompletableFuture.completedFuture(true);
    IOException failure = null;
    try {
      publish(List.copyOf(open.values()));
    } catch (IOException e) {
      failure = e;
    } finally {
      stored.exceptionally(thrownBelow -> null).join();
    }
    open.forEach(
        (id, one) -> {
          if (one.isAnswered()) {
            String refusal = one.refusal();
            answers.put(id, refusal == null ? DONE : "The broker cannot take it: " + refusal);
          }
        });
    try {
      stored.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    if (failure != null) {
      settle(box, false);
      throw failure;
    }
    flowing = true;
  }

  private Map<Long, Publication> unanswered(TransferStore.Sent sent) {
    if (batch != sent.batch()) {
      batch = sent.batch();
      answers.clear();
    }
    // A message that was settled may come again under its id, by a redrive or a replay.
    answers.keySet().retainAll(sent.unconfirmed().stream().map(StoredMessage::id).collect(toSet()));
    long now = consumers.store().now();
    Map<Long, Publication> open = new LinkedHashMap<>();
    for (StoredMessage message : sent.unconfirmed()) {
      byte[] data = message.data();
      if (data == null) {
        answers.put(message.id(), DONE);
      } else if (!answers.containsKey(message.id())) {
        try {
          open.put(
              message.id(), new Publication(decoder.read(message, data), lifeLeft(message, now)));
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
  private void settle(Outbox box, boolean refills) {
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
    advance(box, count, refusals, refills);
    batch = box.sent().batch();
  }
}
