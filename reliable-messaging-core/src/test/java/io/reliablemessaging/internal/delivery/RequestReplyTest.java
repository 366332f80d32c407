package io.reliablemessaging.internal.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.background.Tuning;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.SessionWork;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.selector.Selector;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Session;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RequestReplyTest {

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#selected")
  void aSelectorForEachRequestLeavesFewFeedsOnTheHeap(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      Engine engine = nodes.start();
      SessionWork work = engine.openSession(Session.AUTO_ACKNOWLEDGE, e -> {});
      List<WeakReference<Feed>> feeds = new ArrayList<>();
      for (int i = 0; i < 300; i++) {
        var reply = new RmTextMessage();
        reply.setJMSCorrelationID("request-" + i);
        TestNodes.send(
            engine,
            Outgoing.stamp(reply, new RmQueue("replies"), DeliveryMode.PERSISTENT, 4, 0, 0));
        Selector selector = Selector.parse("JMSCorrelationID = 'request-" + i + "'");
        try (Receiver receiver = engine.receiver(engine.queue("replies"), selector)) {
          receiver.start();
          assertThat(work.receive(receiver, 20_000).getJMSCorrelationID())
              .isEqualTo("request-" + i);
          feeds.add(new WeakReference<>(receiver.feed));
        }
      }

      System.gc();

      assertThat(feeds.stream().filter(feed -> feed.get() != null).count())
          .isLessThanOrEqualTo(3 * Tuning.FEEDS_KEPT);
    }
  }
}
