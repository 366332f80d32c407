package io.reliablemessaging.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.DurableStore;
import io.reliablemessaging.internal.store.Keys;
import io.reliablemessaging.internal.store.QueueDefinition;
import io.reliablemessaging.internal.store.QueueStore;
import io.reliablemessaging.testing.TestStore;
import java.util.AbstractList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;

class CatalogTest {

  /** Runs once, between the first and the second change that a refresh takes in. */
  private final AtomicReference<Runnable> halfWay = new AtomicReference<>(() -> {});

  @Test
  void aRefreshThatOverlapsAnotherSeesEveryChange() throws Exception {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine other = nodes.start();
      QueueStore queues =
          changing(QueueStore.class, other.store().queues(), "changedSince", this::newestFirst);
      DurableStore store = changing(DurableStore.class, other.store(), "queues", own -> queues);
      var catalog = new Catalog(store, other.lease(), new ReliableMessagingSettings());
      catalog.refresh();
      other.queue("older");
      other.queue("newer");
      var seen = new AtomicReference<Boolean>();
      halfWay.set(
          () -> {
            catalog.refresh();
            seen.set(catalog.exists(Keys.of("older")));
          });

      catalog.refresh();

      assertThat(seen).hasValue(true);
    }
  }

  /** A store gives its changes in no order. */
  private Object newestFirst(Object changes) {
    List<QueueDefinition> sorted =
        ((List<?>) changes)
            .stream()
                .map(QueueDefinition.class::cast)
                .sorted(Comparator.comparingLong(QueueDefinition::revision).reversed())
                .toList();
    return new AbstractList<QueueDefinition>() {
      @Override
      public QueueDefinition get(int index) {
        if (index == 1) {
          halfWay.getAndSet(() -> {}).run();
        }
        return sorted.get(index);
      }

      @Override
      public int size() {
        return sorted.size();
      }
    };
  }

  private static <T> T changing(Class<T> type, T target, String method, UnaryOperator<Object> by) {
    var proxy = new ProxyFactory(target);
    proxy.addAdvice(
        (MethodInterceptor)
            call ->
                call.getMethod().getName().equals(method)
                    ? by.apply(call.proceed())
                    : call.proceed());
    return type.cast(proxy.getProxy());
  }
}
