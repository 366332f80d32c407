package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ErrorCodes;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.WhenFull;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.JmsException;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** A send that throws was not stored or says that it may be, and a receive that throws keeps. */
@Timeout(60)
class SendOutcomeTest {

  private static final String INSERT = "rm_message (state, queue_id";

  /** Thrown once, at this method of a statement with this text. */
  private record Fault(String sql, String method, Error error) {}

  private final TestDatabase database = TestDatabase.create(TestStore.POSTGRESQL);
  private final AtomicReference<Fault> fault = new AtomicReference<>();
  private final DataSource dataSource =
      faulty(
          DataSource.class,
          new DriverManagerDataSource(database.url(), database.username(), database.password()),
          "");
  private final TransactionTemplate transaction =
      new TransactionTemplate(new JdbcTransactionManager(dataSource));
  private final ReliableMessagingSettings settings = new ReliableMessagingSettings();
  private final List<ReliableMessagingConnectionFactory> nodes = new ArrayList<>();

  private <T> T faulty(Class<T> type, Object target, String sql) {
    return type.cast(
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              Object result;
              try {
                result = method.invoke(target, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
              String text = method.getName().equals("prepareStatement") ? "" + arguments[0] : sql;
              Fault next = fault.get();
              if (next != null
                  && text.contains(next.sql)
                  && method.getName().startsWith(next.method)
                  && fault.compareAndSet(next, null)) {
                throw next.error;
              }
              return switch (method.getName()) {
                case "getConnection" -> faulty(Connection.class, result, "");
                case "prepareStatement" -> faulty(PreparedStatement.class, result, text);
                default -> result;
              };
            }));
  }

  private ReliableMessagingConnectionFactory start() {
    nodes.add(new ReliableMessagingConnectionFactory(settings, dataSource));
    return nodes.get(nodes.size() - 1);
  }

  @AfterEach
  void stop() {
    nodes.forEach(ReliableMessagingConnectionFactory::close);
    database.close();
  }

  private List<String> stored() {
    List<String> texts = new ArrayList<>();
    try (JMSContext context = start().createContext(JMSContext.DUPS_OK_ACKNOWLEDGE)) {
      JMSConsumer consumer = context.createConsumer(context.createQueue("q"));
      for (String text; (text = consumer.receiveBodyNoWait(String.class)) != null; ) {
        texts.add(text);
      }
    }
    return texts;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void sendsThatRaceWithACloseAreToldTheTruth(boolean transacted) {
    ReliableMessagingConnectionFactory node = start();
    var template = new JmsTemplate(node);
    template.setSessionTransacted(transacted);
    JmsClient client = JmsClient.create(template);
    Set<String> returned = ConcurrentHashMap.newKeySet();
    Set<String> unknown = ConcurrentHashMap.newKeySet();
    List<CompletableFuture<Void>> senders = new ArrayList<>();
    for (String sender : List.of("a", "b", "c", "d")) {
      Runnable sending =
          () -> {
            for (int i = 0; ; i++) {
              try {
                client.destination("q").send(sender + i);
                returned.add(sender + i);
              } catch (RuntimeException e) {
                if (e.getCause() instanceof JmsException cause
                    && ErrorCodes.OUTCOME_UNKNOWN.equals(cause.getErrorCode())) {
                  unknown.add(sender + i);
                }
                return;
              }
            }
          };
      senders.add(CompletableFuture.runAsync(sending, task -> new Thread(task).start()));
    }
    await().pollInterval(Duration.ofMillis(5)).until(() -> returned.size() > 20);
    node.close();
    senders.forEach(CompletableFuture::join);

    assertThat(stored())
        .filteredOn(text -> !unknown.contains(text))
        .containsExactlyInAnyOrderElementsOf(returned);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCloseRightAfterASendFailsItOnlyIfItIsNotStored(boolean transacted) {
    ReliableMessagingConnectionFactory node = start();
    var template =
        new JmsTemplate(node) {
          @Override
          protected void doSend(MessageProducer producer, Message message) throws JMSException {
            super.doSend(producer, message);
            node.close();
          }
        };
    template.setSessionTransacted(transacted);

    Throwable thrown = catchThrowable(() -> template.convertAndSend("q", "a"));

    assertThat(thrown != null).isEqualTo(transacted);
    assertThat(stored()).hasSize(transacted ? 0 : 1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCloseRightAfterAReceiveFailsItOnlyIfTheMessageStays(boolean transacted) {
    ReliableMessagingConnectionFactory node = start();
    var template =
        new JmsTemplate(node) {
          @Override
          protected Message receiveFromConsumer(MessageConsumer consumer, long timeout)
              throws JMSException {
            Message message = super.receiveFromConsumer(consumer, timeout);
            node.close();
            return message;
          }
        };
    template.setSessionTransacted(transacted);
    template.convertAndSend("q", "a");

    Throwable thrown = catchThrowable(() -> template.receive("q"));

    assertThat(thrown != null).isEqualTo(transacted);
    assertThat(stored()).hasSize(transacted ? 1 : 0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCloseDoesNotFailATransactionThatCommitsItsSend(boolean transacted) {
    ReliableMessagingConnectionFactory node = start();
    var template = new JmsTemplate(node);
    template.setSessionTransacted(transacted);

    transaction.executeWithoutResult(
        status -> {
          template.convertAndSend("q", "a");
          node.close();
        });

    assertThat(stored()).containsExactly("a");
  }

  @ParameterizedTest
  @ValueSource(strings = {"prepareStatement", "set"})
  void runningOutOfMemoryBeforeTheWriteIsNoUnknownOutcome(String method) {
    var template = new JmsTemplate(start());
    fault.set(new Fault(INSERT, method, new OutOfMemoryError()));

    JmsException thrown =
        catchThrowableOfType(JmsException.class, () -> template.convertAndSend("q", "a"));

    assertThat(thrown).hasMessageNotContaining("unknown");
    assertThat(thrown.getErrorCode()).isEqualTo(ErrorCodes.STORE_FAILED);
    assertThat(stored()).isEmpty();
  }

  @Test
  void anErrorAfterTheWriteIsUnknownOrStoresNothing() {
    var template = new JmsTemplate(start());
    fault.set(new Fault(INSERT, "execute", new OutOfMemoryError()));

    JmsException thrown =
        catchThrowableOfType(JmsException.class, () -> template.convertAndSend("q", "a"));

    // Where the pool's sessions are shared, the write is in a transaction that rolls back.
    if (!ErrorCodes.OUTCOME_UNKNOWN.equals(thrown.getErrorCode())) {
      assertThat(thrown.getErrorCode()).isEqualTo(ErrorCodes.STORE_FAILED);
      assertThat(stored()).isEmpty();
    }
  }

  @Test
  void anErrorInAJoinedSendStopsTheCommitAndFreesItsRoom() {
    settings.queue("q").setMaxMessages(1L);
    settings.queue("q").setWhenFull(WhenFull.FAIL);
    var template = new JmsTemplate(start());
    fault.set(new Fault(INSERT, "execute", new StackOverflowError()));

    Throwable commit =
        catchThrowable(
            () ->
                transaction.executeWithoutResult(
                    status -> assertThatThrownBy(() -> template.convertAndSend("q", "failed"))));
    template.convertAndSend("q", "next");

    assertThat(commit).isNotNull();
    assertThat(stored()).containsExactly("next");
  }

  @Test
  void anErrorWhileAMessageGoesBackDoesNotStrandIt() {
    try (JMSContext context = start().createContext(JMSContext.SESSION_TRANSACTED)) {
      context.createProducer().send(context.createQueue("q"), "a");
      context.commit();
      JMSConsumer consumer = context.createConsumer(context.createQueue("q"));
      consumer.receive();
      fault.set(new Fault("attempts = ?", "prepareStatement", new StackOverflowError()));

      context.rollback();

      assertThat(fault.get()).isNull();
      assertThat(consumer.receiveBody(String.class, 30_000)).isEqualTo("a");
    }
  }
}
