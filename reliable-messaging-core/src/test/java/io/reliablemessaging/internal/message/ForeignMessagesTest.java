package io.reliablemessaging.internal.message;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ForeignMessagesTest {
  @Test
  void copiesTheSendersHeadersAndPropertiesAndReportsTheSendBack() throws Exception {
    TextMessage foreign = foreign(TextMessage.class, new RmTextMessage());
    foreign.setText("hello");
    foreign.setJMSType("greeting");
    foreign.setJMSCorrelationID("c");
    foreign.setJMSReplyTo((Topic) () -> "replies");
    foreign.setShortProperty("n", (short) 1);

    RmMessage copy = RmMessage.from(foreign, Messages.JDK_ONLY, Long.MAX_VALUE);
    RmMessage received = Messages.received(copy);
    copy.copySendHeadersTo(foreign);

    assertThat(received.getBody(String.class)).isEqualTo("hello");
    assertThat(received.getJMSType()).isEqualTo("greeting");
    assertThat(received.getJMSCorrelationID()).isEqualTo("c");
    assertThat(received.getJMSReplyTo()).isEqualTo(new RmTopic("replies"));
    assertThat(received.getObjectProperty("n")).isEqualTo((short) 1);
    assertThat(foreign.getJMSMessageID()).isEqualTo(received.getJMSMessageID());
    assertThat(foreign.getJMSDestination()).isEqualTo(Messages.ORDERS);
  }

  @Test
  void copiesEveryKindOfBody() throws Exception {
    BytesMessage bytes = foreign(BytesMessage.class, new RmBytesMessage());
    bytes.writeBytes(new byte[10_000]);
    MapMessage map = foreign(MapMessage.class, new RmMapMessage());
    map.setChar("c", 'x');
    StreamMessage stream = foreign(StreamMessage.class, new RmStreamMessage());
    stream.writeLong(9);
    ObjectMessage object = foreign(ObjectMessage.class, new RmObjectMessage(Messages.JDK_ONLY));
    object.setObject(1.5);

    assertThat(sent(bytes).getBody(byte[].class)).hasSize(10_000);
    assertThat(sent(map).getBody(Object.class)).isEqualTo(Map.of("c", 'x'));
    assertThat(((StreamMessage) sent(stream)).readObject()).isEqualTo(9L);
    assertThat(sent(object).getBody(Double.class)).isEqualTo(1.5);
  }

  private static RmMessage sent(Message foreign) throws JMSException {
    return Messages.received(RmMessage.from(foreign, Messages.JDK_ONLY, Long.MAX_VALUE));
  }

  private static <M extends Message> M foreign(Class<M> type, M behind) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              try {
                return method.invoke(behind, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
