package io.reliablemessaging.internal.engine;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.CompletionListener;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.unit.DataSize;

class AsyncSendsTest {

  private final TestNodes nodes = new TestNodes(TestStore.POSTGRESQL);
  private final DataSource dataSource = nodes.database.dataSource();
  private final ReliableMessagingConnectionFactory factory = factory();
  private final JmsTemplate jms = new JmsTemplate(factory);

  private ReliableMessagingConnectionFactory factory() {
    var settings = new ReliableMessagingSettings();
    settings.getProducer().setAsync(true);
    settings.getProducer().setWindowSize(DataSize.ofKilobytes(100));
    return new ReliableMessagingConnectionFactory(settings, dataSource);
  }

  @AfterEach
  void close() {
    factory.close();
    nodes.close();
  }

  @Test
  void keepTheirOrderAheadOfAJoinedSendAndAreFlushedAtShutdown() throws Exception {
    List<String> texts = StoreContract.numbers(1000);
    texts.subList(0, 500).forEach(text -> jms.convertAndSend("q", text));
    new TransactionTemplate(new JdbcTransactionManager(dataSource))
        .executeWithoutResult(status -> jms.convertAndSend("q", "500"));
    texts.subList(501, 1000).forEach(text -> jms.convertAndSend("q", text));
    factory.close();

    assertThat(new Client(nodes.start(), "q").drain(1000)).isEqualTo(texts);
  }

  @Test
  void aSenderWaitsOnceTheWindowIsFull() throws Exception {
    jms.convertAndSend("q", "first");
    await().until(() -> count(Engines.of(factory), "q", State.READY) == 1);
    var returned = new AtomicInteger();
    Thread sender =
        new Thread(
            () -> {
              for (int i = 0; i < 20; i++) {
                jms.convertAndSend("q", "x".repeat(20_000));
                returned.incrementAndGet();
              }
            });
    try (Connection blocker = dataSource.getConnection()) {
      blocker.setAutoCommit(false);
      blocker.createStatement().execute("LOCK TABLE rm_message IN SHARE MODE");
      sender.start();
      await().until(() -> returned.get() > 0 && sender.getState() == Thread.State.TIMED_WAITING);
      assertThat(returned).hasValue(5);
    }
    await().until(() -> count(Engines.of(factory), "q", State.READY) == 21);
  }

  @Test
  void aFailureIsReportedAndSparesTheOthers() throws Exception {
    List<JMSException> failures = new CopyOnWriteArrayList<>();
    factory.setExceptionListener(failures::add);
    new JdbcTemplate(dataSource).execute("ALTER TABLE rm_message ADD CHECK (size < 1000)");
    List.of("a", "x".repeat(2000), "b").forEach(text -> jms.convertAndSend("q", text));

    assertThat(new Client(Engines.of(factory), "q").drain(2)).containsExactly("a", "b");
    await().until(() -> failures.size() == 1);
    assertThat(failures.get(0)).hasMessageContaining("check constraint");
    assertThat(Engines.of(factory).queue("q").counters().failedAsyncSends().sum()).isEqualTo(1);
  }

  @Test
  void aCompletionListenerHearsOfEachOutcomeInOrder() throws Exception {
    new JdbcTemplate(dataSource).execute("ALTER TABLE rm_message ADD CHECK (size < 1000)");
    List<String> heard = new CopyOnWriteArrayList<>();
    var listener =
        new CompletionListener() {
          @Override
          public void onCompletion(Message message) {
            heard.add("stored");
          }

          @Override
          public void onException(Message message, Exception exception) {
            heard.add(exception.getMessage());
          }
        };
    try (JMSContext context = factory.createContext()) {
      for (String text : List.of("a", "x".repeat(2000), "b")) {
        context.createProducer().setAsync(listener).send(context.createQueue("q"), text);
      }
    }

    assertThat(heard).hasSize(3).startsWith("stored").endsWith("stored");
    assertThat(heard.get(1)).contains("check constraint");
    assertThat(new Client(Engines.of(factory), "q").drain(2)).containsExactly("a", "b");
  }
}
