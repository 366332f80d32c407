package io.reliablemessaging.internal.message;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotReadableException;
import jakarta.jms.MessageNotWriteableException;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MessageBodiesTest {
  @Test
  void aReceivedBodyIsReadOnlyUntilCleared() throws Exception {
    RmTextMessage sent = new RmTextMessage();
    sent.setText("one");
    RmTextMessage received = Messages.received(sent);
    assertThatThrownBy(() -> received.setText("two"))
        .isInstanceOf(MessageNotWriteableException.class);

    received.clearBody();
    assertThat(received.getText()).isNull();
    received.setText("two");
    assertThat(Messages.received(received).getText()).isEqualTo("two");
  }

  @Test
  void getBodyRefusesAnotherTypeUnlessThereIsNoBody() throws Exception {
    RmTextMessage text = new RmTextMessage();
    for (RmMessage empty :
        List.of(
            text,
            new RmMessage(),
            new RmMapMessage(),
            new RmBytesMessage(),
            new RmObjectMessage(Messages.JDK_ONLY))) {
      assertThat(empty.isBodyAssignableTo(Integer.class)).isTrue();
      assertThat(empty.getBody(Integer.class)).isNull();
    }
    text.setText("one");
    assertThat(text.getBody(CharSequence.class)).isEqualTo("one");
    assertThat(text.isBodyAssignableTo(Integer.class)).isFalse();
    assertThatThrownBy(() -> text.getBody(Integer.class))
        .isInstanceOf(MessageFormatException.class);
  }

  @Test
  void aStreamHasNoSingleBody() throws Exception {
    RmStreamMessage stream = new RmStreamMessage();
    assertThat(stream.isBodyAssignableTo(Object.class)).isFalse();
    assertThatThrownBy(() -> stream.getBody(Object.class))
        .isInstanceOf(MessageFormatException.class);
  }

  @Test
  void bytesAreLaidOutAsDataOutputDoes() throws Exception {
    RmBytesMessage sent = new RmBytesMessage();
    for (Object value : List.of(true, (byte) -2, (short) -3, 'é', 5, 6L, 7f, 8d, "a\0😀")) {
      sent.writeObject(value);
    }
    RmBytesMessage received = Messages.received(sent);
    DataInputStream expected =
        new DataInputStream(new ByteArrayInputStream(received.getBody(byte[].class)));

    assertThat(received.readBoolean()).isEqualTo(expected.readBoolean()).isTrue();
    assertThat(received.readUnsignedByte()).isEqualTo(expected.readUnsignedByte()).isEqualTo(254);
    assertThat(received.readUnsignedShort())
        .isEqualTo(expected.readUnsignedShort())
        .isEqualTo(65_533);
    assertThat(received.readChar()).isEqualTo(expected.readChar()).isEqualTo('é');
    assertThat(received.readInt()).isEqualTo(expected.readInt()).isEqualTo(5);
    assertThat(received.readLong()).isEqualTo(expected.readLong()).isEqualTo(6);
    assertThat(received.readFloat()).isEqualTo(expected.readFloat()).isEqualTo(7);
    assertThat(received.readDouble()).isEqualTo(expected.readDouble()).isEqualTo(8);
    assertThat(received.readUTF()).isEqualTo(expected.readUTF()).isEqualTo("a\0😀");
    assertThat(received.readBytes(new byte[1])).isEqualTo(-1);
  }

  @Test
  void aBytesMessageStaysWritableAfterASendAndReadableOnlyAfterReset() throws Exception {
    RmBytesMessage message = new RmBytesMessage();
    message.writeByte((byte) 1);
    RmBytesMessage first = Messages.received(message);
    assertThat(message.isBodyAssignableTo(byte[].class)).isTrue();
    message.writeByte((byte) 2);
    assertThatThrownBy(message::readByte).isInstanceOf(MessageNotReadableException.class);

    message.reset();
    assertThat(message.getBodyLength()).isEqualTo(2);
    assertThat(first.getBodyLength()).isEqualTo(1);
    assertThatThrownBy(() -> message.writeInt(3)).isInstanceOf(MessageNotWriteableException.class);
  }

  @Test
  void aFailedReadOfBytesConsumesNothingAndAPartlyReadBodyIsForwardedWhole() throws Exception {
    RmBytesMessage sent = new RmBytesMessage();
    sent.writeBytes(new byte[] {0, 1, -1});
    RmBytesMessage received = Messages.received(sent);
    assertThatThrownBy(received::readInt).isInstanceOf(MessageEOFException.class);
    assertThatThrownBy(received::readUTF).isInstanceOf(MessageFormatException.class);
    assertThat(received.readShort()).isEqualTo((short) 1);
    assertThat(Messages.received(received).getBody(byte[].class)).containsExactly(0, 1, -1);
  }

  @Test
  void rewritingReceivedBytesLeavesTheStoredDataAlone() throws Exception {
    RmBytesMessage sent = new RmBytesMessage();
    sent.writeInt(1);
    byte[] data = Messages.send(sent).data();
    RmBytesMessage received = (RmBytesMessage) Messages.decode(data);
    received.clearBody();
    received.writeInt(2);
    assertThat(((RmBytesMessage) Messages.decode(data)).readInt()).isEqualTo(1);
  }

  @Test
  void aFailedReadOfAStreamConsumesNothing() throws Exception {
    RmStreamMessage sent = new RmStreamMessage();
    sent.writeString("x");
    RmStreamMessage received = Messages.received(sent);
    assertThatThrownBy(received::readInt).isInstanceOf(NumberFormatException.class);
    assertThatThrownBy(received::readChar).isInstanceOf(MessageFormatException.class);
    assertThat(received.readString()).isEqualTo("x");
    assertThatThrownBy(received::readObject).isInstanceOf(MessageEOFException.class);
  }

  @Test
  void aStreamsArrayIsReadInPiecesAndMustBeFinished() throws Exception {
    RmStreamMessage stream = new RmStreamMessage();
    stream.writeBytes(new byte[] {1, 2, 3, 4});
    stream.writeBytes(new byte[0]);
    stream.writeBytes(null);
    stream.writeBytes(new byte[] {5, 6});
    stream.writeInt(7);
    stream.reset();
    byte[] piece = new byte[2];

    assertThat(stream.readBytes(piece)).isEqualTo(2);
    assertThatThrownBy(stream::readObject).isInstanceOf(MessageFormatException.class);
    assertThat(stream.readBytes(piece)).isEqualTo(2);
    assertThat(piece).containsExactly(3, 4);
    assertThat(stream.readBytes(piece)).isEqualTo(-1);
    assertThat(stream.readBytes(piece)).isZero();
    assertThat(stream.readBytes(piece)).isEqualTo(-1);
    assertThat(stream.readBytes(piece)).isEqualTo(2);
    assertThat(stream.readInt()).isEqualTo(7);
  }

  @Test
  void aMapSharesNoArrayWithItsCaller() throws Exception {
    RmMapMessage map = new RmMapMessage();
    byte[] value = {1};
    map.setBytes("b", value);
    value[0] = 2;
    map.getBytes("b")[0] = 3;
    ((byte[]) map.getBody(Map.class).get("b"))[0] = 4;
    assertThat(map.getBytes("b")).containsExactly(1);
  }

  @Test
  void aMapRefusesBadNamesValuesAndConversions() throws Exception {
    RmMapMessage map = new RmMapMessage();
    map.setBytes("b", new byte[1]);
    assertThatIllegalArgumentException().isThrownBy(() -> map.setInt("", 1));
    assertThatThrownBy(() -> map.setObject("l", List.of()))
        .isInstanceOf(MessageFormatException.class);
    assertThatThrownBy(() -> map.getString("b")).isInstanceOf(MessageFormatException.class);
    assertThatThrownBy(() -> map.getChar("missing")).isInstanceOf(NullPointerException.class);
  }

  @Test
  void toStringShowsNoBodyOrProperty() throws Exception {
    RmTextMessage text = new RmTextMessage();
    text.setText("secret");
    text.setStringProperty("token", "secret");
    assertThat(Messages.received(text).toString())
        .contains(text.getJMSMessageID(), "orders")
        .doesNotContain("secret");
  }
}
