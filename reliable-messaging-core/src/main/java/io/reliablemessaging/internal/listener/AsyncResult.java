package io.reliablemessaging.internal.listener;

import io.reliablemessaging.ConfigurationException;
import java.io.Serializable;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.FlowAdapters;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;

/**
 * Waits for work that ends after the listener method has returned a future, a publisher or a
 * Callable.
 */
final class AsyncResult {

  private static final boolean REACTIVE_STREAMS_PRESENT =
      ClassUtils.isPresent("org.reactivestreams.Publisher", AsyncResult.class.getClassLoader());

  private static final Set<String> KOTLIN_TYPES =
      Set.of("kotlinx.coroutines.Job", "kotlinx.coroutines.flow.Flow");

  private AsyncResult() {}

  /** Whether a value of this type stands for work that can be waited for. */
  static boolean isAwaitable(Class<?> type) {
    return CompletionStage.class.isAssignableFrom(type)
        || Future.class.isAssignableFrom(type)
        || Flow.Publisher.class.isAssignableFrom(type)
        || isTask(type)
        || (REACTIVE_STREAMS_PRESENT && Reactive.adapter(type) != null);
  }

  /** A record or a Serializable is a payload, even if its receiver can call it. */
  private static boolean isTask(Class<?> type) {
    return Callable.class.isAssignableFrom(type)
        && !type.isRecord()
        && !Serializable.class.isAssignableFrom(type);
  }

  static boolean isReturnedBy(Method method) {
    return KotlinDetector.isSuspendingFunction(method) || isAwaitable(method.getReturnType());
  }

  /** Refuses a method whose work nothing here could wait for. */
  static void check(String listener, Method method) {
    Class<?> type = new MethodParameter(method, -1).getParameterType();
    boolean kotlin =
        KOTLIN_TYPES.contains(type.getName())
            || Arrays.stream(type.getInterfaces())
                .map(Class::getName)
                .anyMatch(KOTLIN_TYPES::contains);
    if (kotlin && (!isAwaitable(type) || KotlinDetector.isSuspendingFunction(method))) {
      throw new ConfigurationException(
          "Listener %s returns a %s, whose work would end after the message is acknowledged."
              .formatted(listener, type.getName()),
          "Make it a suspend function that does the work before it returns.");
    }
  }

  /**
   * The replies that a method's result comes to, once its work has ended.
   *
   * @throws Throwable what the work failed with
   */
  static List<Object> await(@Nullable Object result, @Nullable Coroutine coroutine)
      throws Throwable {
    try {
      return values(result, coroutine);
    } catch (ExecutionException e) {
      throw Objects.requireNonNullElse(e.getCause(), e);
    }
  }

  private static List<Object> values(@Nullable Object returned, @Nullable Coroutine coroutine)
      throws InterruptedException, ExecutionException {
    Object result = coroutine == null ? returned : coroutine.valueOf(returned);
    if (result == null) {
      return List.of();
    }
    if (!isAwaitable(result.getClass())) {
      return List.of(result);
    }
    if (result instanceof CompletionStage<?> stage) {
      return values(get(stage.toCompletableFuture(), coroutine), coroutine);
    }
    if (result instanceof Future<?> future) {
      return values(get(future, coroutine), coroutine);
    }
    if (result instanceof Callable<?> task) {
      var run = new FutureTask<>(task);
      run.run();
      return values(run, coroutine);
    }
    var collector = new Collector();
    (result instanceof Flow.Publisher<?> flow ? flow : Reactive.publisher(result))
        .subscribe(collector);
    get(collector.done, coroutine);
    List<Object> values = new ArrayList<>();
    for (Object value : collector.values) {
      values.addAll(values(value, coroutine));
    }
    return values;
  }

  private static @Nullable Object get(Future<?> future, @Nullable Coroutine coroutine)
      throws InterruptedException, ExecutionException {
    try {
      if (coroutine != null && future instanceof CompletableFuture<?> completable) {
        coroutine.runUntil(completable);
      }
      return future.get();
    } catch (InterruptedException e) {
      future.cancel(true);
      throw e;
    }
  }

  private static final class Collector implements Flow.Subscriber<Object> {

    final List<Object> values = new ArrayList<>();
    final CompletableFuture<Boolean> done = new CompletableFuture<>();

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      var unused =
          done.whenComplete(
              (ignored, thrown) -> {
                if (done.isCancelled()) {
                  subscription.cancel();
                }
              });
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(Object value) {
      values.add(value);
    }

    @Override
    public void onError(Throwable thrown) {
      done.completeExceptionally(thrown);
    }

    @Override
    public void onComplete() {
      done.complete(true);
    }
  }

  /** Loaded only where Reactive Streams is. */
  private static final class Reactive {

    static @Nullable ReactiveAdapter adapter(Class<?> type) {
      return ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
    }

    static Flow.Publisher<?> publisher(Object result) {
      return FlowAdapters.toFlowPublisher(
          Objects.requireNonNull(adapter(result.getClass())).toPublisher(result));
    }
  }
}
