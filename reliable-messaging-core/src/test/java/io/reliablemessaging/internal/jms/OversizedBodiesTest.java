package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import jakarta.jms.BytesMessage;
import jakarta.jms.MessageFormatException;
import jakarta.jms.Session;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.unit.DataSize;

class OversizedBodiesTest {

  @Test
  void numbersPastTheLimitAreCountedAndNotKept(@TempDir Path directory) throws Exception {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(directory);
    settings.getProducer().setMaxMessageSize(DataSize.ofKilobytes(1));
    try (var factory = new ReliableMessagingConnectionFactory(settings)) {
      Session session = factory.createConnection().createSession();
      BytesMessage message = session.createBytesMessage();
      for (int i = 0; i < 200; i++) {
        message.writeInt(i);
        message.writeLong(i);
      }
      message.reset();

      assertThatThrownBy(message::readInt)
          .isInstanceOf(MessageFormatException.class)
          .hasMessageContainingAll("2400 bytes", "rm.producer.max-message-size");
      assertThatThrownBy(() -> session.createProducer(session.createQueue("q")).send(message))
          .isInstanceOf(MessageFormatException.class);

      message.clearBody();
      message.writeInt(7);
      message.reset();
      assertThat(message.readInt()).isEqualTo(7);
    }
  }
}
