package io.reliablemessaging.benchmark.workload;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.benchmark.Unit;
import io.reliablemessaging.listener.RetryAfterException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.springframework.jms.annotation.JmsListener;

/** Many groups whose first message waits for a retry: their idle cost, and how fast they resume. */
final class StuckGroups {

  record Stuck(Ledger ledger, CountDownLatch failing) {
    @JmsListener(destination = Listeners.QUEUE, concurrency = Listeners.THREADS)
    void on(String body) {
      if (Ledger.number(body) < 0) {
        failing.countDown();
        throw new RetryAfterException(Duration.ofDays(1), "This group is stuck on purpose");
      }
      ledger.deliver(body);
    }
  }

  private StuckGroups() {}

  static void run(Run run) throws Exception {
    int groups = run.scaleMessages(25_000);
    var failing = new CountDownLatch(groups);
    AppBuilder builder =
        run.app()
            .listeners(Stuck.class)
            .bean(failing)
            .quietFailures()
            .with("spring.jms.listener.receive-timeout=1s");
    try (App app = builder.start()) {
      for (int i = 0; i < groups; i++) {
        for (String body : List.of(app.ledger().parkedBody(), app.ledger().nextBody())) {
          Senders.send(app.jms(), app.queue(), body, Senders.GROUP_ID, Integer.toString(i));
        }
      }
      app.startListeners();
      if (!failing.await(10, TimeUnit.MINUTES)) {
        throw new IllegalStateException(failing.getCount() + " groups were never delivered");
      }
      QueueAdmin admin = app.bean(ReliableMessagingConnectionFactory.class).getQueueAdmin();
      Idle.measure(run, app);
      long start = System.nanoTime();
      long purged = admin.purge(app.queue(), MessageFilter.all().in(MessageState.DELAYED));
      if (purged != groups) {
        throw new IllegalStateException("Only " + purged + " groups got stuck");
      }
      run.report("resumed by a purge", Unit.RATE, app.rateOnceDelivered(groups, start));
    }
  }
}
