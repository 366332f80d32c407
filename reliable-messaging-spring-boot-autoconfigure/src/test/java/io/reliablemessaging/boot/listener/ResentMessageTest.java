package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.jms.core.JmsClient;

/** A received message that is sent on is no duplicate of itself. */
class ResentMessageTest {

  private static final String ID = "JMS_RM_DeduplicationId";

  @AutoClose private static final App APP = App.embedded().start();

  private final JmsClient client = APP.bean(JmsClient.class);

  @Test
  void theIdThatItWasReceivedWithDoesNotCount() throws JMSException {
    Message received = sendAndReceive("plain");
    APP.jms.send("plain", session -> received);
    assertThat(next("plain")).isEqualTo("pay");
    assertThat(received.getStringProperty(ID)).isEqualTo("42");
  }

  @Test
  void norWhenAClientAddsAHeader() throws JMSException {
    Message received = sendAndReceive("header");
    client.destination("header").send(received, Map.of("attempt", 2));
    assertThat(next("header")).isEqualTo("pay");
    assertThat(received.getStringProperty(ID)).isEqualTo("42");
  }

  @Test
  void anIdThatIsSetAgainCounts() throws JMSException {
    Message received = sendAndReceive("again");
    client.destination("again").send(received, Map.of(ID, "42"));
    received.clearProperties();
    received.setStringProperty(ID, "42");
    APP.jms.send("again", session -> received);
    assertThat(next("again")).isEqualTo("marker");
  }

  private Message sendAndReceive(String queue) {
    client.destination(queue).send("pay", Map.of(ID, "42"));
    return APP.jms.receive(queue);
  }

  /** The marker arrives first if all that was sent before it was dropped. */
  private Object next(String queue) {
    APP.jms.convertAndSend(queue, "marker");
    return APP.jms.receiveAndConvert(queue);
  }
}
