package io.reliablemessaging.internal.engine;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ErrorGroup;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.engine.TimedNodes.Node;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The end of a pause and a message's first failure hold on all nodes, and over a restart. */
@Timeout(60)
class StoredTimesTest {

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void aTimedPauseEndsByItself(TestStore store) throws Exception {
    try (var nodes = new TimedNodes(store)) {
      Node first = nodes.start(settings -> {});
      first.queues().to("q").send("waits");
      first.admin().pause("q", QueueFlow.RECEIVE, ofHours(1));
      first.admin().pause("q", QueueFlow.TRANSFER_IN, ofMinutes(10));
      // A later pause takes the place of an earlier one.
      first.admin().pause("q", QueueFlow.SEND, ofMinutes(10));
      first.admin().pause("q", QueueFlow.SEND);
      nodes.stopAll();
      QueueEntry queue = nodes.startAll(settings -> {}).engine().queue("q");
      Node last = nodes.all().get(nodes.all().size() - 1);

      try (var client = new Client(last.engine(), "q")) {
        nodes.skip(ofMinutes(50));
        nodes.until(() -> !queue.isPaused(QueueFlow.TRANSFER_IN));
        assertThat(client.receiveNoWait()).isNull();

        nodes.skip(ofMinutes(10));
        nodes.until(() -> client.receiveNoWait() != null);
        assertThat(last.admin().describe("q").status().paused()).containsExactly("send");
      }
      for (Duration wrong : List.of(Duration.ZERO, ofHours(-1), Duration.ofDays(40_000))) {
        assertThatThrownBy(() -> last.admin().pause("q", QueueFlow.RECEIVE, wrong))
            .isInstanceOf(IllegalArgumentException.class);
      }
    }
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void giveUpAfterCountsFromTheFirstFailureAndAgainAfterARedrive(TestStore store) throws Exception {
    Consumer<ReliableMessagingSettings> anHour =
        settings -> settings.queue("q").getRetry().setGiveUpAfter(ofHours(1));
    try (var nodes = new TimedNodes(store)) {
      Node node = nodes.start(anHour);
      node.queues().to("q").send("fails");
      nodes.skip(ofHours(5));
      assertThat(diesOfAFailure(node)).isFalse();
      nodes.skip(ofMinutes(55));
      assertThat(diesOfAFailure(node)).isFalse();

      nodes.stopAll();
      nodes.skip(ofMinutes(5));
      node = nodes.start(anHour);
      assertThat(diesOfAFailure(node)).isTrue();
      assertThat(node.admin().errors("q"))
          .extracting(ErrorGroup::reason)
          .containsExactly("gave-up");

      assertThat(node.admin().redrive("q", MessageFilter.all())).isOne();
      assertThat(diesOfAFailure(node)).isFalse();
    }
  }

  private static boolean diesOfAFailure(Node node) throws JMSException {
    try (var client = new Client(node.engine(), "q")) {
      client.receive();
      client.work.rollback();
    }
    return node.count("DLQ", State.READY) == 1;
  }
}
