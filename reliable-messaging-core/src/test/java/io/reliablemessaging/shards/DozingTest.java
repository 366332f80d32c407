package io.reliablemessaging.shards;

import static io.reliablemessaging.shards.ShardedShop.until;

import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.internal.background.Clock;
import io.reliablemessaging.internal.background.Scheduler;
import jakarta.jms.JMSContext;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** What must not wait until a dozing shard next has work. */
class DozingTest extends ShardFixture {

  private static final Duration LEASE = Duration.ofSeconds(8);

  @Test
  void aDutyThatFailsIsTriedAgain() {
    var tries = new AtomicInteger();
    Clock clock = Clock.system();
    try (var scheduler = new Scheduler(clock, Scheduler.sharedThreads(), "a")) {
      scheduler.doze().begin();
      scheduler
          .workers("duties", 1)
          .repeat(
              "Mending",
              Duration.ofMillis(10),
              () -> {
                if (tries.incrementAndGet() == 1) {
                  throw new IllegalStateException("The store is away");
                }
              });
      until(() -> tries.get() == 2);
    } finally {
      clock.close();
    }
  }

  @Test
  void aNodeThatWasJudgedDeadTakesItsTemporaryQueueBack() {
    addShards("a");
    var jdbc = new JdbcTemplate(tenants.targets.get("a"));
    try (var shop = new ShardedShop(tenants, settings -> settings.getStore().setLease(LEASE));
        JMSContext context = shop.node.createContext()) {
      shop.in("a", context::createTemporaryQueue);
      until(() -> shop.doze("a").isDozing());

      jdbc.update("DELETE FROM rm_node");

      String owned = "SELECT q.id FROM rm_queue q JOIN rm_node n ON n.id = q.owner_node";
      until(() -> jdbc.queryForList(owned).size() == 1);
    }
  }

  @Test
  @Tag("soak")
  void aTickThatIsFoundALittleLateIsNotMissed() {
    addShards("a");
    var jdbc = new JdbcTemplate(tenants.targets.get("a"));
    try (var shop =
        new ShardedShop(tenants, settings -> settings.getStore().setLease(LEASE)).listen()) {
      shop.in(
          "a",
          () ->
              shop.node
                  .getQueueClient()
                  .to("orders")
                  .key("k")
                  .cron("0 0 0 29 2 *", ZoneOffset.UTC)
                  .missed(MissedTicks.NONE)
                  .send("tick"));
      until(() -> shop.doze("a").isDozing());
      long later = System.currentTimeMillis() + LEASE.toMillis();
      until(() -> System.currentTimeMillis() > later);

      jdbc.update("UPDATE rm_message SET place = ? WHERE state = -1", later - 1000);

      until(() -> shop.shipped("a").size() == 1);
    }
  }
}
