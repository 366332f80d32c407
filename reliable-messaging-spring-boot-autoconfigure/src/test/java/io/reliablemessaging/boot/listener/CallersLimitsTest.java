package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.testing.ChildJvm;
import jakarta.jms.BytesMessage;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.StreamMessage;
import java.io.Serializable;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsClient;
import org.springframework.messaging.handler.annotation.SendTo;

/** Sizes, durations and other providers' messages, as a caller can give them. */
class CallersLimitsTest {

  @AutoClose
  private static final App APP = App.embedded().with("rm.queues.memory.persistent=false").start();

  @AutoClose private final JMSContext jms = APP.jms.getConnectionFactory().createContext();

  record Document(Object content) {}

  /** Sends 100 MB in each form, and prints what came of it. */
  public static class Oversized {

    @JmsListener(destination = "ask")
    @SendTo("big")
    String answer(String question) {
      return "x".repeat(100 << 20);
    }

    public static void main(String[] arguments) throws JMSException {
      try (App app = App.embedded().with("rm.defaults.max-deliveries=1").start(Oversized.class)) {
        app.jms.convertAndSend("ask", "question");
        String error = app.jms.receive("DLQ").getStringProperty("JMS_RM_LastError");
        System.out.println("outcome: " + error.replace('\n', ' '));
        sendInEachForm(app, new byte[100 << 20]);
        sendInEachForm(app, "x".repeat(100 << 20));
        report(
            () ->
                app.jms.send(
                    "big",
                    session -> {
                      BytesMessage message = session.createBytesMessage();
                      byte[] chunk = new byte[1 << 20];
                      for (int i = 0; i < 300; i++) {
                        message.writeBytes(chunk);
                      }
                      return message;
                    }));
      }
      System.out.println("finished");
    }

    private static void sendInEachForm(App app, Object body) {
      for (Object payload :
          List.of(body, Map.of("a", body), new ArrayList<>(List.of(body)), new Document(body))) {
        report(() -> app.jms.convertAndSend("big", payload));
        report(() -> app.bean(JmsClient.class).destination("big").send(payload));
      }
      report(
          () ->
              app.jms.send(
                  "big",
                  session -> {
                    StreamMessage message = session.createStreamMessage();
                    message.writeObject(body);
                    return message;
                  }));
    }

    private static void report(Runnable send) {
      try {
        send.run();
        System.out.println("outcome: sent");
      } catch (RuntimeException | OutOfMemoryError e) {
        System.out.println("outcome: " + e);
      }
    }
  }

  @Test
  void aBodyFarOverTheLimitIsRefusedWithoutBeingCopied() {
    try (ChildJvm child = ChildJvm.start(List.of("-Xmx256m"), Oversized.class)) {
      child.awaitLine("finished");

      assertThat(child.lines())
          .filteredOn(line -> line.startsWith("outcome"))
          .hasSize(20)
          .allMatch(line -> line.contains("rm.producer.max-message-size"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"stored", "memory"})
  void theLongestDurationsDoNotWrapAround(String name) throws JMSException {
    var queue = jms.createQueue(name);
    jms.createProducer().setDeliveryDelay(Long.MAX_VALUE).send(queue, "never");
    jms.createProducer().setProperty("AMQ_SCHEDULED_DELAY", Long.MAX_VALUE).send(queue, "never");
    jms.createProducer().setProperty("_AMQ_SCHED_DELIVERY", Long.MAX_VALUE).send(queue, "never");
    jms.createProducer()
        .setTimeToLive(Long.MAX_VALUE)
        .setDeliveryDelay(50)
        .setProperty("_AMQ_SCHED_DELIVERY", Long.MIN_VALUE)
        .send(queue, "soon");

    var consumer = jms.createConsumer(queue);
    assertThat(consumer.receive(Long.MAX_VALUE).getBody(String.class)).isEqualTo("soon");
    assertThat(consumer.receive(Long.MIN_VALUE)).isNull();
  }

  @Test
  void aNegativeTimeToLiveIsRefusedRatherThanTakenForEver() {
    assertThatThrownBy(
            () -> jms.createProducer().setTimeToLive(-5).send(jms.createQueue("late"), "text"))
        .isInstanceOf(JMSRuntimeException.class)
        .hasMessageContaining("time to live");
  }

  @ParameterizedTest
  @ValueSource(strings = {"setJMSDeliveryTime", "setJMSDestination", "getJMSCorrelationID", "none"})
  void anotherProvidersMessageIsSentThoughOneOfItsMethodsThrows(String failing)
      throws JMSException {
    byte[] correlation = {0, -1, 7};
    Map<String, Object> set = new HashMap<>();
    Message foreign =
        (Message)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Message.class},
                (proxy, method, arguments) -> {
                  if (method.getName().equals(failing)) {
                    throw failing.endsWith("Time")
                        ? new AbstractMethodError()
                        : new JMSException("No");
                  }
                  return switch (method.getName()) {
                    case "getJMSCorrelationIDAsBytes" -> correlation;
                    case "getPropertyNames" -> Collections.emptyEnumeration();
                    default -> arguments == null ? null : set.put(method.getName(), arguments[0]);
                  };
                });

    jms.createProducer().send(jms.createQueue("foreign"), foreign);

    assertThat(APP.jms.receive("foreign").getJMSCorrelationIDAsBytes()).isEqualTo(correlation);
    assertThat(set).containsKeys("setJMSMessageID", "setJMSPriority");
  }

  @Test
  void theBodyOfABytesMessageIsAnArrayOrAnObject() throws JMSException {
    BytesMessage message = jms.createBytesMessage();
    message.writeInt(1);

    assertThat(message.isBodyAssignableTo(Object.class)).isTrue();
    assertThat(message.isBodyAssignableTo(Serializable.class)).isFalse();
  }

  @Test
  void theBodyOfAMapMessageIsAMapAndNothingNarrower() throws JMSException {
    MapMessage message = jms.createMapMessage();
    assertThat(message.isBodyAssignableTo(HashMap.class)).as("without a body").isTrue();
    message.setInt("a", 1);

    assertThat(message.isBodyAssignableTo(Map.class)).isTrue();
    assertThat(message.isBodyAssignableTo(Object.class)).isTrue();
    for (Class<?> narrower : List.of(HashMap.class, Serializable.class)) {
      assertThat(message.isBodyAssignableTo(narrower)).isFalse();
      assertThatThrownBy(() -> message.getBody(narrower))
          .isInstanceOf(MessageFormatException.class);
    }
  }
}
