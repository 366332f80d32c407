package io.reliablemessaging.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.background.Scheduler;
import io.reliablemessaging.internal.catalog.Lease;
import io.reliablemessaging.internal.delivery.Consumers;
import io.reliablemessaging.internal.delivery.Delivery;
import io.reliablemessaging.internal.delivery.Receiver;
import io.reliablemessaging.internal.delivery.Settler;
import io.reliablemessaging.internal.sending.Send;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.rows.Row;
import io.reliablemessaging.internal.store.rows.RowProbe;
import io.reliablemessaging.internal.store.rows.RowStore;
import io.reliablemessaging.internal.store.rows.Rows;
import io.reliablemessaging.internal.store.rows.Table;
import io.reliablemessaging.testing.TestStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.aop.framework.ProxyFactory;

/** A message that a local consumer has room for is never read back from the store. */
@Timeout(60)
class HandOverTest {

  private final AtomicInteger rowsRead = new AtomicInteger();

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void onlyWhatWasSentBeforeTheConsumerHadRoomIsRead(TestStore store) throws Exception {
    // The clock stands still, so no poll runs and the prefetch does not lapse.
    var clock = new ManualClock();
    try (var nodes = new TestNodes(store);
        var scheduler = new Scheduler(clock)) {
      Engine engine = nodes.start(settings -> settings.getDefaults().setPrefetch("10"));
      var lease = new Lease(clock);
      lease.grantForEver(engine.lease().owner());
      var messages =
          new RowStore(counting(RowProbe.table(engine)), null, engine.clock(), Duration.ofHours(1));
      var consumers =
          new Consumers(
              messages,
              engine.store().nodes(),
              lease,
              engine.messages(),
              engine.settings(),
              scheduler);
      QueueEntry queue = engine.queue("q");
      Receiver receiver = consumers.receiver(queue, null, consumers);
      receiver.start();

      for (int i = 0; i < 22; i++) {
        String text = "message " + i;
        var outgoing = TestNodes.message("q", text, 4, 0, 0);
        List<Send> sends = engine.sender().admit(List.of(queue), outgoing, false);
        consumers.commits().write(sends, List.of());
        Delivery delivery = receiver.take(-1);
        assertThat(delivery.message().getBody(String.class)).isEqualTo(text);
        consumers.commits().write(List.of(), Settler.claimsToAcknowledge(List.of(delivery)));
        delivery.acknowledged();
        if (i == 1) {
          // A consumer gets a prefetch once it has come back for a second message.
          assertThat(receiver.take(0)).isNull();
          assertThat(rowsRead.getAndSet(0)).isGreaterThanOrEqualTo(2);
        }
      }

      // A commit that meets a running claim does without a hand-over, which is rare here.
      assertThat(rowsRead).hasValueLessThan(5);
      consumers.close();
    }
  }

  @SuppressWarnings("unchecked")
  private Table counting(Table table) {
    MethodInterceptor count =
        call -> {
          Object result = call.proceed();
          if (result instanceof List<?> list) {
            rowsRead.addAndGet((int) list.stream().filter(Row.class::isInstance).count());
          }
          return result;
        };
    return proxy(
        table,
        call -> {
          if (call.getMethod().getName().equals("use")) {
            var work = (Function<Rows, Object>) call.getArguments()[1];
            Function<Rows, Object> counted = rows -> work.apply(proxy(rows, count));
            call.getArguments()[1] = counted;
          }
          return call.proceed();
        });
  }

  @SuppressWarnings("unchecked")
  private static <T> T proxy(T target, MethodInterceptor interceptor) {
    var factory = new ProxyFactory(target);
    factory.addAdvice(interceptor);
    return (T) factory.getProxy();
  }
}
