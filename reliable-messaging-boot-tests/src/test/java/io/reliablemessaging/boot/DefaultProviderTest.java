package io.reliablemessaging.boot;

import static io.reliablemessaging.boot.Contexts.failsSaying;
import static io.reliablemessaging.boot.Contexts.template;
import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.boot.BesideABrokerTest.Broker;
import jakarta.jms.ConnectionFactory;
import java.lang.reflect.Proxy;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.core.JmsClient;

class DefaultProviderTest {

  private final ApplicationContextRunner runner =
      Contexts.starter().withPropertyValues("rm.store.temporary=true");

  @ParameterizedTest
  @EnumSource
  void brokersStarterStopsStartUpUntilTheDefaultIsChosen(Broker broker) {
    broker.application().run(failsSaying("rm.primary=true", "rm.primary=false"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void soDoesTheApplicationsOwnFactoryForABroker(boolean lazy) {
    runner
        .withBean(
            "legacy",
            CachingConnectionFactory.class,
            () -> new CachingConnectionFactory(new ActiveMQConnectionFactory("vm://unused")),
            bean -> bean.setLazyInit(lazy))
        .run(failsSaying("legacy", "ActiveMQConnectionFactory", "rm.primary"));
  }

  @ParameterizedTest
  @ValueSource(classes = {Caching.class, Opaque.class})
  void wrapperOfOurFactoryIsNoOtherProvider(Class<?> wrapper) {
    runner
        .withUserConfiguration(wrapper)
        .run(
            context -> {
              context.getBean(JmsClient.class).destination("orders").send("wrapped");
              assertThat(template(context).receiveAndConvert("orders")).isEqualTo("wrapped");
            });
  }

  @Test
  void emptyValueIsNoChoice() {
    Broker.ACTIVEMQ.application().withPropertyValues("rm.primary=").run(failsSaying("rm.primary"));
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void startUpSaysWhoTheDefaultIs(CapturedOutput output) {
    LoggingSystem logging = LoggingSystem.get(getClass().getClassLoader());
    logging.setLogLevel("io.reliablemessaging.boot", LogLevel.INFO);
    try {
      Broker.ACTIVEMQ.application().withPropertyValues("rm.primary=true").run(context -> {});
      assertThat(output).contains("default JMS provider is Reliable Messaging");
      Broker.ACTIVEMQ.application().withPropertyValues("rm.primary=false").run(context -> {});
      assertThat(output.getAll()).containsPattern("default JMS provider is that of .*ActiveMQ");
    } finally {
      logging.setLogLevel("io.reliablemessaging.boot", null);
    }
  }

  static class Caching {

    @Bean
    @Primary
    CachingConnectionFactory caching(ReliableMessagingConnectionFactory ours) {
      return new CachingConnectionFactory(ours);
    }
  }

  static class Opaque {

    @Bean
    ConnectionFactory traced(ReliableMessagingConnectionFactory ours) {
      return (ConnectionFactory)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {ConnectionFactory.class},
              (proxy, method, arguments) -> method.invoke(ours, arguments));
    }
  }
}
