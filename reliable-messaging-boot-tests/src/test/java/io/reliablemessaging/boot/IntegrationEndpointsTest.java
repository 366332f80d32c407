package io.reliablemessaging.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.listener.DeadLetterException;
import jakarta.jms.ConnectionFactory;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.annotation.Bean;
import org.springframework.integration.channel.DirectChannel;
import org.springframework.integration.config.EnableIntegration;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.integration.jms.dsl.Jms;
import org.springframework.integration.jms.inbound.ChannelPublishingJmsMessageListener;
import org.springframework.integration.jms.inbound.JmsMessageDrivenEndpoint;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.messaging.Message;

/** Spring Integration's containers get what a factory's containers get. */
class IntegrationEndpointsTest {

  @TempDir Path directory;

  @EnableIntegration
  static class Flows {

    final List<Object> seen = new CopyOnWriteArrayList<>();

    private void failThenReject(Message<?> message) {
      seen.add(message.getPayload());
      if (Collections.frequency(seen, message.getPayload()) == 1) {
        throw new IllegalStateException("first");
      }
      throw new DeadLetterException("no");
    }

    @Bean
    IntegrationFlow flow(ConnectionFactory connections) {
      return IntegrationFlow.from(Jms.messageDrivenChannelAdapter(connections).destination("dsl"))
          .handle(this::failThenReject)
          .get();
    }

    @Bean
    IntegrationFlow channel(ConnectionFactory connections) {
      return IntegrationFlow.from(Jms.channel("stored", connections).destination("channel"))
          .handle(this::failThenReject)
          .get();
    }

    @Bean
    JmsMessageDrivenEndpoint endpoint(ConnectionFactory connections) {
      var container = new DefaultMessageListenerContainer();
      container.setConnectionFactory(connections);
      container.setDestinationName("endpoint");
      var channel = new DirectChannel();
      channel.subscribe(this::failThenReject);
      var listener = new ChannelPublishingJmsMessageListener();
      listener.setRequestChannel(channel);
      return new JmsMessageDrivenEndpoint(container, listener);
    }
  }

  @Test
  void aFailureIsRetriedAndARejectionIsDeadLettered() {
    Contexts.starter(directory)
        .withUserConfiguration(Flows.class)
        .run(
            context -> {
              JmsTemplate jms = Contexts.template(context);
              for (String queue : List.of("dsl", "endpoint", "channel")) {
                jms.convertAndSend(queue, queue);
                assertThat(jms.receiveAndConvert("DLQ")).isEqualTo(queue);
              }
              assertThat(context.getBean(Flows.class).seen)
                  .containsExactly("dsl", "dsl", "endpoint", "endpoint", "channel", "channel");
            });
  }
}
