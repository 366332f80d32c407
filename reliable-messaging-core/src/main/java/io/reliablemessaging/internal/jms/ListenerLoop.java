package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.background.FailureLog;
import io.reliablemessaging.internal.delivery.Delivery;
import io.reliablemessaging.internal.delivery.Supply;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.ShardReceiver;
import io.reliablemessaging.internal.transaction.ThreadState;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * The thread of one listening consumer. It ends when its receiver is closed. It is not a daemon, so
 * a program that only listens stays alive until it closes its connection.
 */
final class ListenerLoop {

  private static final Log log = LogFactory.getLog(ListenerLoop.class);
  private static final long PAUSE_AFTER_FAILURE = TimeUnit.SECONDS.toNanos(1);

  private final RmSession session;
  private final RmConsumer consumer;
  private final Supply receiver;
  private final String destination;
  private final FailureLog failures;

  ListenerLoop(RmSession session, RmConsumer consumer, Supply receiver, String destination) {
    this.session = session;
    this.consumer = consumer;
    this.receiver = receiver;
    this.destination = destination;
    this.failures =
        new FailureLog(log, "The MessageListener on " + destination, session.shards().clock());
  }

  void start() {
    Thread thread = new Thread(this::run, "rm-listener-" + destination);
    thread.setDaemon(false);
    thread.start();
  }

  private void run() {
    while (consumer.listenerFor(receiver) != null) {
      try {
        int redeliveries = session.consumers.redeliveries();
        Delivery delivery = receiver.take(-1);
        if (delivery == null) {
          return;
        }
        deliverInTurn(delivery, redeliveries);
      } catch (JMSException e) {
        failed(e);
      } catch (RuntimeException e) {
        failed(new JMSException("Delivery from " + destination + " failed: " + e, null, e));
      }
      // An interrupt that comes after the listener has returned must not end its delivery.
      Thread.interrupted();
    }
  }

  private void failed(JMSException failure) {
    session.connection.report(failure);
    LockSupport.parkNanos(PAUSE_AFTER_FAILURE);
  }

  private void deliverInTurn(Delivery delivery, int redeliveriesAtTake) throws JMSException {
    SessionConsumers consumers = session.consumers;
    ReentrantLock turn = consumers.turn;
    boolean waited = turn.isLocked();
    turn.lock();
    consumer.busy.lock();
    try {
      MessageListener listener = consumer.listenerFor(receiver);
      // If another listener of the session rolled back meanwhile, its messages have to go first.
      boolean overtaking = waited && consumers.redeliveries() != redeliveriesAtTake;
      Engine source =
          receiver instanceof ShardReceiver shards ? shards.source() : session.work.engine();
      if (listener == null
          || overtaking
          || !session.work.mayEnter(source)
          || !session.connection.isStarted()) {
        // A closing connection has not stopped the receiver, which would yield this again at once.
        consumer.followConnection();
        delivery.giveBack();
      } else {
        session.work.enter(source);
        deliver(delivery, listener);
      }
    } finally {
      consumer.busy.unlock();
      turn.unlock();
    }
  }

  private void deliver(Delivery delivery, MessageListener listener) {
    Message message = session.work.beginDelivery(delivery);
    if (message == null) {
      return;
    }
    Throwable failure = null;
    ThreadState before = ThreadState.beforeCall();
    try {
      session.work.inShard(() -> listener.onMessage(message));
      before.checkTransactionEnded();
    } catch (Throwable e) {
      failures.failed(e);
      failure = e;
    } finally {
      before.restore();
    }
    session.work.endDelivery(failure);
  }
}
