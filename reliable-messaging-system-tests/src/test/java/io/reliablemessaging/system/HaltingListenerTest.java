package io.reliablemessaging.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.JmsListenerEndpointRegistry;
import org.springframework.jms.core.JmsTemplate;

class HaltingListenerTest {

  private static final int MESSAGES = 100;
  private static final int FATAL = 40;
  private static final int HALTED = 77;

  @Test
  void onlyTheMessageThatHaltsTheJvmIsDeadLettered() {
    run(TestStore.EMBEDDED);
  }

  @Test
  @Tag("soak")
  void onlyTheMessageThatHaltsTheJvmIsDeadLetteredOnPostgresql() {
    run(TestStore.POSTGRESQL);
  }

  private static void run(TestStore store) {
    List<String> lines = new ArrayList<>();
    try (TestDatabase database = TestDatabase.create(store)) {
      for (int start = 1; !runsToEmptyQueues(database, start == 1, lines); start++) {
        assertThat(start).as("starts that the message has ended").isLessThan(8);
      }
    }

    assertThat(lines)
        .filteredOn(line -> line.startsWith("dead "))
        .containsOnly("dead " + FATAL + " crashed-consumer");
    assertThat(lines)
        .containsAll(
            IntStream.range(0, MESSAGES)
                .filter(n -> n != FATAL)
                .mapToObj(n -> "done " + n)
                .toList());
  }

  private static boolean runsToEmptyQueues(
      TestDatabase database, boolean send, List<String> lines) {
    try (ChildJvm jvm =
        Applications.start(
            Application.class,
            database,
            "send=" + send,
            "spring.jms.listener.auto-startup=false",
            "rm.queues.work.prefetch=20",
            "rm.queues.work.max-deliveries=2")) {
      int status = jvm.awaitExit();
      assertThat(status).as("%s", String.join("\n", jvm.lines())).isIn(0, HALTED);
      lines.addAll(jvm.lines());
      return status == 0;
    }
  }

  @SpringBootConfiguration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Application {

    public static void main(String[] arguments) {
      try (ConfigurableApplicationContext context =
          SpringApplication.run(Application.class, arguments)) {
        if (context.getEnvironment().getRequiredProperty("send", Boolean.class)) {
          JmsTemplate jms = context.getBean(JmsTemplate.class);
          IntStream.range(0, MESSAGES).forEach(n -> jms.convertAndSend("work", String.valueOf(n)));
        }
        context
            .getBean(JmsListenerEndpointRegistry.class)
            .getListenerContainers()
            .forEach(container -> container.start());
        NodeApplication.awaitEmptyQueues(context);
      }
    }

    @JmsListener(destination = "work")
    void work(int number) {
      if (number == FATAL) {
        Runtime.getRuntime().halt(HALTED);
      }
      System.out.println("done " + number);
    }

    @JmsListener(destination = "DLQ")
    void dead(Message message) throws JMSException {
      String reason = message.getStringProperty("JMS_RM_DeadReason");
      System.out.println("dead " + message.getBody(String.class) + " " + reason);
    }
  }
}
