package io.reliablemessaging.internal.engine;

import static org.awaitility.Awaitility.await;

import io.reliablemessaging.testing.TestStore;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class EmbeddedStoreTest extends StoreContract {

  EmbeddedStoreTest() {
    super(TestStore.EMBEDDED);
  }

  @Test
  void theSweeperStartsEarlyWhenFewMessagesHoldManyBytes() throws Exception {
    Engine engine = start(settings -> settings.getSweeper().setInterval(Duration.ofHours(1)));
    var client = new TestNodes.Client(engine, "q");
    for (int i = 0; i < 9; i++) {
      TestNodes.send(engine, "q", "x".repeat(15 << 20));
      client.drain(1);
    }
    await().until(() -> engine.sweeper().status().lastDeleted() == 9);
  }
}
