package io.reliablemessaging.internal.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.ManualClock;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.transfer.TransferEndpoint.Answer;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** How long a forwarder rests between tries, when its target answers but cannot store a message. */
@Timeout(60)
class BackOffTest {

  @TempDir private Path directory;

  @Test
  void theRestDoublesUpToFiveSeconds() throws Exception {
    assertThat(restsInMillis(Duration.ofMinutes(1), 12))
        .containsExactly(5L, 10L, 20L, 40L, 80L, 160L, 320L, 640L, 1280L, 2560L, 5000L, 5000L);
  }

  @Test
  void retryMaxDelayLowersThatLimit() throws Exception {
    assertThat(restsInMillis(Duration.ofMillis(30), 5)).containsExactly(5L, 10L, 20L, 30L, 30L);
  }

  private List<Long> restsInMillis(Duration maxDelay, int count) throws Exception {
    var clock = new ManualClock();
    BlockingQueue<Long> timers = new LinkedBlockingQueue<>();
    InvocationHandler watcher =
        (proxy, method, args) -> {
          Object result = method.invoke(clock, args);
          if (method.getName().equals("after")
              && Thread.currentThread().getName().startsWith("rm-transfer")) {
            timers.add((Long) args[0]);
          }
          return result;
        };
    Class<?>[] types = {Clock.class};
    var watched = (Clock) Proxy.newProxyInstance(getClass().getClassLoader(), types, watcher);
    var requests = new AtomicInteger();
    Loopback.Handler failing =
        (authorization, body) -> {
          if (Request.decode(body).entries().isEmpty()) {
            return new Answer(
                200, Map.of(), new Reply(Reply.Outcome.OPEN, 0, 1000, Map.of()).encode());
          }
          requests.incrementAndGet();
          return new Answer(503, Map.of(), new byte[1]);
        };
    try (var target = new Loopback(failing)) {
      var settings = new ReliableMessagingSettings();
      settings.getStore().setDirectory(directory);
      TwoSystems.forwarding(settings, target.url());
      settings.queue("out").getRetry().setMaxDelay(maxDelay);
      try (Engine engine = Engine.start(settings, null, watched)) {
        TestNodes.send(engine, "out", "waiting");
        List<Long> rests = new ArrayList<>();
        while (rests.size() < count) {
          Duration rest = Duration.ofNanos(timers.take());
          rests.add(rest.toMillis());
          assertThat(requests).hasValue(rests.size());
          clock.advance(rest);
        }
        return rests;
      }
    }
  }
}
