package io.reliablemessaging.boot.actuate;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.QueueAdmin;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.dao.DataAccessException;

/**
 * DOWN only when the store does not answer or the lease has lapsed. Problems are details of an UP
 * status, since restarting or unrouting a node cures none of them.
 */
final class QueuesHealthIndicator implements HealthIndicator {

  private final QueueAdmin admin;

  QueuesHealthIndicator(QueueAdmin admin) {
    this.admin = admin;
  }

  @Override
  public Health health() {
    try {
      Diagnosis diagnosis = admin.diagnose();
      return Health.up()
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
