package io.reliablemessaging.internal.jms;

import io.reliablemessaging.internal.background.FailureLog;
import io.reliablemessaging.internal.transaction.ThreadState;
import jakarta.jms.CompletionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.Message;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Calls a session's CompletionListeners one at a time, in the order of the sends, and never on the
 * sender's thread (section 7.3). It borrows a thread only while callbacks are due.
 */
final class Completions {

  private static final Log log = LogFactory.getLog(Completions.class);

  /** A sender waits at this many, so slow callbacks cannot fill the heap with stored messages. */
  private static final int MAX_PENDING = 16_384;

  private record Pending(
      CompletableFuture<Void> stored, Message message, CompletionListener listener) {}

  private final Executor executor;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition progress = lock.newCondition();

  /** The head stays here until its callback has returned. */
  private final Queue<Pending> pending = new ArrayDeque<>();

  private volatile @Nullable Thread caller;

  /** Made at the first failure, since most sessions have no callbacks. */
  private @Nullable FailureLog failures;

  Completions(Executor executor) {
    this.executor = executor;
  }

  void add(CompletableFuture<Void> stored, Message message, CompletionListener listener) {
    Pending send = new Pending(stored, message, listener);
    lock.lock();
    try {
      while (pending.size() >= MAX_PENDING && !inListener()) {
        progress.awaitUninterruptibly();
      }
      if (pending.isEmpty()) {
        executor.execute(() -> callAll(send));
      }
      pending.add(send);
    } finally {
      lock.unlock();
    }
  }

  void awaitAll() {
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
      throw new IllegalStateException("A CompletionListener must not " + action);
    }
  }

  private boolean inListener() {
    return Thread.currentThread().equals(caller);
  }

  private void callAll(Pending first) {
    for (Pending send = first; send != null; send = next()) {
      caller = Thread.currentThread();
      ThreadState before = ThreadState.beforeCall();
      try {
        call(send);
        before.checkTransactionEnded();
      } catch (Throwable e) {
        failures = failures != null ? failures : new FailureLog(log, "A CompletionListener");
        failures.failed(e);
      }
      before.restore();
      caller = null;
    }
  }

  private static void call(Pending send) {
    try {
      send.stored().join();
    } catch (CompletionException e) {
      send.listener().onException(send.message(), e.getCause() instanceof Exception c ? c : e);
      return;
    }
    send.listener().onCompletion(send.message());
  }

  private @Nullable Pending next() {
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
