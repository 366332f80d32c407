package io.reliablemessaging.relay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.BrokerType;
import io.reliablemessaging.testing.KafkaServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

final class Kafka extends TestBroker {

  private final KafkaServer server = KafkaServer.start();

  @Override
  BrokerType type() {
    return BrokerType.KAFKA;
  }

  @Override
  List<String> properties() {
    return List.of("spring.kafka.bootstrap-servers=" + server.address());
  }

  @Override
  String create() throws Exception {
    return create(4, Map.of());
  }

  String create(int partitions, Map<String, String> settings) throws Exception {
    var topic = new NewTopic(newName(), partitions, (short) 1).configs(settings);
    try (Admin admin = Admin.create(client())) {
      admin.createTopics(List.of(topic)).all().get();
    }
    return topic.name();
  }

  private Map<String, Object> client() {
    return Map.of("bootstrap.servers", server.address());
  }

  @Override
  List<Arrival> read(String topic) {
    var text = new StringDeserializer();
    try (var consumer = new KafkaConsumer<>(client(), text, text)) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream()
              .map(partition -> new TopicPartition(topic, partition.partition()))
              .toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      long stored = consumer.endOffsets(partitions).values().stream().mapToLong(n -> n).sum();
      List<Arrival> all = new ArrayList<>();
      await()
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(1))
          .atMost(Application.PATIENCE)
          .until(
              () -> {
                consumer.poll(Duration.ofMillis(100)).forEach(one -> all.add(arrival(one)));
                return all.size() >= stored;
              });
      return all;
    }
  }

  private static Arrival arrival(ConsumerRecord<String, String> record) {
    Map<String, String> headers = new HashMap<>();
    record.headers().forEach(one -> headers.put(one.key(), new String(one.value(), UTF_8)));
    return new Arrival(headers.get("rm-message-id"), record.key(), record.value(), headers);
  }

  @Override
  void kill() {
    server.close();
  }

  @Override
  void restart() {
    server.restart();
  }
}
