package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.sending.Unstored;
import io.reliablemessaging.internal.store.KeyChange;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.transaction.SpringTransaction;
import io.reliablemessaging.internal.transaction.Transactions;
import jakarta.jms.JMSException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The sends of one session. Each joins the calling thread's Spring transaction, waits for the
 * session's commit, or is stored on its own.
 */
public final class SessionSends {

  private final ReliableMessagingSettings settings;
  private final Sender sender;
  private final Transactions transactions;
  private final Unsettled unsettled;
  private final boolean transacted;
  private final Consumer<JMSException> asyncFailures;
  final Engine engine;

  SessionSends(
      Engine engine,
      Unsettled unsettled,
      boolean transacted,
      Consumer<JMSException> asyncFailures) {
    this.engine = engine;
    this.settings = engine.settings();
    this.sender = engine.sender();
    this.transactions = engine.transactions();
    this.unsettled = unsettled;
    this.transacted = transacted;
    this.asyncFailures = asyncFailures;
  }

  /**
   * False while a listener runs whose own transaction acknowledges its message. The session commits
   * after that, and a crash in between would lose a send that had waited for it.
   */
  public void setHoldsSends(boolean holdsSends) {
    unsettled.holdsSends = holdsSends;
  }

  /** Sends one message to several queues, to all or to none. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void send(List<QueueEntry> targets, Outgoing message) throws JMSException {
    CompletableFuture<Void> stored = send(targets, message, settings.getProducer().isAsync());
    if (stored != null) {
      stored.whenComplete(
          (done, cause) -> {
            if (cause instanceof JMSException e) {
              asyncFailures.accept(e);
            }
          });
    }
  }

  /** The future's callbacks run on the writing thread, and must not block. */
  public CompletableFuture<Void> sendAsync(List<QueueEntry> targets, Outgoing message)
      throws JMSException {
    CompletableFuture<Void> stored = send(targets, message, true);
    return stored != null ? stored : CompletableFuture.completedFuture(null);
  }

  /** A message and the queue that it goes to. */
  public record Addressed(QueueEntry queue, Outgoing message) {}

  /** Sends all or none. They join a transaction unless none of their queues does. */
  public void sendAll(List<Addressed> messages) throws JMSException {
    try {
      boolean mayJoin = messages.stream().anyMatch(one -> one.queue.policy().joinTransaction());
      SpringTransaction transaction = transactions.current();
      List<Send> sends = new ArrayList<>(messages.size());
      try {
        for (Addressed one : messages) {
          sends.addAll(
              sender.admit(List.of(one.queue), one.message, transaction == null || !mayJoin));
        }
      } catch (JMSException | RuntimeException | Error e) {
        sends.forEach(Send::release);
        throw e;
      }
      dispatch(sends, mayJoin ? transaction : null);
    } catch (RuntimeException e) {
      throw Sender.failure(e);
    }
  }

  private @Nullable CompletableFuture<Void> send(
      List<QueueEntry> targets, Outgoing message, boolean async) throws JMSException {
    try {
      boolean mayJoin = targets.isEmpty() || targets.get(0).policy().joinTransaction();
      SpringTransaction transaction = transactions.current();
      List<Send> sends = sender.admit(targets, message, transaction == null || !mayJoin);
      if (sends.isEmpty()) {
        return null;
      }
      if (async && transaction == null && !holds() && targets.get(0).policy().persistent()) {
        return sender.storeLater(sends);
      }
      dispatch(sends, mayJoin ? transaction : null);
      if (transaction != null
          && mayJoin
          && message.message().getJMSReplyTo() instanceof RmDestination replyTo) {
        transaction.awaitReplyOn(replyTo);
      }
      return null;
    } catch (RuntimeException e) {
      throw Sender.failure(e);
    }
  }

  private void dispatch(List<Send> sends, @Nullable SpringTransaction joined) throws JMSException {
    if (joined != null) {
      unsettled.join(joined);
      joined.send(sends);
    } else if (holds()) {
      hold(sends);
    } else {
      sender.store(sends, List.of());
    }
  }

  /**
   * A send that follows a transaction's end is never held: Spring may not commit the session again,
   * and a rollback of it would not bring back the event that caused the send.
   */
  private boolean holds() {
    return unsettled.holdsSends && transacted && !Transactions.surroundThread();
  }

  /**
   * Changes a key's waiting messages in the thread's Spring transaction or, with none, at once.
   * That also reaches the sends which this session holds. Returns how many it changed.
   */
  public long change(KeyChange change) throws JMSException {
    try {
      SpringTransaction transaction = transactions.current();
      if (transaction != null && change.queue().policy().joinTransaction()) {
        unsettled.join(transaction);
        return transaction.change(change);
      }
      boolean here = unsettled.engine() == engine;
      List<Send> held = new ArrayList<>(here ? unsettled.sends() : List.of());
      Unstored unstored = Unstored.change(held, change, sender.storeOf(change.queue()).now());
      long stored = sender.change(change, unstored.unsentParts());
      if (here && unsettled.replaceSends(held)) {
        unstored.dropped().forEach(Send::release);
      }
      return unstored.plus(stored);
    } catch (RuntimeException e) {
      throw Sender.failure(e);
    }
  }

  private void hold(List<Send> sends) throws JMSException {
    try {
      unsettled.enter(engine);
    } catch (JMSException e) {
      sends.forEach(Send::release);
      throw e;
    }
    if (!unsettled.hold(sends)) {
      sends.forEach(Send::release);
      unsettled.checkOpen();
    }
  }
}
