package io.reliablemessaging.boot.internal.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.transfer.Broker;
import io.reliablemessaging.internal.transfer.Publication;
import java.util.List;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

class KafkaRoundTest {

  /** Kafka's client gives each record the batch's failure when the broker names none. */
  @Test
  void aBatchThatIsInvalidAsAWholeCondemnsNoneOfItsMessages() {
    var producer =
        new MockProducer<String, Object>(
            false, null, new StringSerializer(), (topic, body) -> Bodies.bytes(body));
    var batch =
        List.of(new Publication(new RmTextMessage(), 0), new Publication(new RmTextMessage(), 0));
    var round = new KafkaBroker.Round(producer, batch.size());
    batch.forEach(one -> round.send(one, new ProducerRecord<>("topic", "body")));

    batch.forEach(one -> producer.errorNext(new InvalidRecordException("invalid")));

    assertThat(batch).noneMatch(Publication::isAnswered);
    assertThatThrownBy(round::await).isInstanceOf(Broker.Refused.class);
  }
}
