package io.reliablemessaging.system;

import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.system.NodeApplication.Settings;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** Writes what listeners do into the ledger, and makes some of them fail or linger. */
final class Attempts {

  private final int node;
  private final Ledger ledger;
  private final AtomicLong nextAttempt;
  private final AtomicReference<CompletableFuture<Void>> unusedHold = new AtomicReference<>();
  private CompletableFuture<Void> hold = new CompletableFuture<>();

  Attempts(Settings settings, Ledger ledger) {
    this.node = settings.number();
    this.ledger = ledger;
    this.nextAttempt = new AtomicLong(settings.firstId());
  }

  Event begin(Message message) throws JMSException {
    return record(message.getJMSRedelivered() ? Kind.REDELIVERED : Kind.DELIVERED, message);
  }

  void finish(Event attempt) {
    int oneIn = attempt.lane().isBulk() ? 997 : 53;
    if (attempt.kind() == Kind.DELIVERED && attempt.id() % oneIn == 0) {
      throw new IllegalStateException("A planned failure of " + attempt.key());
    }
    CompletableFuture<Void> release =
        attempt.lane() == Lane.PLAIN ? null : unusedHold.getAndSet(null);
    if (release != null) {
      append(Kind.HOLDING, attempt);
      release.join();
    }
    append(Kind.FINISHED, attempt);
  }

  Event record(Kind kind, Message message) throws JMSException {
    Lane lane = Lane.valueOf(message.getStringProperty("lane"));
    long id = Long.parseLong(message.getBody(String.class));
    Event event = new Event(kind, node, lane, id, nextAttempt.getAndIncrement());
    ledger.append(event);
    return event;
  }

  /** The next transactional listener does its work and then waits, just short of its commit. */
  void holdNext() {
    hold = new CompletableFuture<>();
    unusedHold.set(hold);
  }

  void release() {
    unusedHold.set(null);
    hold.complete(null);
  }

  private void append(Kind kind, Event attempt) {
    ledger.append(new Event(kind, node, attempt.lane(), attempt.id(), attempt.detail()));
  }
}
