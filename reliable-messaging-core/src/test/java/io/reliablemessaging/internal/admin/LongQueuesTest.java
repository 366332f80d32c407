package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.MessageFilter.bySelector;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessagePage;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A node's first count of more messages than a caller waits for. */
class LongQueuesTest {
  private static final int MESSAGES = CountCache.CALLER_READS + 1000;

  private final TestNodes nodes = new TestNodes(TestStore.EMBEDDED);
  private final Engine engine = nodes.start();

  @AfterEach
  void close() {
    nodes.close();
  }

  @Test
  void isALowerBoundWithNoTimeUntilItIsDone() throws Exception {
    fill(engine, "q", MESSAGES, "JMSXGroupID", "never bundled");
    var admin = new StoreAdmin(engine);

    QueueStatus first = admin.describe("q").status();

    assertThat(first.countedAt()).isNull();
    assertThat(first.pending()).isEqualTo(CountCache.CALLER_READS);
    assertThat(
            await()
                .until(() -> admin.describe("q").status(), now -> now.countedAt() != null)
                .pending())
        .isEqualTo(MESSAGES);
  }

  @Test
  void isExactAtOnceWhenBundlesMakeTheRowsFew() throws Exception {
    fill(engine, "q", MESSAGES);

    QueueStatus first = new StoreAdmin(engine).describe("q").status();

    assertThat(first.countedAt()).isNotNull();
    assertThat(first.pending()).isEqualTo(MESSAGES);
  }

  @Test
  void aSearchThatFindsLittleNeverGivesAnEmptyPageWithMoreToCome() throws JMSException {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine engine = nodes.start();
      QueueAdmin admin = new StoreAdmin(engine);
      fill(engine, "q", 51_000);
      send(engine, "q", "rare", "colour", "red");

      MessagePage page = admin.messages("q", bySelector("colour = 'red'"), null, 50);

      assertThat(OnEachAdmin.bodies(page.messages())).containsExactly("rare");
      assertThat(page.next()).isNull();
    }
  }
}
