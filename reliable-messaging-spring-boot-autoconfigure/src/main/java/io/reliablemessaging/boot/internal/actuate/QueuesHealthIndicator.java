package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.ShardStatus;
import io.reliablemessaging.internal.store.Fault;
import java.util.List;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.dao.DataAccessException;

/**
 * DOWN when the store does not answer, or cannot keep or deliver messages. Other problems are
 * details of an UP status, since they are no reason to keep traffic from a node. With shards it is
 * UP while any works.
 */
record QueuesHealthIndicator(QueueAdmin admin) implements HealthIndicator {

  @Override
  public Health health() {
    try {
      Diagnosis diagnosis = admin.diagnose();
      boolean faulty = diagnosis.problems().stream().anyMatch(Fault::isFault);
      return withShards(faulty ? Health.down() : Health.up())
          .withDetail("store", diagnosis.storeType())
          .withDetail("nodes", diagnosis.nodes().size())
          .withDetail("wakeUps", diagnosis.wakeUps())
          .withDetail("problems", diagnosis.problems())
          .build();
    } catch (DataAccessException e) {
      return withShards(Health.down())
          .withDetail("error", "The store does not answer. The log has the cause.")
          .build();
    }
  }

  private Health.Builder withShards(Health.Builder health) {
    List<ShardStatus> shards = admin.shards();
    return shards.isEmpty()
        ? health
        : health
            .withDetail("shards", shards.size())
            .withDetail(
                "shardsDown",
                shards.stream().filter(one -> !one.up()).map(ShardStatus::name).toList());
  }
}
