package io.reliablemessaging.internal.listener;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import kotlin.ResultKt;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.ContinuationInterceptor;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.intrinsics.IntrinsicsKt;
import org.jspecify.annotations.Nullable;

/**
 * One call of a Kotlin {@code suspend} listener. As under {@code runBlocking}, the function resumes
 * on the listener's thread, and so inside its transaction. Needs only Kotlin's standard library.
 */
final class Coroutine extends AbstractCoroutineContextElement
    implements Continuation<Object>, ContinuationInterceptor {

  private final BlockingQueue<Runnable> steps = new LinkedBlockingQueue<>();
  private boolean released;

  /**
   * Whether the function has steps left. It stays set if the wait is interrupted, so that they
   * never run outside the transaction.
   */
  private boolean running;

  /** Only the listener's thread uses this. Advice that retries makes the function end again. */
  private CompletableFuture<Object> end = new CompletableFuture<>();

  Coroutine() {
    super(ContinuationInterceptor.Key);
  }

  @Override
  public CoroutineContext getContext() {
    return this;
  }

  @Override
  public void resumeWith(Object result) {
    submit(
        () -> {
          try {
            ResultKt.throwOnFailure(result);
            end.complete(result);
          } catch (Throwable thrown) {
            end.completeExceptionally(thrown);
          }
        });
  }

  @Override
  public <T> Continuation<T> interceptContinuation(Continuation<? super T> next) {
    return new Continuation<>() {
      @Override
      public CoroutineContext getContext() {
        return next.getContext();
      }

      @Override
      public void resumeWith(Object result) {
        submit(() -> next.resumeWith(result));
      }
    };
  }

  @Override
  public void releaseInterceptedContinuation(Continuation<?> continuation) {}

  private void submit(Runnable step) {
    synchronized (this) {
      if (!released) {
        steps.add(step);
        return;
      }
    }
    step.run();
  }

  /** The function's value, given what the call returned. */
  @Nullable Object valueOf(@Nullable Object returned)
      throws InterruptedException, ExecutionException {
    Object value = returned;
    if (returned == IntrinsicsKt.getCOROUTINE_SUSPENDED()) {
      CompletableFuture<Object> ended = end;
      runUntil(ended);
      end = new CompletableFuture<>();
      value = ended.get();
    }
    return value == Unit.INSTANCE ? null : value;
  }

  void runUntil(CompletableFuture<?> done) throws InterruptedException {
    var unused = done.whenComplete((value, thrown) -> steps.add(() -> {}));
    running = true;
    while (!done.isDone()) {
      steps.take().run();
    }
    running = false;
  }

  /** Coroutines that the function launched and left behind go on without the listener's thread. */
  void release() {
    if (running) {
      return;
    }
    synchronized (this) {
      released = true;
    }
    for (Runnable step = steps.poll(); step != null; step = steps.poll()) {
      step.run();
    }
  }
}
