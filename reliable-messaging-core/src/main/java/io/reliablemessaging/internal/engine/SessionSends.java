package io.reliablemessaging.internal.engine;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmDestination;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.transaction.SpringTransaction;
import io.reliablemessaging.internal.transaction.Transactions;
import jakarta.jms.JMSException;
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
  private boolean holdsSends = true;

  SessionSends(
      Engine engine,
      Unsettled unsettled,
      boolean transacted,
      Consumer<JMSException> asyncFailures) {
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
    this.holdsSends = holdsSends;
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

  private @Nullable CompletableFuture<Void> send(
      List<QueueEntry> targets, Outgoing message, boolean async) throws JMSException {
    try {
      boolean mayJoin = targets.isEmpty() || targets.get(0).policy().joinTransaction();
      SpringTransaction transaction = transactions.current();
      List<Send> sends = sender.admit(targets, message, transaction == null || !mayJoin);
      if (sends.isEmpty()) {
        return null;
      }
      if (transaction != null && mayJoin) {
        unsettled.join(transaction);
        transaction.send(sends);
        if (message.message().getJMSReplyTo() instanceof RmDestination replyTo) {
          transaction.awaitReplyOn(replyTo);
        }
      } else if (holdsSends && transacted && !Transactions.surroundThread()) {
        // A send that follows a transaction's end is never held: Spring may not commit the session
        // again, and a rollback of it would not bring back the event that caused the send.
        hold(sends);
      } else if (async && transaction == null && targets.get(0).policy().persistent()) {
        return sender.storeLater(sends);
      } else {
        sender.store(sends, List.of());
      }
      return null;
    } catch (RuntimeException e) {
      throw Sender.failure(e);
    }
  }

  private void hold(List<Send> sends) throws JMSException {
    if (!unsettled.hold(sends)) {
      sends.forEach(Send::release);
      unsettled.checkOpen();
    }
  }
}
