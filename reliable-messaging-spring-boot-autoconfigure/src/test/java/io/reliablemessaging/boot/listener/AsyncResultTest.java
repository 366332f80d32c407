package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.FlowAdapters;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.SimpleJmsListenerContainerFactory;
import org.springframework.jms.listener.SimpleMessageListenerContainer;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The acknowledgement waits for work that ends after the listener method has returned. */
class AsyncResultTest {

  private static App app;

  private final String text = UUID.randomUUID().toString();

  record Answer(String to) {}

  private static String work(TextMessage message) throws Exception {
    app.scripts.run(message);
    return "re " + message.getText();
  }

  private static Mono<String> later(TextMessage message) {
    return Mono.delay(Duration.ofMillis(20)).then(Mono.fromCallable(() -> work(message)));
  }

  @EnableAsync(proxyTargetClass = true)
  static class Listeners {

    @JmsListener(destination = "stage")
    @SendTo("stage-out")
    CompletionStage<String> stage(TextMessage message) {
      return later(message).toFuture().minimalCompletionStage();
    }

    @JmsListener(destination = "future")
    @SendTo("future-out")
    Future<String> future(TextMessage message) {
      var task = new FutureTask<>(() -> work(message));
      new Thread(task).start();
      return task;
    }

    @JmsListener(destination = "mono")
    @SendTo("mono-out")
    Mono<String> mono(TextMessage message) {
      return later(message);
    }

    @JmsListener(destination = "flow")
    @SendTo("flow-out")
    Flow.Publisher<String> flow(TextMessage message) {
      return FlowAdapters.toFlowPublisher(later(message));
    }

    @JmsListener(destination = "flux")
    @SendTo("flux-out")
    Flux<String> flux(TextMessage message) {
      return Flux.just("early").concatWith(later(message));
    }

    @JmsListener(destination = "empty")
    Mono<Void> empty(TextMessage message) {
      return later(message).then();
    }

    @JmsListener(destination = "json")
    @SendTo("json-out")
    CompletableFuture<Answer> json(String text) {
      return CompletableFuture.supplyAsync(() -> new Answer(text));
    }

    @JmsListener(destination = "async")
    @SendTo("async-out")
    @Async
    CompletableFuture<String> async(TextMessage message) throws Exception {
      return CompletableFuture.completedFuture(work(message));
    }

    @JmsListener(destination = "async-void")
    @Async
    void asyncVoid(TextMessage message) throws Exception {
      work(message);
    }

    @JmsListener(destination = "executor", containerFactory = "executor")
    @SendTo("executor-out")
    String executor(TextMessage message) throws Exception {
      Thread.sleep(20);
      return work(message);
    }

    @JmsListener(destination = "tx-future")
    @SendTo("tx-future-out")
    @Transactional
    CompletableFuture<String> txFuture(TextMessage message) throws JMSException {
      app.write(message.getText());
      return later(message).toFuture();
    }

    @JmsListener(destination = "tx-mono")
    @SendTo("tx-mono-out")
    @Transactional
    Mono<String> txMono(TextMessage message) throws JMSException {
      app.write(message.getText());
      return later(message);
    }

    @JmsListener(destination = "tx-async")
    @SendTo("tx-async-out")
    @Async
    @Transactional
    CompletableFuture<String> txAsync(TextMessage message) throws Exception {
      app.write(message.getText());
      return CompletableFuture.completedFuture(work(message));
    }

    @Bean
    static SimpleJmsListenerContainerFactory executor(ConnectionFactory connections) {
      var factory =
          new SimpleJmsListenerContainerFactory() {
            @Override
            protected void initializeContainer(SimpleMessageListenerContainer container) {
              container.setTaskExecutor(new SimpleAsyncTaskExecutor("elsewhere-"));
            }
          };
      factory.setConnectionFactory(connections);
      return factory;
    }
  }

  @BeforeAll
  static void start() {
    app = new App(Stack.jdbc(TestStore.H2)).start(Listeners.class);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  private void sendToFailOnce(String queue) {
    app.send(queue, text, Scripts.failingOnce(new IOException("first")));
    app.awaitAcknowledged(queue);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(1, 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stage", "future", "mono", "flow", "async"})
  void aLateFailureKeepsTheMessageAndTheValueIsTheReply(String queue) {
    sendToFailOnce(queue);

    assertThat(app.drain(queue + "-out")).containsExactly("re " + text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tx-future", "tx-mono", "tx-async"})
  void aLateFailureRollsTheTransactionBack(String queue) {
    sendToFailOnce(queue);

    assertThat(app.written(text)).isOne();
    assertThat(app.drain(queue + "-out")).containsExactly("re " + text);
  }

  @ParameterizedTest
  @ValueSource(strings = {"empty", "async-void"})
  void workWithoutAValueIsAwaitedToo(String queue) {
    sendToFailOnce(queue);
  }

  @Test
  void eachValueOfAStreamIsAReplyOnceAllHaveCome() {
    sendToFailOnce("flux");

    assertThat(app.drain("flux-out")).containsExactly("early", "re " + text);
  }

  @Test
  void aLateRecordIsSentAsJson() {
    app.jms.convertAndSend("json", "me");

    assertThat(app.jms.receiveAndConvert("json-out")).isEqualTo("{\"to\":\"me\"}");
  }

  @Test
  void aSimpleContainersExecutorDoesNotLetOneMessageAcknowledgeAnother() {
    var overtaken = new CountDownLatch(1);
    app.scripts.on("fast", delivery -> overtaken.countDown());
    app.scripts.on(
        text,
        delivery -> {
          if (delivery == 1) {
            overtaken.await(300, TimeUnit.MILLISECONDS);
            Thread.sleep(100);
            throw new IOException("first");
          }
        });

    app.sendTogether("executor", text, "fast");

    App.until(() -> app.scripts.deliveriesOf(text).size() == 2);
    app.awaitAcknowledged("executor");
    assertThat(app.drain("executor-out")).containsExactlyInAnyOrder("re " + text, "re fast");
  }

  @Test
  void anAsyncListenerIsStillAsyncForOtherCallers() throws Exception {
    var thread = new CompletableFuture<Thread>();
    app.scripts.on(text, delivery -> thread.complete(Thread.currentThread()));
    TextMessage message = app.jms.execute(session -> session.createTextMessage(text));
    message.setIntProperty("JMSXDeliveryCount", 1);

    app.bean(Listeners.class).asyncVoid(message);

    assertThat(thread).succeedsWithin(App.PATIENCE).isNotSameAs(Thread.currentThread());
  }
}
