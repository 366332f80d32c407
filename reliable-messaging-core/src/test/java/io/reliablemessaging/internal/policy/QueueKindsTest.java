package io.reliablemessaging.internal.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.Deletion;
import io.reliablemessaging.OnExpiry;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.unit.DataSize;

class QueueKindsTest {

  private final ReliableMessagingSettings settings = new ReliableMessagingSettings();

  @ParameterizedTest
  @CsvSource({
    "LOCAL,true,DEFERRED",
    "LOCAL,true,IMMEDIATE",
    "LOCAL,false,IMMEDIATE",
    "TRANSFER,true,DEFERRED",
    "SHARED_RECEIVE,true,IMMEDIATE",
    "DEAD_LETTER,true,DEFERRED",
    "DEAD_LETTER,true,IMMEDIATE"
  })
  void deletionThatTheKindAllowsIsApplied(QueueKind kind, boolean persistent, Deletion deletion) {
    declare(kind, persistent).setDeletion(deletion);
    assertThat(policy("q").deletion()).isEqualTo(deletion);
  }

  @ParameterizedTest
  @CsvSource({
    "LOCAL,false,DEFERRED",
    "TRANSFER,true,IMMEDIATE",
    "SHARED_RECEIVE,true,DEFERRED",
    "SHARED_SEND,true,DEFERRED",
    "SHARED_SEND,true,IMMEDIATE"
  })
  void deletionThatTheKindForbidsIsRefused(QueueKind kind, boolean persistent, Deletion deletion) {
    declare(kind, persistent).setDeletion(deletion);
    assertRefused("rm.queues.q.deletion");
  }

  @ParameterizedTest
  @CsvSource({
    "LOCAL,true,,DEFERRED",
    "LOCAL,true,DEFERRED,DEFERRED",
    "LOCAL,true,IMMEDIATE,IMMEDIATE",
    "LOCAL,false,,IMMEDIATE",
    "LOCAL,false,DEFERRED,IMMEDIATE",
    "LOCAL,false,IMMEDIATE,IMMEDIATE",
    "TRANSFER,true,,DEFERRED",
    "TRANSFER,true,DEFERRED,DEFERRED",
    "TRANSFER,true,IMMEDIATE,DEFERRED",
    "SHARED_RECEIVE,true,,IMMEDIATE",
    "SHARED_RECEIVE,true,DEFERRED,IMMEDIATE",
    "SHARED_RECEIVE,true,IMMEDIATE,IMMEDIATE",
    "DEAD_LETTER,true,,DEFERRED",
    "DEAD_LETTER,true,DEFERRED,DEFERRED",
    "DEAD_LETTER,true,IMMEDIATE,IMMEDIATE"
  })
  void inheritedDeletionAppliesOnlyWhereTheKindAllowsIt(
      QueueKind kind, boolean persistent, Deletion inherited, Deletion expected) {
    declare(kind, persistent);
    settings.getDefaults().setDeletion(inherited);
    assertThat(policy("q").deletion()).isEqualTo(expected);
  }

  @Test
  void sharedSendQueueStoresOnlyWhereItLeads() {
    declare(QueueKind.SHARED_SEND, true);
    settings.getDefaults().setDeletion(Deletion.DEFERRED);
    assertThat(policy("q").target()).isEqualTo(new QueuePolicy.Target(null, null, "billing", "q"));
    assertThat(new QueuePolicies(settings).shared("q"))
        .isEqualTo(Map.of("kind", "shared-send", "target.system", "billing"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"TRANSFER", "SHARED_RECEIVE", "SHARED_SEND", "DEAD_LETTER"})
  void onlyLocalQueuesCanBeNonPersistent(QueueKind kind) {
    settings.getDefaults().setPersistent(false);
    declare(kind, true).setPersistent(null);
    assertThat(policy("q").persistent()).isTrue();
    assertThat(policy("other").persistent()).isFalse();
    declare(kind, false);
    assertRefused("rm.queues.q.persistent");
  }

  @Test
  void nonPersistentQueueIsBoundedAndDiscardsWhatExpires() {
    declare(QueueKind.LOCAL, false);
    assertThat(policy("q").maxBytes()).isEqualTo(64L << 20);
    assertThat(policy("q").onExpiry()).isEqualTo(OnExpiry.DISCARD);
    settings.queue("q").setMaxBytes(DataSize.ofBytes(QueueSettings.NO_LIMIT));
    assertRefused("rm.queues.q.max-bytes");
  }

  @Test
  void temporaryQueuesAndNonDurableSubscriptionsDiscardWhatExpires() {
    settings.topic("prices").setOnExpiry(OnExpiry.DEAD_LETTER);
    QueuePolicies policies = new QueuePolicies(settings);
    assertThat(policies.temporary().onExpiry()).isEqualTo(OnExpiry.DISCARD);
    assertThat(policies.resolveSubscription("prices", false, Map.of()).onExpiry())
        .isEqualTo(OnExpiry.DISCARD);
    assertThat(policies.resolveSubscription("prices", true, Map.of()).onExpiry())
        .isEqualTo(OnExpiry.DEAD_LETTER);
  }

  @ParameterizedTest
  @ValueSource(strings = {"DLQ", "failed"})
  void deadLetterQueuesAreDeclaredAndInheritNoLimits(String name) {
    settings.queue("orders").setDeadLetterQueue("failed");
    settings.getDefaults().setTimeToLive(Duration.ofMinutes(1));
    settings.getDefaults().setMaxMessages(5L);
    settings.getDefaults().setMaxBytes(DataSize.ofKilobytes(1));
    settings.getDefaults().setMaxDeliveries(3);
    assertThat(new QueuePolicies(settings).declared()).contains(name);
    assertThat(policy(name))
        .extracting(
            QueuePolicy::kind,
            QueuePolicy::timeToLive,
            QueuePolicy::maxMessages,
            QueuePolicy::maxBytes,
            QueuePolicy::maxDeliveries)
        .containsExactly(QueueKind.DEAD_LETTER, null, null, null, null);
    assertThat(policy("orders").maxDeliveries()).isEqualTo(3);
  }

  @Test
  void queueNamedForDeadLettersCannotBeOfAnotherKind() {
    settings.queue("orders").setDeadLetterQueue("q");
    declare(QueueKind.LOCAL, true);
    assertRefused("rm.queues.q.kind");
  }

  @Test
  void deadLetterQueueCannotFeedItself() {
    settings.queue("DLQ").setTimeToLive(Duration.ofDays(7));
    assertRefused("rm.queues[DLQ].time-to-live");
    settings.queue("DLQ").setOnExpiry(OnExpiry.DISCARD);
    assertThat(policy("DLQ").timeToLive()).hasDays(7);
    settings.queue("DLQ").setMaxDeliveries(2);
    assertRefused("rm.queues[DLQ].max-deliveries");
  }

  @Test
  void retentionNeedsDeferredDeletion() {
    settings.getDefaults().setRetention(Duration.ofHours(1));
    settings.queue("q").setDeletion(Deletion.IMMEDIATE);
    assertThat(policy("q").retention()).isZero();
    settings.queue("q").setRetention(Duration.ofHours(2));
    assertRefused("rm.queues.q.retention");
  }

  @ParameterizedTest
  @MethodSource
  void transferQueueRefusesWhatHasNoEffectOnIt(String key, Consumer<QueueSettings> setting) {
    QueueSettings queue = declare(QueueKind.TRANSFER, true);
    setting.accept(settings.getDefaults());
    assertThat(policy("q").kind()).isEqualTo(QueueKind.TRANSFER);
    setting.accept(queue);
    assertRefused("rm.queues.q." + key + " does not apply to a transfer queue");
  }

  static Stream<Arguments> transferQueueRefusesWhatHasNoEffectOnIt() {
    return Stream.of(
        setting("concurrency", queue -> queue.setConcurrency("4")),
        setting("retrieval", queue -> queue.setRetrieval(Retrieval.SERIAL)),
        setting("max-deliveries", queue -> queue.setMaxDeliveries(3)),
        setting("retry.delay", queue -> queue.getRetry().setDelay(Duration.ofSeconds(2))),
        setting("retry.multiplier", queue -> queue.getRetry().setMultiplier(3.0)),
        setting(
            "deduplication-window", queue -> queue.setDeduplicationWindow(Duration.ofHours(1))));
  }

  private static Arguments setting(String key, Consumer<QueueSettings> setting) {
    return Arguments.of(key, setting);
  }

  @Test
  void plainHttpBeyondLoopbackMustBeAllowed() {
    declare(QueueKind.TRANSFER, true).getTarget().setUrl("http://127.0.0.1.example.com");
    assertRefused("rm.transfer.allow-plain-http");
    settings.getTransfer().setAllowPlainHttp(true);
    assertThat(policy("q").target().url()).hasHost("127.0.0.1.example.com");
  }

  @Test
  void tokenIsNeitherStoredNorPrinted() {
    declare(QueueKind.TRANSFER, true);
    assertThat(policy("q").target().token()).isEqualTo("s3cret");
    assertThat(policy("q") + " " + new QueuePolicies(settings).shared("q"))
        .doesNotContain("s3cret");
  }

  private QueueSettings declare(QueueKind kind, boolean persistent) {
    QueueSettings queue = settings.queue("q");
    queue.setKind(kind);
    queue.setPersistent(persistent);
    if (kind == QueueKind.TRANSFER) {
      queue.getTarget().setUrl("http://localhost:8081");
      queue.getTarget().setToken("s3cret");
    } else if (kind == QueueKind.SHARED_SEND) {
      queue.getTarget().setSystem("billing");
    }
    return queue;
  }

  private QueuePolicy policy(String name) {
    SettingsRules.check(settings);
    QueuePolicies policies = new QueuePolicies(settings);
    return policies.resolve(name, policies.shared(name));
  }

  private void assertRefused(String key) {
    assertThatExceptionOfType(ConfigurationException.class)
        .isThrownBy(() -> SettingsRules.check(settings))
        .withMessageContaining(key);
  }
}
