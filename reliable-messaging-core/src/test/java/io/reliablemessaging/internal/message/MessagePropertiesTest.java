package io.reliablemessaging.internal.message;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotWriteableException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullAndEmptySource;
import org.junit.jupiter.params.provider.ValueSource;

class MessagePropertiesTest {
  private final RmMessage message = new RmMessage();

  @ParameterizedTest
  @CsvSource({
    "boolean, boolean String",
    "byte, byte short int long String",
    "short, short int long String",
    "int, int long String",
    "long, long String",
    "float, float double String",
    "double, double String",
    "String, boolean byte short int long float double String"
  })
  void convertsExactlyAsTheSpecificationsTable(String written, String readable) throws Exception {
    message.setObjectProperty(
        "p",
        Map.of(
                "boolean", true, "byte", (byte) 1, "short", (short) 1, "int", 1, "long", 1L,
                "float", 1f, "double", 1d, "String", "1")
            .get(written));
    Map<String, ThrowingCallable> readers =
        Map.of(
            "boolean",
            () -> message.getBooleanProperty("p"),
            "byte",
            () -> message.getByteProperty("p"),
            "short",
            () -> message.getShortProperty("p"),
            "int",
            () -> message.getIntProperty("p"),
            "long",
            () -> message.getLongProperty("p"),
            "float",
            () -> message.getFloatProperty("p"),
            "double",
            () -> message.getDoubleProperty("p"),
            "String",
            () -> message.getStringProperty("p"));

    readers.forEach(
        (type, reader) -> {
          if (List.of(readable.split(" ")).contains(type)) {
            assertThat(catchThrowable(reader)).as(type).isNull();
          } else {
            assertThatThrownBy(reader).as(type).isInstanceOf(MessageFormatException.class);
          }
        });
  }

  @Test
  void readsAMissingPropertyAsValueOfNull() throws Exception {
    assertThat(message.getBooleanProperty("p")).isFalse();
    assertThat(message.getStringProperty("p")).isNull();
    assertThatThrownBy(() -> message.getIntProperty("p")).isInstanceOf(NumberFormatException.class);
    assertThatThrownBy(() -> message.getDoubleProperty("p"))
        .isInstanceOf(NullPointerException.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"X-B3-TraceId", "otel.baggage", "$a", "_type", "注文", "nullable"})
  void acceptsIdentifiersAndTraceHeaders(String name) throws Exception {
    message.setIntProperty(name, 7);
    assertThat(Messages.received(message).getIntProperty(name)).isEqualTo(7);
  }

  @ParameterizedTest
  @NullAndEmptySource
  @ValueSource(strings = {"1st", "-a", "a b", "a\0", "a\n", "NULL", "escape"})
  void refusesOtherNames(String name) {
    assertThatIllegalArgumentException().isThrownBy(() -> message.setIntProperty(name, 7));
  }

  @Test
  void refusesValuesOfOtherTypes() {
    for (Object value : List.of('c', new byte[1], List.of(), BigDecimal.ONE)) {
      assertThatThrownBy(() -> message.setObjectProperty("p", value))
          .isInstanceOf(MessageFormatException.class);
    }
  }

  @Test
  void receivedPropertiesAreReadOnlyUntilCleared() throws Exception {
    RmTextMessage received = Messages.received(new RmTextMessage());
    received.clearBody();
    assertThatThrownBy(() -> received.setIntProperty("p", 1))
        .isInstanceOf(MessageNotWriteableException.class);

    received.clearProperties();
    received.setIntProperty("p", 1);
    assertThat(Collections.list(received.getPropertyNames())).containsExactly("p");
  }

  @Test
  void providerPropertiesComeFromTheStoreAndAreNotForwarded() throws Exception {
    RmMessage dead =
        MessageCodec.decode(
            Messages.send(message).data(),
            new DeliveryFacts(3, 0, "orders", "expired", "boom", 0),
            Messages.JDK_ONLY);
    assertThat(dead.getJMSRedelivered()).isTrue();
    assertThat(dead.properties())
        .isEqualTo(
            Map.of(
                "JMSXDeliveryCount",
                3,
                "JMS_RM_OriginalQueue",
                "orders",
                "JMS_RM_DeadReason",
                "expired",
                "JMS_RM_LastError",
                "boom"));

    assertThat(new String(Messages.send(dead).data(), StandardCharsets.ISO_8859_1))
        .doesNotContain("JMS", "boom");
    assertThat(Messages.received(dead).getJMSRedelivered()).isFalse();
  }

  @Test
  void aBinaryCorrelationIdSurvivesBeingCopiedAsText() throws Exception {
    byte[] id = {0, -1, -128, 127};
    message.setJMSCorrelationIDAsBytes(id);
    RmMessage reply = new RmMessage();
    reply.setJMSCorrelationID(Messages.received(message).getJMSCorrelationID());
    assertThat(Messages.received(reply).getJMSCorrelationIDAsBytes()).isEqualTo(id);
  }
}
