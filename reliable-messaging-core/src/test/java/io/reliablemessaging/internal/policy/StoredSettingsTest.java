package io.reliablemessaging.internal.policy;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.util.unit.DataSize;

class StoredSettingsTest {

  private final Map<String, String> stored = new HashMap<>();

  @Test
  void nodeWithNoSettingsWritesNothing() {
    start(node -> {});
    assertThat(stored).isEmpty();
  }

  @Test
  void nodeWithNoSettingsObeysEveryStoredOne() {
    QueuePolicy owner =
        start(
            node -> {
              QueueSettings orders = node.queue("orders");
              orders.setDeletion(Deletion.DEFERRED);
              orders.setRetention(Duration.ofHours(1));
              orders.setRetrieval(Retrieval.SERIAL);
              orders.setMaxInFlight(1);
              orders.setRateLimit(0.5);
              orders.setMaxMessages(100L);
              orders.setMaxBytes(DataSize.ofMegabytes(3));
              orders.setTimeToLive(Duration.ofMillis(1500));
              orders.setOnExpiry(OnExpiry.DISCARD);
              orders.setDeadLetterQueue("orders.failed");
              orders.setDeduplicationWindow(Duration.ofDays(1));
              orders.setAcceptTransfers(true);
            });
    assertThat(start(node -> {})).isEqualTo(owner);
    assertThat(stored)
        .hasSize(12)
        .containsEntry("retrieval", "serial")
        .containsEntry("max-bytes", "3145728B")
        .containsEntry("time-to-live", "PT1.5S");
  }

  @Test
  void defaultsOfOneNodeDoNotUndoWhatAnotherSetForTheQueue() {
    start(
        node -> {
          node.queue("orders").setRetrieval(Retrieval.SERIAL);
          node.queue("orders").setKind(QueueKind.SHARED_RECEIVE);
        });
    QueuePolicy sender =
        start(
            node -> {
              node.getDefaults().setRetrieval(Retrieval.PARALLEL);
              node.getDefaults().setKind(QueueKind.LOCAL);
              node.getDefaults().setDeletion(Deletion.DEFERRED);
            });
    assertThat(sender)
        .extracting(QueuePolicy::retrieval, QueuePolicy::kind, QueuePolicy::deletion)
        .containsExactly(Retrieval.SERIAL, QueueKind.SHARED_RECEIVE, Deletion.IMMEDIATE);
  }

  @Test
  void explicitDefaultsBindOtherNodes() {
    start(node -> node.getDefaults().setRetrieval(Retrieval.SERIAL));
    assertThat(start(node -> {}).retrieval()).isEqualTo(Retrieval.SERIAL);
  }

  @Test
  void storedLimitIsTakenOffExplicitly() {
    start(
        node -> {
          node.queue("orders").setMaxMessages(10L);
          node.getDefaults().setMaxBytes(DataSize.ofMegabytes(1));
          node.queue("orders").setTimeToLive(Duration.ofMinutes(1));
        });
    start(
        node -> {
          node.queue("orders").setMaxMessages((long) QueueSettings.NO_LIMIT);
          node.queue("orders").setMaxBytes(DataSize.ofBytes(QueueSettings.NO_LIMIT));
          node.queue("orders").setTimeToLive(Duration.ZERO);
        });
    assertThat(start(node -> {}))
        .extracting(QueuePolicy::maxMessages, QueuePolicy::maxBytes, QueuePolicy::timeToLive)
        .containsOnlyNulls();
  }

  @Test
  void keysOfALaterReleaseAreIgnored() {
    QueuePolicy before = start(node -> {});
    stored.put("compression", "zstd");
    assertThat(start(node -> {})).isEqualTo(before);
  }

  @Test
  void retriesBackOffUpToTheLongestDelay() {
    QueuePolicy.Retry retry = start(node -> {}).retry();
    assertThat(retry.delay(1)).hasSeconds(1);
    assertThat(retry.delay(4)).hasSeconds(8);
    assertThat(retry.delay(Integer.MAX_VALUE)).hasMinutes(5);
  }

  private QueuePolicy start(Consumer<ReliableMessagingSettings> given) {
    ReliableMessagingSettings settings = new ReliableMessagingSettings();
    given.accept(settings);
    SettingsRules.check(settings);
    QueuePolicies policies = new QueuePolicies(settings);
    stored.putAll(policies.shared("orders"));
    return policies.resolve("orders", stored);
  }
}
