package io.reliablemessaging;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who has messages in a queue.
 *
 * @param tenants the hundred largest backlogs, largest first; none if no message has a tenant
 * @param count how many backlogs there are in all
 */
public record Tenants(List<Backlog> tenants, int count) {

  /**
   * The messages of one tenant.
   *
   * @param tenant null for the messages that have none
   * @param pending those that a consumer could take now, but for the tenant's limits
   * @param oldestPendingSeconds how long ago the next of them was sent
   */
  public record Backlog(
      @Nullable String tenant, long pending, long inFlight, double oldestPendingSeconds) {}
}
