package io.reliablemessaging.internal.message;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.TemporaryQueue;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OutgoingTest {
  private final RmMessage message = new RmMessage();

  @Test
  void setsTheSendHeadersOnBothSides() throws Exception {
    message.setJMSReplyTo(new RmTemporaryQueue("temporary:1", () -> {}));
    Outgoing outgoing =
        Outgoing.stamp(message, Messages.ORDERS, DeliveryMode.NON_PERSISTENT, 9, 5_000, 200);
    RmMessage received =
        MessageCodec.decode(
            outgoing.data(), new DeliveryFacts(1, 42, null, null, null, 0), Messages.JDK_ONLY);

    for (RmMessage side : List.of(message, received)) {
      assertThat(side.getJMSMessageID()).startsWith("ID:").isEqualTo(message.getJMSMessageID());
      assertThat(side.getJMSDestination()).isEqualTo(Messages.ORDERS);
      assertThat(side.getJMSReplyTo())
          .isInstanceOf(TemporaryQueue.class)
          .hasToString("temporary:1");
      assertThat(side.getJMSDeliveryMode()).isEqualTo(DeliveryMode.NON_PERSISTENT);
      assertThat(side.getJMSPriority()).isEqualTo(9);
      assertThat(side.getJMSExpiration()).isEqualTo(message.getJMSTimestamp() + 5_000);
      assertThat(side.getJMSDeliveryTime()).isEqualTo(message.getJMSTimestamp() + 200);
    }
  }

  @Test
  void givesEachSendOfOneMessageANewId() throws Exception {
    assertThat(Messages.received(message).getJMSMessageID())
        .isNotEqualTo(Messages.received(message).getJMSMessageID());
  }

  @Test
  void theStoreAddsAndRemovesAnExpiry() throws Exception {
    byte[] lasting = Messages.send(message).data();
    byte[] expiring =
        Outgoing.stamp(message, Messages.ORDERS, DeliveryMode.PERSISTENT, 4, 1, 0).data();
    assertThat(
            MessageCodec.decode(
                    lasting, new DeliveryFacts(1, 42, null, null, null, 0), Messages.JDK_ONLY)
                .getJMSExpiration())
        .isEqualTo(42);
    assertThat(Messages.decode(expiring).getJMSExpiration()).isZero();
  }

  @Test
  void theLongestTimesDoNotOverflow() throws Exception {
    Outgoing.stamp(
        message, Messages.ORDERS, DeliveryMode.PERSISTENT, 4, Long.MAX_VALUE, Long.MAX_VALUE);
    assertThat(message.getJMSExpiration()).isGreaterThan(message.getJMSTimestamp());
    assertThat(message.getJMSDeliveryTime()).isGreaterThan(message.getJMSTimestamp());
  }

  @Test
  void aBrokersDelayPropertyDelaysTheSendButNotAForwardedCopy() throws Exception {
    message.setStringProperty("AMQ_SCHEDULED_DELAY", "60000");
    assertThat(Messages.send(message).delayMillis()).isEqualTo(60_000);
    assertThat(Messages.send(Messages.received(message)).delayMillis()).isZero();
  }

  @Test
  void aBrokersDeliveryTimeIsAbsolute() throws Exception {
    long due = System.currentTimeMillis() + 3_600_000;
    message.setLongProperty("_AMQ_SCHED_DELIVERY", due);
    assertThat(Messages.received(message).getJMSDeliveryTime()).isEqualTo(due);
    message.setLongProperty("_AMQ_SCHED_DELIVERY", Long.MIN_VALUE);
    assertThat(Messages.send(message).delayMillis()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "AMQ_SCHEDULED_CRON",
        "AMQ_SCHEDULED_PERIOD",
        "AMQ_SCHEDULED_REPEAT",
        "AMQ_SCHEDULED_DELAY"
      })
  void refusesSchedulingThatItCannotHonour(String property) throws Exception {
    message.setStringProperty(property, "hourly");
    assertThatThrownBy(() -> Messages.send(message))
        .isInstanceOf(MessageFormatException.class)
        .hasMessageContaining(property);
  }

  @ParameterizedTest
  @CsvSource({"0, 4, delivery mode", "2, -1, priority", "2, 10, priority"})
  void refusesAnUnknownModeOrPriority(int mode, int priority, String problem) {
    assertThatThrownBy(() -> Outgoing.stamp(message, Messages.ORDERS, mode, priority, 0, 0))
        .isInstanceOf(JMSException.class)
        .hasMessageContaining(problem);
  }

  @Test
  void anEmptyGroupIsNoGroup() throws Exception {
    message.setStringProperty("JMSXGroupID", "");
    message.setLongProperty("JMS_RM_DeduplicationId", 7);
    assertThat(Messages.send(message))
        .extracting(Outgoing::groupId, Outgoing::deduplicationId)
        .containsExactly(null, "7");
  }
}
