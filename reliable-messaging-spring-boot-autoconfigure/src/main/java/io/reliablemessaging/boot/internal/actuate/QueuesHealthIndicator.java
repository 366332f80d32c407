package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.internal.store.Fault;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.dao.DataAccessException;

/**
 * DOWN when the store does not answer, or cannot keep or deliver messages. Other problems are
 * details of an UP status, since they are no reason to keep traffic from a node.
 */
record QueuesHealthIndicator(QueueAdmin admin) implements HealthIndicator {

  @Override
  public Health health() {
    try {
      Diagnosis diagnosis = admin.diagnose();
      boolean faulty = diagnosis.problems().stream().anyMatch(Fault::isFault);
      return (faulty ? Health.down() : Health.up())
          .withDetail("store", diagnosis.storeType())
          .withDetail("nodes", diagnosis.nodes().size())
          .withDetail("wakeUps", diagnosis.wakeUps())
          .withDetail("problems", diagnosis.problems())
          .build();
    } catch (DataAccessException e) {
      return Health.down()
          .withDetail("error", "The store does not answer. The log has the cause.")
          .build();
    }
  }
}
