package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.starter;
import static io.reliablemessaging.boot.Contexts.template;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ScheduleSettings;
import io.reliablemessaging.boot.internal.ReliableMessagingHints;
import io.reliablemessaging.internal.policy.QueuePolicy;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.ReflectionHintsPredicates;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

class LifecycleTest {

  @TempDir Path directory;

  @Test
  void beansCanSendUntilTheEndOfShutdown() {
    starter(directory).withBean(LastWords.class).run(context -> assertThat(context).hasNotFailed());
    starter(directory)
        .run(
            context -> {
              assertThat(template(context).receiveAndConvert("farewell")).isEqualTo("stopped");
              assertThat(template(context).receiveAndConvert("farewell")).isEqualTo("destroyed");
            });
  }

  @Test
  void pausedContextResumesListening() {
    starter(directory)
        .withBean(Inbox.class)
        .run(
            context -> {
              List<String> received = context.getBean(Inbox.class).received;
              context.pause();
              template(context).convertAndSend("inbox", "left in the queue");
              assertThat(template(context).receiveAndConvert("inbox"))
                  .isEqualTo("left in the queue");
              template(context).convertAndSend("inbox", "after the pause");
              context.restart();
              await().untilAsserted(() -> assertThat(received).containsExactly("after the pause"));
            });
  }

  /** DevTools restarts by closing the context and making another in the same JVM. */
  @Test
  void closedContextLeavesNoThreadAndNoLock() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    for (int restart = 0; restart < 2; restart++) {
      starter(directory)
          .withBean(Inbox.class)
          .run(
              context -> {
                template(context).convertAndSend("inbox", "hello");
                await()
                    .untilAsserted(
                        () ->
                            assertThat(context.getBean(Inbox.class).received)
                                .containsExactly("hello"));
              });
    }
    await()
        .untilAsserted(
            () ->
                assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(
                        thread ->
                            !before.contains(thread) && !thread.getName().startsWith("awaitility"))
                    .isEmpty());
  }

  @Test
  void lazyApplicationStillOpensTheStoreAtStartUp() {
    starter(directory)
        .withInitializer(Contexts::makeLazy)
        .run(context -> assertThat(directory).isNotEmptyDirectory());
  }

  @Test
  void nativeImagesKeepTheSchemaAndTheSettings() {
    RuntimeHints hints = new RuntimeHints();
    new ReliableMessagingHints().registerHints(hints, getClass().getClassLoader());
    assertThat(
            RuntimeHintsPredicates.resource()
                .forResource(MigrationToolsTest.SHIPPED + "postgresql/V2.sql"))
        .accepts(hints);
    assertThat(
            RuntimeHintsPredicates.reflection()
                .onMethodInvocation(QueueSettings.Retry.class, "setDelay"))
        .accepts(hints);
    ReflectionHintsPredicates reflection = RuntimeHintsPredicates.reflection();
    assertThat(reflection.onMethodInvocation(QueueSettings.PerTenant.class, "setRateLimit"))
        .accepts(hints);
    assertThat(reflection.onMethodInvocation(ScheduleSettings.class, "setCron")).accepts(hints);
    assertThat(reflection.onMethodInvocation(QueuePolicy.PerTenant.class, "rateLimit"))
        .accepts(hints);
  }

  static class Inbox {

    final List<String> received = new CopyOnWriteArrayList<>();

    @JmsListener(destination = "inbox")
    void on(String text) {
      received.add(text);
    }
  }

  /** Stops in the last phase, after the listeners and any web server. */
  static class LastWords implements SmartLifecycle, DisposableBean {

    private final JmsTemplate jms;

    LastWords(JmsTemplate jms) {
      this.jms = jms;
    }

    @Override
    public void start() {}

    @Override
    public boolean isRunning() {
      return true;
    }

    @Override
    public int getPhase() {
      return Integer.MIN_VALUE;
    }

    @Override
    public void stop() {
      jms.convertAndSend("farewell", "stopped");
    }

    @Override
    public void destroy() {
      jms.convertAndSend("farewell", "destroyed");
    }
  }
}
