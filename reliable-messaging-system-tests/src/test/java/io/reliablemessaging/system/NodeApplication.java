package io.reliablemessaging.system;

import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.system.Event.Kind;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Scanner;
import java.util.concurrent.atomic.AtomicLong;
import org.awaitility.Awaitility;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.ClassUtils;

/** One node of the fault run: an application on the starter, steered through standard input. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableConfigurationProperties(NodeApplication.Settings.class)
@Import({Senders.class, ClientSenders.class, ClientCalls.class, Listeners.class, Attempts.class})
class NodeApplication {

  enum Command {
    START,
    HOLD,
    RELEASE,
    STOP_SENDING,
    AWAIT_EMPTY_QUEUES
  }

  /** {@code rate} is in messages a second. */
  @ConfigurationProperties("node")
  record Settings(int number, long seed, int rate, String ledger, boolean jpa) {

    /** Keeps the numbers of this node's messages and attempts apart from other nodes'. */
    long firstId() {
      return number * 1_000_000_000L;
    }
  }

  private static final Scanner COMMANDS = new Scanner(System.in, StandardCharsets.UTF_8);

  public static void main(String[] arguments) throws InterruptedException {
    ApplicationContext context = SpringApplication.run(NodeApplication.class, arguments);
    Ledger ledger = context.getBean(Ledger.class);
    int node = context.getBean(Settings.class).number();
    checkClassPath(context.getBean(Settings.class));
    context.getBean(Senders.class).start();
    ledger.append(Event.of(Kind.WORKING, node));
    while (COMMANDS.hasNextLine()) {
      switch (Command.valueOf(COMMANDS.nextLine())) {
        case HOLD -> context.getBean(Attempts.class).holdNext();
        case RELEASE -> context.getBean(Attempts.class).release();
        case STOP_SENDING -> {
          context.getBean(Senders.class).stop();
          ledger.append(Event.of(Kind.STOPPED_SENDING, node));
        }
        case AWAIT_EMPTY_QUEUES -> {
          context.getBean(ClientSenders.class).endSchedule();
          awaitEmptyQueues(context);
          ledger.append(Event.of(Kind.QUEUES_EMPTY, node));
        }
        case START -> throw new IllegalStateException("Already started");
      }
    }
  }

  /** Waits after the slow part of start-up, so that this node can replace a killed one at once. */
  @Bean
  static BeanFactoryPostProcessor awaitStart() {
    return beanFactory -> COMMANDS.nextLine();
  }

  @Bean
  Ledger ledger(Settings settings) throws IOException {
    return new Ledger(Path.of(settings.ledger()));
  }

  /** Numbers the messages and batches of all senders. */
  @Bean
  AtomicLong nextId(Settings settings) {
    return new AtomicLong(settings.firstId());
  }

  @Bean
  @ConditionalOnProperty("spring.datasource.url")
  Rows rows(Settings settings, JdbcTemplate jdbc, BeanFactory beans) {
    return settings.jpa() ? new JpaRows(beans) : new Rows.ByJdbc(jdbc);
  }

  /** A node that works shows that the starter needs none of these libraries. */
  private static void checkClassPath(Settings settings) {
    expect("jakarta.servlet.Servlet", false);
    expect("org.springframework.http.HttpStatus", false);
    expect("jakarta.persistence.EntityManager", settings.jpa());
    expect("org.springframework.orm.jpa.JpaTransactionManager", settings.jpa());
    expect("org.hibernate.Session", settings.jpa());
  }

  private static void expect(String type, boolean present) {
    if (ClassUtils.isPresent(type, null) != present) {
      System.out.println(type + (present ? " is missing from" : " is on") + " the class path");
      System.exit(1);
    }
  }

  static void awaitEmptyQueues(ApplicationContext context) {
    QueueAdmin admin = context.getBean(QueueAdmin.class);
    Instant asked = Instant.now();
    Awaitility.await()
        .forever()
        .ignoreExceptions()
        .until(() -> admin.overview().queues().stream().allMatch(queue -> isEmpty(queue, asked)));
  }

  private static boolean isEmpty(QueueStatus queue, Instant since) {
    return queue.countedAt() != null
        && queue.countedAt().isAfter(since)
        && queue.total() == queue.deletePending();
  }
}
