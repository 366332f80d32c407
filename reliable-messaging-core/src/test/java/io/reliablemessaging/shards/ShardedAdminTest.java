package io.reliablemessaging.shards;

import static io.reliablemessaging.shards.ShardedShop.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.BulkAction;
import io.reliablemessaging.DryRun;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.UnknownQueueException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;

/** An operator sees sums, and can narrow to one shard. */
class ShardedAdminTest extends ShardFixture {

  @Test
  void readsAddUpAndActionsReachEveryShard() {
    addShards("a", "b.2", "c");
    try (var shop = new ShardedShop(tenants)) {
      QueueAdmin admin = shop.node.getQueueAdmin();
      shop.send("a", "q", "1", "2", "3");
      shop.send("c", "q", "4", "5");
      String id = shop.in("b.2", () -> shop.node.getQueueClient().to("other").key("k").send("6"));

      assertThat(admin.overview().queues())
          .filteredOn(queue -> queue.name().equals("q"))
          .extracting(QueueStatus::pending)
          .containsExactly(5L);
      assertThat(admin.overview().store().nodes()).isOne();
      assertThat(admin.diagnose().nodes()).hasSize(1);
      assertThat(admin.shard("c").describe("q").status().pending()).isEqualTo(2);
      assertThat(admin.find("k").messages())
          .singleElement()
          .satisfies(
              entry -> {
                assertThat(entry.messageId()).isEqualTo(id);
                assertThat(entry.values().properties()).containsEntry("JMS_RM_Shard", "b.2");
              });
      for (int limit = 1; limit <= 6; limit++) {
        assertThat(bodies(admin, limit)).containsExactly("1", "2", "3", "4", "5");
      }
      assertThatThrownBy(() -> admin.describe("none")).isInstanceOf(UnknownQueueException.class);
      assertThatThrownBy(() -> admin.messages("none", MessageFilter.all(), null, 1))
          .isInstanceOf(UnknownQueueException.class);
      assertThatThrownBy(() -> admin.messages("q", MessageFilter.all(), "?", 1))
          .hasMessageContaining("'after' is not from");
      assertThatThrownBy(() -> admin.shard("d")).hasMessageContaining("no shard 'd'");

      DryRun run = admin.dryRun(BulkAction.PURGE, "q", MessageFilter.all());
      shop.send("a", "q", "later");
      shop.send("b.2", "q", "elsewhere");
      assertThat(admin.purge("q", MessageFilter.all().upTo(run.upTo())))
          .isEqualTo(run.count())
          .isEqualTo(5);
      assertThat(bodies(admin, 1)).containsExactly("later", "elsewhere");

      admin.pause("q", QueueFlow.SEND);
      admin.shard("a").resume("q", QueueFlow.SEND);
      shop.send("a", "q", "taken");
      assertThatThrownBy(() -> shop.send("c", "q", "refused")).hasMessageContaining("paused");
    }
  }

  @Test
  @Tag("soak")
  void aShardThatIsDownIsNamedAndTheOthersAnswer() {
    addShards("a", "b");
    try (var shop =
        new ShardedShop(
            tenants, settings -> settings.getStore().setStatementTimeout(Duration.ofSeconds(5)))) {
      QueueAdmin admin = shop.node.getQueueAdmin();
      shop.send("a", "q", "1");
      shop.send("b", "q", "2");
      databases.get(0).close();
      until(() -> !shop.status("a").up());

      assertThat(admin.describe("q").status().pending()).isOne();
      assertThat(admin.diagnose().problems())
          .filteredOn(problem -> problem.type().equals("shard-down"))
          .singleElement()
          .asString()
          .contains("Shard 'a' is down");
      assertThatThrownBy(() -> admin.shard("a")).isInstanceOf(DataAccessException.class);
      assertThatThrownBy(() -> admin.purge("q", MessageFilter.all()))
          .hasMessageContaining("may not have reached them: a.");
      assertThat(admin.describe("q").status().pending()).isZero();
    }
  }

  private static List<String> bodies(QueueAdmin admin, int limit) {
    List<String> bodies = new ArrayList<>();
    String after = null;
    do {
      MessagePage page = admin.messages("q", MessageFilter.all(), after, limit);
      assertThat(page.messages()).hasSizeLessThanOrEqualTo(limit);
      page.messages().forEach(entry -> bodies.add(entry.values().body()));
      after = page.next();
    } while (after != null);
    return bodies;
  }
}
