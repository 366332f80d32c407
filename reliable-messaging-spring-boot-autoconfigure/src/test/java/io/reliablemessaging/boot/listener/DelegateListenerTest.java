package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.TestStore;
import jakarta.jms.ConnectionFactory;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.annotation.JmsListenerConfigurer;
import org.springframework.jms.config.SimpleJmsListenerEndpoint;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.adapter.MessageListenerAdapter;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.transaction.annotation.Transactional;

/** Listeners that hand their work on: to an adapter's delegate, or to a Callable. */
class DelegateListenerTest {

  @AutoClose
  private static final App APP =
      new App(Stack.jdbc(TestStore.H2))
          .start(Single.class, Overloaded.class, Deferring.class, Containers.class);

  private static final Set<String> SEEN = ConcurrentHashMap.newKeySet();

  record Paid(String id) {}

  record Shipped(String id) {}

  private static void writeAndFailOnce(String name) throws IOException {
    APP.write(name);
    if (SEEN.add(name)) {
      throw new IOException("the first time");
    }
  }

  static class Single {

    @Transactional
    public void handleMessage(Paid paid) throws IOException {
      writeAndFailOnce(paid.id());
    }
  }

  static class Overloaded {

    @Transactional
    public void handleMessage(Paid paid) throws IOException {
      writeAndFailOnce(paid.id());
    }

    @Transactional
    public void handleMessage(String text) throws IOException {
      writeAndFailOnce(text);
    }

    public Paid handleMessage(Shipped shipped) {
      return new Paid(shipped.id());
    }
  }

  static class Deferring {

    @JmsListener(destination = "callable")
    @SendTo("called")
    @Transactional
    Callable<String> on(String text) {
      return () -> {
        writeAndFailOnce(text);
        return "done";
      };
    }
  }

  static class Containers {

    @Bean
    DefaultMessageListenerContainer container(ConnectionFactory connections, Single delegate) {
      var container = new DefaultMessageListenerContainer();
      container.setConnectionFactory(connections);
      container.setDestinationName("bean");
      container.setMessageListener(new MessageListenerAdapter(delegate));
      return container;
    }

    @Bean
    JmsListenerConfigurer endpoints(Single single, Overloaded overloaded) {
      return registrar -> {
        registrar.registerEndpoint(endpoint("endpoint", single));
        registrar.registerEndpoint(endpoint("overloaded", overloaded));
      };
    }

    private static SimpleJmsListenerEndpoint endpoint(String queue, Object delegate) {
      var adapter = new MessageListenerAdapter(delegate);
      adapter.setDefaultResponseQueueName("replies");
      var endpoint = new SimpleJmsListenerEndpoint();
      endpoint.setId(queue);
      endpoint.setDestination(queue);
      endpoint.setMessageListener(adapter);
      return endpoint;
    }
  }

  @ParameterizedTest
  @CsvSource({"bean,exactly-once", "endpoint,exactly-once", "overloaded,at-least-once"})
  void aDelegateTakesARecordAndRollsBackOnACheckedException(String queue, String guarantee) {
    assertThat(APP.listenerOn(queue).guarantee()).isEqualTo(guarantee);

    APP.jms.convertAndSend(queue, new Paid(queue));

    APP.awaitAcknowledged(queue);
    assertThat(APP.written(queue)).isOne();
  }

  @Test
  void thePayloadChoosesAmongOverloads() {
    APP.sendTogether("overloaded", "text", new Shipped("a"));

    APP.awaitAcknowledged("overloaded");
    assertThat(APP.written("text")).isOne();
    assertThat(APP.drain("replies")).containsExactly("{\"id\":\"a\"}");
  }

  @Test
  void aCallableRunsInTheTransactionAndGivesTheReply() {
    APP.jms.convertAndSend("callable", "late");

    assertThat(APP.jms.receiveAndConvert("called")).isEqualTo("done");
    assertThat(APP.written("late")).isOne();
    assertThat(APP.listenerOn("callable").guarantee()).isEqualTo("exactly-once");
  }
}
