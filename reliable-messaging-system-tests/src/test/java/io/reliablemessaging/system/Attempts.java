package io.reliablemessaging.system;

import io.reliablemessaging.listener.DeadLetterException;
import io.reliablemessaging.system.Event.Kind;
import io.reliablemessaging.system.NodeApplication.Settings;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/** Writes what listeners do into the ledger, and makes some of them fail or linger. */
final class Attempts {

  /** Long enough for the calls of one tenant to overlap. */
  private static final Duration TENANTS_LINGER = Duration.ofMillis(20);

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
    Event attempt =
        record(message.getJMSRedelivered() ? Kind.REDELIVERED : Kind.DELIVERED, message);
    if (attempt.lane() == Lane.FAN_OUT) {
      append(Kind.PARTS, attempt, count(message, "JMS_RM_Parts"));
      append(Kind.FAILED_PARTS, attempt, count(message, "JMS_RM_FailedParts"));
    }
    return attempt;
  }

  private static int count(Message message, String property) throws JMSException {
    return message.propertyExists(property) ? message.getIntProperty(property) : -1;
  }

  void finish(Event attempt) {
    int oneIn = attempt.lane().isBulk() ? 997 : 53;
    if (attempt.kind() == Kind.DELIVERED && attempt.id() % oneIn == 0) {
      throw new IllegalStateException("A planned failure of " + attempt.key());
    }
    if (attempt.key().isRejected()) {
      throw new DeadLetterException("A planned rejection of " + attempt.key());
    }
    if (attempt.lane() == Lane.TENANTS) {
      LockSupport.parkNanos(TENANTS_LINGER.toNanos());
    }
    CompletableFuture<Void> release =
        attempt.lane() == Lane.PLAIN ? null : unusedHold.getAndSet(null);
    if (release != null) {
      append(Kind.HOLDING, attempt, attempt.detail());
      release.join();
    }
    append(Kind.FINISHED, attempt, attempt.detail());
  }

  Event record(Kind kind, Message message) throws JMSException {
    Lane lane = Lane.valueOf(message.getStringProperty("lane"));
    long id =
        lane == Lane.TICK
            ? message.getLongProperty("JMS_RM_ScheduledFor") / 1000
            : Long.parseLong(message.getBody(String.class));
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

  private void append(Kind kind, Event attempt, long detail) {
    ledger.append(new Event(kind, node, attempt.lane(), attempt.id(), detail));
  }
}
