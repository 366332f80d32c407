package io.reliablemessaging.samples.outbox;

import io.reliablemessaging.listener.QueuedEventListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

@Component
class Receivers {

  private static final Logger log = LoggerFactory.getLogger(Receivers.class);

  @QueuedEventListener(id = "invoicing")
  @Transactional
  void invoice(OrderPlaced event) {
    log.info("Local listener: {}", event);
  }

  /** Stands for another service, which would drop a message whose id it has seen. */
  @KafkaListener(topics = "orders", groupId = "warehouse")
  void read(String json, @Header("rm-message-id") String id) {
    log.info("Kafka: {} with id {}", json, id);
  }
}
