package io.reliablemessaging.internal.transfer;

import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;

/**
 * The queue "out" of a near system leads to "in" of a far one, by a way that a test can disturb.
 */
final class TwoSystems implements AutoCloseable {

  static final String TOKEN = "test-token";

  final TestNodes nearNodes;
  final TestNodes farNodes;
  final Engine far;
  final Loopback.Handler direct;
  final AtomicInteger requests = new AtomicInteger();
  volatile Loopback.Handler way;
  private final Loopback server;

  TwoSystems(TestStore store) throws IOException {
    this(store, settings -> {});
  }

  TwoSystems(TestStore store, Consumer<ReliableMessagingSettings> farSettings) throws IOException {
    this(store, farSettings, null);
  }

  TwoSystems(TestStore store, Consumer<ReliableMessagingSettings> farSettings, SSLContext tls)
      throws IOException {
    nearNodes = new TestNodes(store);
    farNodes = new TestNodes(store);
    far = farNodes.start(farSettings.andThen(TwoSystems::receiving));
    direct = Loopback.serving(far);
    way = direct;
    server =
        new Loopback(
            (authorization, body) -> {
              requests.incrementAndGet();
              return way.handle(authorization, body);
            },
            tls);
  }

  static void receiving(ReliableMessagingSettings settings) {
    settings.getTransfer().setTokens(List.of("another-token", TOKEN));
    settings.queue("in").setAcceptTransfers(true);
  }

  static void forwarding(ReliableMessagingSettings settings, String url) {
    QueueSettings out = settings.queue("out");
    out.setKind(QueueKind.TRANSFER);
    out.getTarget().setUrl(url);
    out.getTarget().setToken(TOKEN);
    out.getTarget().setQueue("in");
    out.getRetry().setMaxDelay(Duration.ofMillis(50));
  }

  Engine startNear() {
    return startNear(settings -> {});
  }

  Engine startNear(Consumer<ReliableMessagingSettings> customizer) {
    return nearNodes.start(
        settings -> {
          forwarding(settings, server.url());
          customizer.accept(settings);
        });
  }

  /** From now on, only requests without messages get through. */
  void loseMessages() {
    way =
        (authorization, body) ->
            Request.decode(body).entries().isEmpty() ? direct.handle(authorization, body) : null;
  }

  /** Waits until the forwarder has tried several more times. */
  void awaitRetries() {
    int before = requests.get();
    eventually(() -> requests.get() > before + 4);
  }

  static void awaitForwarded(Engine near, int count) {
    eventually(() -> TestNodes.count(near, "out", State.DELIVERED) == count);
  }

  static void eventually(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(60)).until(condition);
  }

  /** Consumes what is in the far queue now. */
  List<String> arrived() throws JMSException {
    return drain(far);
  }

  static List<String> drain(Engine far) throws JMSException {
    List<String> texts = new ArrayList<>();
    try (var client = new TestNodes.Client(far, "in")) {
      for (int left = TestNodes.count(far, "in", State.READY); left > 0; left--) {
        texts.add(client.receive().getText());
        if (left % 500 == 1) {
          client.work.commit();
        }
      }
    }
    return texts;
  }

  static List<String> numbers(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toList();
  }

  @Override
  public void close() {
    nearNodes.close();
    server.close();
    farNodes.close();
  }
}
