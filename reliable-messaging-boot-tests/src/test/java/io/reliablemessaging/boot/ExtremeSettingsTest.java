package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static io.reliablemessaging.boot.Contexts.template;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.TestStore;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExtremeSettingsTest {

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rm.store.statement-timeout=30d",
        "rm.store.lease=36500d",
        "rm.store.poll-interval=36500d",
        "rm.sweeper.interval=36500d",
        "rm.store.max-connections=2147483647",
        "rm.producer.pool-size=2147483647",
        "rm.store.max-bytes=9223372036854775807TB",
        "rm.defaults.retention=9223372036854775807d",
        "rm.defaults.batch-size=2147483647",
        "rm.defaults.rate-limit=1e-300",
        "rm.defaults.per-tenant.rate-limit=1e-300",
        "rm.defaults.retry.give-up-after=9223372036854775807d",
        "rm.defaults.time-to-live=5us"
      })
  void valueThatWouldOverflowIsRefusedByName(String setting) {
    Contexts.starter()
        .withPropertyValues("rm.store.temporary=true", setting)
        .run(failsSaying(setting.substring(0, setting.indexOf('='))));
  }

  @ParameterizedTest
  @MethodSource("io.reliablemessaging.testing.TestStore#selected")
  void greatestValuesWork(TestStore store) {
    try (var apps = new Deployments(store)) {
      apps.of(
              "shop",
              "rm.store.statement-timeout=7d",
              "rm.store.lease=7d",
              "rm.store.poll-interval=180d",
              "rm.sweeper.interval=3650d",
              "rm.store.max-connections=10000",
              "rm.store.max-bytes=9223372036854775807",
              "rm.producer.pool-size=10000",
              "rm.producer.async=true",
              "rm.producer.window-size=9223372036854775807",
              "rm.defaults.max-bytes=9223372036854775807",
              "rm.defaults.max-messages=9223372036854775807",
              "rm.defaults.max-in-flight=2147483647",
              "rm.defaults.max-deliveries=2147483647",
              "rm.defaults.rate-limit=1e308",
              "rm.defaults.per-tenant.max-in-flight=2147483647",
              "rm.defaults.per-tenant.rate-limit=1e308",
              "rm.defaults.retention=36500d",
              "rm.defaults.processing-timeout=36500d",
              "rm.defaults.full-timeout=36500d",
              "rm.defaults.time-to-live=36500d",
              "rm.defaults.deduplication-window=36500d")
          .run(
              shop -> {
                for (int i = 0; i < 3; i++) {
                  template(shop).convertAndSend("orders", i);
                  assertThat(template(shop).receiveAndConvert("orders")).isEqualTo(i);
                }
              });
    }
  }
}
