package io.reliablemessaging.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.Delivery;
import com.rabbitmq.client.Envelope;
import io.reliablemessaging.BrokerType;
import io.reliablemessaging.testing.RabbitServer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

final class Rabbit extends TestBroker {

  private final RabbitServer server = RabbitServer.start();

  @Override
  BrokerType type() {
    return BrokerType.AMQP;
  }

  @Override
  List<String> properties() {
    return List.of("spring.rabbitmq.host=127.0.0.1", "spring.rabbitmq.port=" + server.port());
  }

  @Override
  String create() throws Exception {
    return create(newName(), "#", Map.of());
  }

  /** An exchange, and a queue of the same name for the keys that match. */
  String create(String name, String keys, Map<String, Object> queueArguments) throws Exception {
    try (Connection connection = connect()) {
      Channel channel = connection.createChannel();
      channel.exchangeDeclare(name, "topic", true);
      channel.queueDeclare(name, true, false, false, queueArguments);
      channel.queueBind(name, name, keys);
    }
    return name;
  }

  Connection connect() throws Exception {
    var factory = new ConnectionFactory();
    factory.setHost("127.0.0.1");
    factory.setPort(server.port());
    factory.setAutomaticRecoveryEnabled(false);
    return factory.newConnection();
  }

  @Override
  List<Arrival> read(String queue) throws Exception {
    try (Connection connection = connect()) {
      Channel channel = connection.createChannel();
      long stored = channel.messageCount(queue);
      BlockingQueue<Delivery> deliveries = new LinkedBlockingQueue<>();
      channel.basicConsume(queue, true, (tag, delivery) -> deliveries.add(delivery), tag -> {});
      List<Arrival> all = new ArrayList<>();
      while (all.size() < stored) {
        Delivery one = deliveries.poll(Application.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        all.add(arrival(one.getEnvelope(), one.getProperties(), one.getBody()));
      }
      return all;
    }
  }

  private static Arrival arrival(Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
    Map<String, String> headers = new HashMap<>();
    properties.getHeaders().forEach((name, value) -> headers.put(name, value.toString()));
    headers.put("contentType", properties.getContentType());
    String key = envelope.getRoutingKey();
    return new Arrival(
        headers.get("rm-message-id"), key.isEmpty() ? null : key, new String(body, UTF_8), headers);
  }

  @Override
  void kill() {
    server.kill();
  }

  @Override
  void restart() {
    server.restart();
  }
}
