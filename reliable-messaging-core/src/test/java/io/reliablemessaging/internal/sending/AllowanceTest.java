package io.reliablemessaging.internal.sending;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.store.Counts.Usage;
import io.reliablemessaging.internal.store.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class AllowanceTest {

  @Test
  void sendersThatQueuedBehindAFailedCountFailWithIt() {
    var timedOut = new CompletableFuture<Void>();
    var counts = new AtomicInteger();
    var allowance =
        new Allowance(
            () -> {
              if (counts.incrementAndGet() > 1) {
                return new Usage(0, 0);
              }
              timedOut.join();
              throw StoreException.unavailable("it does not answer");
            },
            Clock.system());
    List<FutureTask<Boolean>> sends = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      var send = new FutureTask<>(() -> allowance.tryReserve(1, 10, 10) != null);
      var thread = new Thread(send);
      thread.start();
      await().until(() -> thread.getState() == Thread.State.WAITING);
      sends.add(send);
    }
    timedOut.complete(null);

    sends.forEach(send -> assertThatThrownBy(send::get).hasCauseInstanceOf(StoreException.class));
    assertThat(allowance.tryReserve(1, 10, 10)).isNotNull();
  }
}
