package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.message.JmsAction;
import io.reliablemessaging.internal.message.RmQueue;
import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListenersTest extends OnEachStore {

  private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
  private final CompletableFuture<Void> entered = new CompletableFuture<>();
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  @Test
  void theListenersOfASessionRunOneAtATime() throws Exception {
    Queue second = new RmQueue(name + ".second");
    Session session = session(node);
    session
        .createConsumer(queue)
        .setMessageListener(
            message -> {
              entered.complete(null);
              released.join();
              heard.add(text(message));
            });
    session.createConsumer(second).setMessageListener(message -> heard.add(text(message)));
    send(queue, "slow");
    entered.get();
    send(second, "quick");
    await().until(((RmSession) session).consumers.turn::hasQueuedThreads);
    released.complete(null);

    assertThat(List.of(heard.take(), heard.take())).containsExactly("slow", "quick");
  }

  @Test
  void aListenerThatThrowsGetsTheMessageAgain() throws Exception {
    session(node)
        .createConsumer(queue)
        .setMessageListener(
            message -> {
              if (!Unchecked.get(message::getJMSRedelivered)) {
                throw new IllegalArgumentException("expected by the test");
              }
              heard.add(text(message));
            });
    send(queue, "a");

    assertThat(heard.take()).isEqualTo("a");
  }

  @Test
  void aListenerCanCommitAndRollBack() throws Exception {
    Queue out = new RmQueue(name + ".out");
    JMSContext context = closeAfterTest(node.createContext(JMSContext.SESSION_TRANSACTED));
    context
        .createConsumer(queue)
        .setMessageListener(
            message -> {
              boolean again = Unchecked.get(message::getJMSRedelivered);
              context.createProducer().send(out, again ? "kept" : "dropped");
              if (again) {
                context.commit();
              } else {
                context.rollback();
              }
            });
    send(queue, "a");

    assertThat(text(next(session(otherNode).createConsumer(out)))).isEqualTo("kept");
    context.close();
    assertThat(drain(queue)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"stop", "close consumer", "close session", "close connection"})
  void aRunningListenerKeepsItsSessionAndHoldsUp(String call) throws Exception {
    Queue out = new RmQueue(name + ".out");
    Connection connection = connect(node);
    Session session = connection.createSession();
    MessageConsumer consumer = session.createConsumer(queue);
    consumer.setMessageListener(
        message -> {
          entered.complete(null);
          released.join();
          Unchecked.get(
              () -> {
                session.createProducer(out).send(message);
                return message;
              });
        });
    send(queue, "a", "b");
    entered.get();
    CompletableFuture<Boolean> returned =
        blockedRunning(
            Map.<String, JmsAction>of(
                    "stop",
                    connection::stop,
                    "close consumer",
                    consumer::close,
                    "close session",
                    session::close,
                    "close connection",
                    connection::close)
                .get(call));

    assertThat(returned).isNotDone();
    released.complete(null);
    returned.get();
    assertThat(drain(out)).containsExactly("a");
    assertThat(drain(queue)).containsExactly("b");
  }

  @Test
  void aListenerMayCloseItsConsumerButNotItsSessionOrConnection() throws Exception {
    Connection connection = connect(node);
    Session session = connection.createSession();
    MessageConsumer consumer = session.createConsumer(queue);
    CompletableFuture<List<String>> outcomes = new CompletableFuture<>();
    consumer.setMessageListener(
        message -> {
          outcomes.complete(
              outcomesOf(connection::stop, connection::close, session::close, consumer::close));
          released.join();
        });
    send(queue, "a", "b");

    assertThat(outcomes.get()).containsExactly("refused", "refused", "refused", "done");
    CompletableFuture<Boolean> closed = blockedRunning(connection::close);
    assertThat(closed).isNotDone();
    released.complete(null);
    closed.get();
    assertThat(drain(queue)).containsExactly("b");
  }

  @Test
  void removingTheListenerMakesTheConsumerSynchronousAgain() throws Exception {
    MessageConsumer consumer = session(node).createConsumer(queue);
    consumer.setMessageListener(message -> heard.add(text(message)));
    assertThatThrownBy(consumer::receiveNoWait).isInstanceOf(IllegalStateException.class);
    consumer.setMessageListener(null);
    send(queue, "a");

    assertThat(text(next(consumer))).isEqualTo("a");
    assertThat(heard).isEmpty();
  }

  @Test
  void completionsComeInOrderOnAnotherThreadBeforeCloseReturns() throws Exception {
    Thread sender = Thread.currentThread();
    try (JMSContext context = node.createContext()) {
      JMSProducer producer =
          context
              .createProducer()
              .setAsync(
                  completion(
                      message ->
                          heard.add(
                              Thread.currentThread() == sender ? "wrong thread" : text(message))));
      for (String text : numbers(300)) {
        producer.send(queue, text);
      }
    }

    assertThat(heard).containsExactly(numbers(300));
    MessageConsumer consumer =
        connect(otherNode).createSession(Session.DUPS_OK_ACKNOWLEDGE).createConsumer(queue);
    assertThat(texts(consumer, 300)).containsExactly(numbers(300));
  }

  @Test
  void aCommitWaitsForCompletionsWhichMayNotEndTheirOwnSession() throws Exception {
    Connection connection = connect(node);
    Session session = connection.createSession(Session.SESSION_TRANSACTED);
    MessageProducer producer = session.createProducer(queue);
    producer.send(
        session.createTextMessage("a"),
        completion(
            message -> {
              released.join();
              heard.addAll(
                  outcomesOf(
                      session::commit,
                      session::rollback,
                      producer::close,
                      session::close,
                      connection::close));
            }));
    CompletableFuture<Boolean> committed = blockedRunning(session::commit);

    assertThat(committed).isNotDone();
    released.complete(null);
    committed.get();
    assertThat(heard).hasSize(5).containsOnly("refused");
    assertThat(drain(queue)).containsExactly("a");
  }

  private static List<String> outcomesOf(JmsAction... calls) {
    return Stream.of(calls)
        .map(call -> catchThrowable(call::run))
        .map(
            e -> e == null ? "done" : e instanceof IllegalStateException ? "refused" : e.toString())
        .toList();
  }

  private CompletionListener completion(MessageListener onCompletion) {
    return new CompletionListener() {
      @Override
      public void onCompletion(Message message) {
        onCompletion.onMessage(message);
      }

      @Override
      public void onException(Message message, Exception exception) {
        heard.add(exception.toString());
      }
    };
  }
}
