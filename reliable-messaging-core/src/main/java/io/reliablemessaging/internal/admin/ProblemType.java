package io.reliablemessaging.internal.admin;

import io.reliablemessaging.Diagnosis;
import io.reliablemessaging.internal.policy.Words;
import org.jspecify.annotations.Nullable;

/** The problems that leave a node healthy. Those that do not are the store's {@code Fault}s. */
public enum ProblemType {
  NO_CONSUMER("Messages wait, and no node has a consumer."),
  FULL("Sends find no room. Consume faster, purge, or raise max-messages or max-bytes."),
  FAILING(
      "Deliveries have failed lately. Read the errors of its delayed messages and dead letters."),
  PRODUCERS_BLOCKED("Producers wait for room. Consume faster, or raise max-messages or max-bytes."),
  SWEEPER_BEHIND("The sweeper is behind, so delivered messages pile up. The log has the cause."),
  TRANSFER_STALLED("Nothing reaches the target. The forwarding node's log has the cause."),
  OUTAGE("Its messages have all failed for %d s, so it only probes. The log has the error."),
  OLD_SNAPSHOT(
      "The %s has kept vacuum from removing deleted messages for %d s. End it if you can."),
  SHARD_DOWN("Shard '%s' is down. %s"),
  POLLING(
      "Notifications do not reach this node, as behind a transaction pooler. It finds"
          + " other nodes' messages by polling, up to rm.store.poll-interval later.");

  private final String description;

  ProblemType(String description) {
    this.description = description;
  }

  Diagnosis.Problem on(@Nullable String queue, Object... details) {
    return new Diagnosis.Problem(Words.of(this), queue, description.formatted(details));
  }
}
