package io.reliablemessaging.internal.message;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.JMSException;
import jakarta.jms.MessageEOFException;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MessageCodecTest {
  private static final String TEXT_HEADERS =
      "01010204"
          + "0000000000000001"
          + "0000000000000002"
          + "0000000000000003"
          + "0b0449443a31"
          + "0000"
          + "010b0171"
          + "00";

  @Test
  void writesTheDocumentedLayout() throws Exception {
    RmTextMessage message = new RmTextMessage();
    message.setJMSTimestamp(1);
    message.setJMSDeliveryTime(2);
    message.setJMSExpiration(3);
    message.setJMSMessageID("ID:1");
    message.setJMSDestination(new RmQueue("q"));
    message.setIntProperty("n", 5);
    message.setText("€");
    assertThat(HexFormat.of().formatHex(MessageCodec.encode(message)))
        .isEqualTo(TEXT_HEADERS + "0b016e0600000005" + "00" + "0c03e282ac");
  }

  @ParameterizedTest
  @CsvSource({
    "000bffffffff07, ends after",
    "000bffffffffff01, endless length",
    "000000, bytes follow",
    "000a00, unexpected value type",
    "0b016e0a000000, a property holds"
  })
  void refusesMalformedData(String afterHeaders, String problem) {
    assertThatThrownBy(() -> Messages.decode(HexFormat.of().parseHex(TEXT_HEADERS + afterHeaders)))
        .isInstanceOf(UnreadableMessageException.class)
        .hasMessageContaining(problem);
  }

  @Test
  void refusesALaterVersion() {
    assertThatThrownBy(() -> Messages.decode(new byte[] {2}))
        .isInstanceOf(UnreadableMessageException.class)
        .hasMessageContaining("version 2");
  }

  @Property(seed = "1")
  void keepsEveryString(@ForAll("strings") String text) throws Exception {
    RmTextMessage sent = new RmTextMessage();
    sent.setText(text);
    sent.setJMSCorrelationID(text);
    sent.setJMSType(text);
    sent.setStringProperty("p", text);
    RmTextMessage received = Messages.received(sent);
    assertThat(
            List.of(
                received.getText(),
                received.getJMSCorrelationID(),
                received.getJMSType(),
                received.getStringProperty("p")))
        .containsOnly(text);
  }

  @Property(seed = "2", tries = 300)
  void keepsEveryValueAndItsType(@ForAll("values") List<Object> values) throws Exception {
    RmStreamMessage stream = Messages.received(Messages.received(stream(values)));
    RmMapMessage map = Messages.received(Messages.received(map(values)));
    for (int i = 0; i < values.size(); i++) {
      assertThat(stream.readObject()).isEqualTo(values.get(i));
      assertThat(map.getObject("k" + i)).isEqualTo(values.get(i));
    }
    assertThatThrownBy(stream::readObject).isInstanceOf(MessageEOFException.class);
    assertThat(Collections.list(map.getMapNames())).hasSameSizeAs(values);
  }

  @Property(seed = "3")
  void damageIsFoundWhenDecodingAndNeverLater(
      @ForAll("values") List<Object> values,
      @ForAll @IntRange(max = 5_000) int place,
      @ForAll byte damage)
      throws Exception {
    byte[] data = MessageCodec.encode(place % 2 == 0 ? map(values) : stream(values));
    data[place % data.length] = damage;
    RmMessage decoded;
    try {
      decoded = Messages.decode(data);
    } catch (UnreadableMessageException refused) {
      return;
    }
    byte[] rewritten = MessageCodec.encode(decoded);
    assertThat(MessageCodec.encode(Messages.decode(rewritten))).isEqualTo(rewritten);
  }

  @Provide
  Arbitrary<String> strings() {
    return Arbitraries.oneOf(
        Arbitraries.strings().withCharRange('\0', '\u00ff').ofMaxLength(300),
        Arbitraries.strings().all().ofMaxLength(100),
        Arbitraries.of("\0", "?", "é", "€", "😀", "\ud83d", "\ude00", "\uffff", "\ufeff")
            .list()
            .ofMaxSize(6)
            .map(parts -> String.join("", parts)));
  }

  @Provide
  Arbitrary<List<Object>> values() {
    return Arbitraries.<Object>oneOf(
            List.of(
                strings(),
                Arbitraries.of(true, false, Double.NaN, -0.0, Float.NEGATIVE_INFINITY),
                Arbitraries.bytes(),
                Arbitraries.shorts(),
                Arbitraries.chars(),
                Arbitraries.integers(),
                Arbitraries.longs(),
                Arbitraries.floats(),
                Arbitraries.doubles(),
                Arbitraries.bytes().array(byte[].class).ofMaxSize(200)))
        .injectNull(0.1)
        .list()
        .ofMaxSize(12);
  }

  private static RmStreamMessage stream(List<Object> values) throws JMSException {
    RmStreamMessage stream = new RmStreamMessage();
    for (Object value : values) {
      stream.writeObject(value);
    }
    return stream;
  }

  private static RmMapMessage map(List<Object> values) throws JMSException {
    RmMapMessage map = new RmMapMessage();
    for (int i = 0; i < values.size(); i++) {
      map.setObject("k" + i, values.get(i));
    }
    return map;
  }
}
