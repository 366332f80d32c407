package io.reliablemessaging.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.policy.Setting;
import io.reliablemessaging.testing.SilentTarget;
import io.reliablemessaging.testing.TestStore;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The settings that operators see. */
class ShownSettingsTest {

  @Test
  void theyAreSpelledAsInTheConfigurationAndHoldNoSecret() {
    String token = "t".repeat(32);
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine engine =
          nodes.start(
              settings -> {
                settings.queue("out").setKind(QueueKind.TRANSFER);
                settings.queue("out").setTimeToLive(Duration.ofMinutes(1));
                settings.queue("out").getRetry().setMaxDelay(Duration.ofMillis(1500));
                settings.queue("out").getTarget().setUrl(SilentTarget.url());
                settings.queue("out").getTarget().setToken(token);
                settings.queue("out").getTarget().setQueue("in");
              });

      Map<String, Object> shown = new StoreAdmin(engine).describe("out").settings();

      assertThat(shown)
          .containsEntry("kind", "transfer")
          .containsEntry("persistent", true)
          .containsEntry("prefetch", "auto")
          .containsEntry("time-to-live", "60s")
          .containsEntry("retry.max-delay", "1500ms")
          .containsEntry("target.queue", "in")
          .containsKey("target.host")
          .doesNotContainKeys("max-messages", "target.url", "target.token");
      assertThat(shown.toString()).doesNotContain(token);
      assertThat(shown.keySet())
          .filteredOn(key -> !key.equals("target.host"))
          .isSubsetOf(Setting.OF_QUEUE.stream().map(Setting::key).toList());
    }
  }
}
