package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.starter;
import static io.reliablemessaging.boot.Contexts.template;
import static io.reliablemessaging.boot.DamagedStoreTest.health;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.testing.MountsADisk;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import jakarta.jms.ResourceAllocationRuntimeException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jms.JmsException;

/** The embedded store on a file system that is really full. */
@MountsADisk
class FullDiskTest {

  @TempDir Path disk;
  private boolean mounted;

  private ApplicationContextRunner onDiskOf(int megabytes) throws InterruptedException {
    mounted = run("mount", "-t", "tmpfs", "-o", "size=" + megabytes + "m", "tmpfs", "" + disk);
    assertThat(mounted).as("the tmpfs is mounted").isTrue();
    return starter(disk.resolve("store"))
        .withPropertyValues("rm.queues.failing.max-deliveries=1", "rm.sweeper.interval=1h");
  }

  @AfterEach
  void unmount() throws InterruptedException {
    if (mounted) {
      run("umount", "--lazy", disk.toString());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 128})
  void aDiskThatOthersKeepFullCanBeDrainedAcrossARestart(int megabytes) throws Exception {
    ApplicationContextRunner application = onDiskOf(megabytes);
    String text = "x".repeat(2000);
    application.run(
        context -> {
          for (int i = 0; i < 100; i++) {
            template(context).convertAndSend("orders", i + text);
            template(context).convertAndSend("unwanted", text);
          }
          template(context).convertAndSend("failing", text);
          fillDisk();
          assertRefusesSends(context);
          for (int i = 0; i < 50; i++) {
            assertThat(template(context).receiveAndConvert("orders")).isEqualTo(i + text);
            fillDisk();
          }
        });
    fillDisk();
    application.run(
        context -> {
          fillDisk();
          assertRefusesSends(context);
          for (int i = 50; i < 100; i++) {
            assertThat(template(context).receiveAndConvert("orders")).isEqualTo(i + text);
          }
          try (JMSContext jms =
              context
                  .getBean(ConnectionFactory.class)
                  .createContext(JMSContext.SESSION_TRANSACTED)) {
            assertThat(jms.createConsumer(jms.createQueue("failing")).receive(10_000)).isNotNull();
            jms.rollback();
          }
          QueueAdmin admin = context.getBean(QueueAdmin.class);
          await().until(() -> !admin.errors("failing").isEmpty());
          assertThat(admin.sweep("orders")).isEqualTo(100);
          assertThat(admin.purge("unwanted", MessageFilter.all())).isEqualTo(100);

          Files.delete(disk.resolve("filler"));
          Contexts.assertRoundTrip(context);
          assertThat(health(context)).isEqualTo(Status.UP);
        });
  }

  @ParameterizedTest
  @CsvSource({"8, 2000", "8, 7000", "8, 50000", "64, 3000000"})
  void aStoreThatFillsItsDiskTakesSendsAgainOnceItIsPurged(int megabytes, int size)
      throws Exception {
    onDiskOf(megabytes)
        .run(
            context -> {
              for (int round = 0; round < 2; round++) {
                int sent = sendUntilRefused(context, new byte[size]);
                assertThat((long) sent * size).isGreaterThan(megabytes * 1024L * 1024 / 4);
                assertThat(health(context)).isEqualTo(Status.DOWN);
                fillDisk();
                assertThat(template(context).receive("orders")).isNotNull();
                QueueAdmin admin = context.getBean(QueueAdmin.class);
                assertThat(admin.purge("orders", MessageFilter.all())).isEqualTo(sent - 1);
                Files.delete(disk.resolve("filler"));
                assertThat(health(context)).isEqualTo(Status.UP);
              }
            });
  }

  @Test
  void aListenerDrainsBundlesThatFilledTheDiskThoughSomeFail() throws Exception {
    onDiskOf(16)
        .run(
            context -> {
              ConnectionFactory factory = context.getBean(ConnectionFactory.class);
              var sent = new AtomicInteger();
              try (JMSContext jms = factory.createContext(JMSContext.SESSION_TRANSACTED)) {
                assertThatThrownBy(
                        () -> {
                          while (true) {
                            for (int i = 0; i < 50; i++) {
                              jms.createProducer().send(jms.createQueue("failing"), new byte[1500]);
                            }
                            jms.commit();
                            sent.addAndGet(50);
                          }
                        })
                    .hasMessageContaining("full");
              }
              fillDisk();
              var seen = new AtomicInteger();
              try (JMSContext jms = factory.createContext()) {
                jms.createConsumer(jms.createQueue("failing"))
                    .setMessageListener(
                        message -> {
                          if (seen.incrementAndGet() % 200 == 0) {
                            throw new IllegalStateException("refused");
                          }
                        });
                QueueAdmin admin = context.getBean(QueueAdmin.class);
                await()
                    .atMost(Duration.ofMinutes(1))
                    .until(
                        () ->
                            admin.describe("failing").status().deadLetters() == sent.get() / 200
                                && seen.get() == sent.get());
              }
            });
  }

  @Test
  void aSendThatIsWrittenLaterIsRefusedAtOnce() throws Exception {
    onDiskOf(8)
        .run(
            context -> {
              fillDisk();
              assertRefusesSends(context);
              try (JMSContext jms =
                  context
                      .getBean(ConnectionFactory.class)
                      .createContext(JMSContext.SESSION_TRANSACTED)) {
                assertThatThrownBy(
                        () -> jms.createProducer().send(jms.createQueue("orders"), "held"))
                    .isInstanceOf(ResourceAllocationRuntimeException.class);
              }
            });
  }

  @Test
  void aMessageTooLargeForTheDiskStopsNoOthers() throws Exception {
    onDiskOf(8)
        .run(
            context -> {
              assertThat(sendUntilRefused(context, new byte[9_000_000])).isZero();
              Contexts.assertRoundTrip(context);
              assertThat(health(context)).isEqualTo(Status.UP);
            });
  }

  private static int sendUntilRefused(ApplicationContext context, byte[] body) {
    for (int sent = 0; ; sent++) {
      try {
        template(context).convertAndSend("orders", body);
      } catch (JmsException e) {
        assertThat(e).hasStackTraceContaining("disk").hasStackTraceContaining("full");
        return sent;
      }
    }
  }

  private static void assertRefusesSends(ApplicationContext context) {
    assertThatThrownBy(() -> template(context).convertAndSend("orders", "refused"))
        .isInstanceOf(JmsException.class)
        .hasStackTraceContaining("full");
    assertThat(health(context)).isEqualTo(Status.DOWN);
  }

  private void fillDisk() {
    assertThatThrownBy(
            () -> {
              try (OutputStream filler =
                  Files.newOutputStream(
                      disk.resolve("filler"),
                      StandardOpenOption.CREATE,
                      StandardOpenOption.APPEND)) {
                byte[] block = new byte[65_536];
                while (true) {
                  filler.write(block);
                }
              }
            })
        .isInstanceOf(IOException.class);
  }

  private static boolean run(String... command) throws InterruptedException {
    try {
      return new ProcessBuilder(command).inheritIO().start().waitFor() == 0;
    } catch (IOException e) {
      return false;
    }
  }
}
