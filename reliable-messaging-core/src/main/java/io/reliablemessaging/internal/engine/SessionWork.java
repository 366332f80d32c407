package io.reliablemessaging.internal.engine;

import io.reliablemessaging.internal.delivery.Delivery;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.delivery.Receiver;
import io.reliablemessaging.internal.delivery.Settler;
import io.reliablemessaging.internal.delivery.Supply;
import io.reliablemessaging.internal.message.Acknowledger;
import io.reliablemessaging.internal.message.RmMessage;
import io.reliablemessaging.internal.message.UnreadableMessageException;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.sending.Sender;
import io.reliablemessaging.internal.store.ClaimLostException;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.ShardRoute;
import io.reliablemessaging.internal.store.StoreException;
import io.reliablemessaging.internal.transaction.Receipt;
import io.reliablemessaging.internal.transaction.SpringTransaction;
import io.reliablemessaging.internal.transaction.Transactions;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * What one session receives and acknowledges, in its own mode or in the Spring transaction of the
 * calling thread. Its commit also stores the sends that {@link SessionSends} holds. One thread uses
 * it at a time, but any may close it.
 */
public final class SessionWork implements Acknowledger {

  private static final Log log = LogFactory.getLog(SessionWork.class);

  private final Consumer<JMSException> asyncFailures;
  private final int mode;
  private final Unsettled unsettled;
  private @Nullable SessionSends sends;

  private @Nullable Supply lastReceiver;
  private @Nullable QueueEntry lastQueue;
  private volatile @Nullable Failure failure;

  /** Whether acknowledgements that carry no send are left to the background. */
  private boolean lazy;

  private volatile boolean inContainer;

  /** Whether the messages received last have gone back to their queue. */
  private volatile boolean returned;

  /** A session in shards has no engine until it {@link #enter}s one. */
  public SessionWork(@Nullable Engine engine, int mode, Consumer<JMSException> asyncFailures) {
    this.unsettled = new Unsettled(engine);
    this.mode = mode;
    this.asyncFailures = asyncFailures;
    this.lazy = mode == Session.DUPS_OK_ACKNOWLEDGE;
  }

  /** The session that received a message, or null if it is not one of this provider's. */
  public static @Nullable SessionWork of(Message received) {
    return received instanceof RmMessage own && own.getAcknowledger() instanceof SessionWork work
        ? work
        : null;
  }

  /** The engine of what it has received or holds. */
  public Engine engine() {
    return Objects.requireNonNull(unsettled.engine());
  }

  /** Whether nothing of another shard waits for a commit. */
  public boolean mayEnter(@Nullable Engine engine) {
    return unsettled.mayEnter(engine);
  }

  /** Precedes a delivery from a shard, and throws unless it {@link #mayEnter} that. */
  public void enter(Engine engine) throws JMSException {
    unsettled.enter(engine);
  }

  /** Calls a listener inside the shard of its message. */
  public void inShard(ShardRoute.Work<JMSException> listener) throws JMSException {
    ShardRoute route = engine().route();
    if (route == null) {
      listener.run();
      return;
    }
    route.run(listener);
  }

  public SessionSends sends() {
    return sends(engine());
  }

  public SessionSends sends(Engine to) {
    SessionSends known = sends;
    if (known == null || known.engine != to) {
      known = new SessionSends(to, unsettled, mode == Session.SESSION_TRANSACTED, asyncFailures);
      sends = known;
    }
    return known;
  }

  /** See {@link Receiver#take} for the time-out. */
  public @Nullable RmMessage receive(Supply receiver, long timeoutMillis) throws JMSException {
    return receive(receiver, timeoutMillis, message -> true);
  }

  /** A message that is not {@code wanted} goes back unseen, and is returned unacknowledged. */
  public @Nullable RmMessage receive(Supply supply, long timeoutMillis, Predicate<RmMessage> wanted)
      throws JMSException {
    Supply receiver = supply instanceof ShardReceiver shards ? shards.choose() : supply;
    if (receiver == null) {
      return null;
    }
    SpringTransaction transaction =
        receiver instanceof Receiver ? engine().transactions().current() : null;
    if (transaction != null
        && timeoutMillis != 0
        && transaction.awaitsReplyOn(((Receiver) receiver).queue())) {
      throw new jakarta.jms.IllegalStateException(
          "No reply can come, because the request is part of this thread's uncommitted transaction."
              + " Send it outside the transaction, or set join-transaction: false on its queue.");
    }

    lastReceiver = receiver;
    while (true) {
      Delivery delivery = receiver.take(timeoutMillis);
      if (delivery == null) {
        return null;
      }
      if (receiver instanceof ShardReceiver shards) {
        enter(shards.source());
        transaction = engine().transactions().current();
      }
      RmMessage message = decode(delivery);
      if (message != null && !isWanted(delivery, message, wanted)) {
        delivery.giveBack();
        return message;
      }
      if (message != null && received(delivery, transaction)) {
        return message;
      }
    }
  }

  /** A predicate that throws costs an attempt, or an unreadable message would block its queue. */
  private static boolean isWanted(
      Delivery delivery, RmMessage message, Predicate<RmMessage> wanted) {
    try {
      return wanted.test(message);
    } catch (RuntimeException | Error e) {
      Settler.fail(List.of(delivery), Failure.counted(e));
      throw e;
    }
  }

  private boolean received(Delivery delivery, @Nullable SpringTransaction transaction) {
    if (transaction != null && mode != Session.CLIENT_ACKNOWLEDGE) {
      shareOutcome(transaction, List.of(delivery));
      return true;
    }
    if (mode == Session.SESSION_TRANSACTED || mode == Session.CLIENT_ACKNOWLEDGE) {
      return keep(delivery);
    }
    return delivery.beginSettling() && acknowledgeAutomatically(List.of(delivery));
  }

  /** For a batch listener: up to so many first deliveries after the last received. */
  public List<RmMessage> receiveMore(int max) {
    List<RmMessage> more = new ArrayList<>();
    for (Delivery delivery :
        lastReceiver == null ? List.<Delivery>of() : lastReceiver.takeFresh(max)) {
      RmMessage message = beginDelivery(delivery);
      if (message != null) {
        more.add(message);
      }
    }
    return more;
  }

  /** The message to pass to a MessageListener, or null if there is none after all. */
  public @Nullable RmMessage beginDelivery(Delivery delivery) {
    RmMessage message = decode(delivery);
    return message != null && keep(delivery) ? message : null;
  }

  /** The listener has returned or thrown. Only the automatic modes act on that (section 8.7). */
  public void endDelivery(@Nullable Throwable thrown) {
    if (mode == Session.AUTO_ACKNOWLEDGE || mode == Session.DUPS_OK_ACKNOWLEDGE) {
      List<Delivery> deliveries = unsettled.takeDeliveries();
      Failure recorded = takeFailure();
      if (thrown != null || recorded != null) {
        Settler.fail(deliveries, recorded != null ? recorded : Failure.counted(thrown));
      } else {
        deliveries.removeIf(delivery -> !delivery.beginSettling());
        acknowledgeAutomatically(deliveries);
      }
    }
  }

  private @Nullable RmMessage decode(Delivery delivery) {
    try {
      RmMessage message = delivery.message();
      message.setAcknowledger(this);
      return message;
    } catch (UnreadableMessageException e) {
      Settler.fail(List.of(delivery), Failure.deadLetter(DeadReason.UNREADABLE, e));
      return null;
    } catch (RuntimeException | Error e) {
      // No session has the message yet, so nothing else would ever return it.
      Settler.fail(List.of(delivery), Failure.counted(e));
      throw e;
    }
  }

  private boolean keep(Delivery delivery) {
    lastQueue = delivery.queue();
    returned = false;
    if (unsettled.keep(delivery)) {
      return true;
    }
    delivery.giveBack();
    return false;
  }

  private boolean acknowledgeAutomatically(List<Delivery> deliveries) {
    if (lazy) {
      Settler.acknowledgeInBackground(deliveries);
      return true;
    }
    return Settler.acknowledgeSeen(engine().sender(), deliveries);
  }

  private void shareOutcome(SpringTransaction transaction, List<Delivery> deliveries) {
    Settler.prepare(deliveries);
    unsettled.join(transaction);
    transaction.add(new Receipt(transaction, deliveries, this::sendBack));
  }

  /** {@code Message.acknowledge()}, which only a CLIENT_ACKNOWLEDGE session heeds. */
  @Override
  public void acknowledge() throws JMSException {
    unsettled.checkOpen();
    if (mode == Session.CLIENT_ACKNOWLEDGE && unsettled.hasDeliveries()) {
      SpringTransaction transaction = engine().transactions().current();
      if (transaction != null) {
        shareOutcome(transaction, unsettled.takeDeliveries());
      } else {
        commit();
      }
    }
  }

  /** With nothing to commit this does no I/O. */
  public void commit() throws JMSException {
    if (inContainer && Transactions.surroundThread()) {
      // The listener's transaction may still roll back; the container commits again after it.
      return;
    }
    List<Send> held = unsettled.takeSends();
    List<Delivery> deliveries = unsettled.takeDeliveries();
    failure = null;
    // A session pool rolls back what it takes back, which must not fail the Spring transaction.
    unsettled.join(null);
    if (unsettled.isClosed() && !(held.isEmpty() && deliveries.isEmpty() && isSettled())) {
      // The closing thread may have taken the sends, the messages or both.
      held.forEach(Send::release);
      Settler.fail(deliveries, Failure.uncounted(null));
      throw new TransactionRolledBackException("The session was closed before it could commit");
    }
    try {
      Settler.begin(deliveries);
    } catch (ClaimLostException e) {
      held.forEach(Send::release);
      commitFailed(deliveries, e);
      return;
    }
    if (held.isEmpty() && (lazy || unsettled.engine() == null)) {
      Settler.acknowledgeInBackground(deliveries);
      return;
    }
    try {
      Settler.acknowledge(engine().sender(), deliveries, held);
    } catch (RuntimeException | Error e) {
      deliveries.forEach(Delivery::cancelSettling);
      commitFailed(deliveries, e);
    }
  }

  private void commitFailed(List<Delivery> deliveries, Throwable cause) throws JMSException {
    Settler.fail(deliveries, Failure.uncounted(cause));
    String shard = engine().shard();
    boolean ofOneShard = shard != null && cause instanceof StoreException;
    if (!inContainer || !(ofOneShard || cause instanceof ClaimLostException)) {
      throw Sender.failure(cause);
    }
    // An exception would make the container reconnect all its consumers, in every shard.
    log.warn(ofOneShard ? "Shard '" + shard + "': " + cause.getMessage() : cause.getMessage());
  }

  public void rollback() {
    SpringTransaction joined = unsettled.joined();
    if (joined != null && joined.isOpen()) {
      joined.setRollbackOnly();
    }
    recover();
  }

  /** Drops the held sends, and sends the unacknowledged messages back. */
  public void recover() {
    unsettled.takeSends().forEach(Send::release);
    List<Delivery> deliveries = unsettled.takeDeliveries();
    if (!deliveries.isEmpty()) {
      sendBack(deliveries);
    }
  }

  /** What a Spring transaction has taken over is left to it. */
  public void close() {
    unsettled.close();
    if (inContainer && failure == null) {
      // A container closes a session with a message in hand only to shut down or reconnect.
      failure = Failure.uncounted(null);
    }
    recover();
  }

  /**
   * Says that a listener container ends this session's units of work. Its acknowledgements that
   * carry no send no longer wait for the disk.
   */
  public void runInContainer() {
    if (!inContainer) {
      lazy = true;
      inContainer = true;
    }
  }

  /** What the next rollback or recovery records. */
  public void failWith(Failure next) {
    failure = next;
  }

  /** Must precede the transaction in which {@link #acknowledgeInTransaction} is called. */
  public void prepareForTransaction() {
    Settler.prepare(unsettled.deliveries());
  }

  /**
   * Writes the acknowledgement of all received messages in the thread's Spring transaction. If that
   * rolls back, they are still this session's.
   *
   * @throws ClaimLostException if one is no longer held; the transaction cannot commit then
   */
  public void acknowledgeInTransaction() {
    SpringTransaction transaction = engine().transactions().current();
    if (transaction == null || !transaction.writesToStore()) {
      throw new IllegalStateException("The thread has no writing transaction on the store");
    }
    List<Delivery> deliveries = unsettled.takeDeliveries();
    if (!deliveries.isEmpty()) {
      var receipt = new Receipt(transaction, deliveries, this::takeBack);
      transaction.add(receipt);
      receipt.acknowledgeNow();
    } else if (returned || unsettled.isClosed()) {
      throw new ClaimLostException(Objects.requireNonNull(lastQueue));
    }
  }

  /** Retry advice may call the listener again, in a new transaction, with the same messages. */
  private void takeBack(List<Delivery> deliveries) {
    if (!unsettled.restore(deliveries)) {
      Settler.fail(deliveries, Failure.uncounted(null));
    }
  }

  /** Whether nothing waits for a commit, and a close has dropped nothing that did. */
  public boolean isSettled() {
    return unsettled.isEmpty();
  }

  private @Nullable Failure takeFailure() {
    Failure recorded = failure;
    failure = null;
    return recorded;
  }

  private void sendBack(List<Delivery> deliveries) {
    returned = true;
    Settler.fail(deliveries, Objects.requireNonNullElse(takeFailure(), Failure.counted(null)));
  }
}
