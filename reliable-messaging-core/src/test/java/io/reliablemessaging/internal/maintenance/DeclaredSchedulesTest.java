package io.reliablemessaging.internal.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.ScheduleSettings;
import io.reliablemessaging.testing.TestStore;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.util.unit.DataSize;

/** The schedules under {@code rm.schedules}. */
class DeclaredSchedulesTest extends OnSchedules {

  private static ScheduleSettings declare(ReliableMessagingSettings settings, String name) {
    ScheduleSettings schedule = settings.schedule(name);
    schedule.setQueue("q");
    schedule.setCron(HOURLY);
    return schedule;
  }

  private void restart(String application, Consumer<ReliableMessagingSettings> customizer) {
    nodes.stopAll();
    node = nodes.startAll(customizer.andThen(settings -> settings.setApplicationName(application)));
  }

  @ParameterizedTest
  @EnumSource(TestStore.class)
  void itFollowsTheSettingsOfEachStart(TestStore store) throws Exception {
    open(store);
    String name = "a/b = ø";
    restart("shop", settings -> declare(settings, name));
    schedule("sent", "0 0 12 * * *").send("");
    skipTo(1, 0);
    assertThat(ticks()).containsExactly(new Tick(name, "", at(1)));

    restart(
        "shop",
        settings -> {
          declare(settings, name).setCron("0 0 8 * * *");
          settings.schedule(name).setZone("Asia/Kolkata");
          settings.schedule(name).setBody("{}");
        });
    skipTo(3, 0);
    assertThat(ticks()).containsExactly(new Tick(name, "{}", at(2, 30)));

    restart("shop", settings -> {});
    assertThat(listed()).extracting(MessagePage.Entry::dueAt).containsExactly(at(12));
  }

  @ParameterizedTest
  @CsvSource({"ONE, 1", "ALL, 3", "NONE, 0"})
  void aRestartKeepsWhatItHasMissed(MissedTicks missed, int made) throws Exception {
    open(TestStore.EMBEDDED);
    Consumer<ReliableMessagingSettings> same = settings -> declare(settings, "s").setMissed(missed);
    restart("shop", same);
    nodes.stopAll();
    skipTo(3, 30);
    restart("shop", same);

    assertThat(times()).isEqualTo(List.of(at(1), at(2), at(3)).subList(3 - made, 3));
  }

  @Test
  void itMovesWithItsQueue() {
    open(TestStore.EMBEDDED);
    restart("shop", settings -> declare(settings, "s"));
    restart("shop", settings -> declare(settings, "s").setQueue("other"));

    assertThat(listed()).isEmpty();
    assertThat(listed(node, "other")).hasSize(1);
  }

  @Test
  void itLastsUntilNoApplicationDeclaresIt() {
    open(TestStore.EMBEDDED);
    restart("shop", settings -> declare(settings, "s"));
    restart("billing", settings -> settings.queue("q"));
    assertThat(listed()).hasSize(1);

    restart("billing", settings -> declare(settings, "s"));
    restart("shop", settings -> {});
    assertThat(listed()).hasSize(1);

    restart("billing", settings -> {});
    assertThat(listed()).isEmpty();
  }

  private static Arguments wrong(String key, Consumer<ReliableMessagingSettings> change) {
    return arguments(key, change);
  }

  static Stream<Arguments> wrongEntries() {
    return Stream.of(
        wrong("nightly.queue", all -> all.schedule("nightly").setQueue(null)),
        wrong("nightly.queue", all -> all.schedule("nightly").setQueue("")),
        wrong("nightly.queue", all -> all.schedule("nightly").setQueue("DLQ")),
        wrong("nightly.queue", all -> all.queue("q").setPersistent(false)),
        wrong("nightly.queue", all -> all.setAutoCreateQueues(false)),
        wrong("nightly.cron", all -> all.schedule("nightly").setCron(null)),
        wrong("nightly.cron", all -> all.schedule("nightly").setCron("")),
        wrong("nightly.cron", all -> all.schedule("nightly").setCron("0 3 * * *")),
        wrong("nightly.cron", all -> all.schedule("nightly").setCron("0 0 3 30 2 *")),
        wrong("nightly.cron", all -> all.schedule("nightly").setCron("0 0 3 40W * *")),
        wrong("nightly.cron", all -> all.schedule("nightly").setCron("0 0 3 L-400 2 MON#9")),
        wrong("nightly.zone", all -> all.schedule("nightly").setZone("Europe/Olso")),
        wrong(
            "nightly.body",
            all -> {
              all.getProducer().setMaxMessageSize(DataSize.ofKilobytes(1));
              all.schedule("nightly").setBody("x".repeat(1025));
            }),
        wrong("n".repeat(201), all -> declare(all, "n".repeat(201))));
  }

  @ParameterizedTest
  @MethodSource("wrongEntries")
  void aWrongEntryStopsStartUpWithItsName(String key, Consumer<ReliableMessagingSettings> change) {
    open(TestStore.EMBEDDED);
    Consumer<ReliableMessagingSettings> right = settings -> declare(settings, "nightly");

    assertThatThrownBy(() -> nodes.start(right.andThen(change)))
        .isInstanceOf(ConfigurationException.class)
        .hasMessageContaining("rm.schedules." + key);
  }
}
