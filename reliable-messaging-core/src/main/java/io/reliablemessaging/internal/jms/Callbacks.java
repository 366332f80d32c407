package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.FailureLog;
import io.reliablemessaging.internal.message.JmsAction;
import io.reliablemessaging.internal.transaction.ThreadState;
import jakarta.jms.IllegalStateException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Calls listeners one at a time, in the order given, and never on the thread that gave them, as the
 * specification asks for ExceptionListeners (section 6.1.7) and CompletionListeners (section 7.3).
 * It borrows a thread only while calls are due.
 */
final class Callbacks {

  private static final Log log = LogFactory.getLog(Callbacks.class);

  /** A sender waits at this many, so slow callbacks cannot fill the heap with stored messages. */
  private static final int MAX_PENDING = 16_384;

  private final Executor executor;
  private final String subject;
  private final Clock clock;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition progress = lock.newCondition();

  /** The head stays here until it has returned. */
  private final Queue<JmsAction> pending = new ArrayDeque<>(1);

  private volatile @Nullable Thread caller;

  /** Spares the lock to the session that a template opens and closes for each send. */
  private volatile boolean used;

  /** Made at the first failure, since most sessions and connections have no callbacks. */
  private @Nullable FailureLog failures;

  /** {@code subject} names the listener at the start of a sentence. */
  Callbacks(Executor executor, String subject, Clock clock) {
    this.clock = clock;
    this.executor = executor;
    this.subject = subject;
  }

  /** With {@code mayWait}, first waits while too many are pending. */
  void add(boolean mayWait, JmsAction callback) {
    lock.lock();
    try {
      while (mayWait && pending.size() >= MAX_PENDING && !inListener()) {
        progress.awaitUninterruptibly();
      }
      if (pending.isEmpty()) {
        executor.execute(() -> callAll(callback));
      }
      pending.add(callback);
      used = true;
    } finally {
      lock.unlock();
    }
  }

  void awaitAll() {
    if (!used) {
      return;
    }
    lock.lock();
    try {
      while (!pending.isEmpty()) {
        progress.awaitUninterruptibly();
      }
    } finally {
      lock.unlock();
    }
  }

  void checkNotInListener(String action) throws IllegalStateException {
    if (inListener()) {
      throw new IllegalStateException(subject + " must not " + action);
    }
  }

  private boolean inListener() {
    return Thread.currentThread().equals(caller);
  }

  private void callAll(JmsAction first) {
    for (JmsAction callback = first; callback != null; callback = next()) {
      caller = Thread.currentThread();
      ThreadState before = ThreadState.beforeCall();
      try {
        callback.run();
        before.checkTransactionEnded();
      } catch (Throwable e) {
        failures = failures != null ? failures : new FailureLog(log, subject, clock);
        failures.failed(e);
      }
      before.restore();
      caller = null;
    }
  }

  private @Nullable JmsAction next() {
    lock.lock();
    try {
      pending.remove();
      if (pending.isEmpty() || pending.size() == MAX_PENDING / 2) {
        progress.signalAll();
      }
      return pending.peek();
    } finally {
      lock.unlock();
    }
  }
}
