package io.reliablemessaging.boot;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.Map;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.core.JmsTemplate;

@Configuration(proxyBeanMethods = false)
class BrokerDrain {

  private final JmsTemplate queues;

  BrokerDrain(@Qualifier("rmJmsTemplate") JmsTemplate queues) {
    this.queues = queues;
  }

  @Bean
  static DefaultJmsListenerContainerFactory drainFactory(
      @Qualifier("brokerConnectionFactory") ConnectionFactory broker) {
    DefaultJmsListenerContainerFactory factory = new DefaultJmsListenerContainerFactory();
    factory.setConnectionFactory(broker);
    factory.setSessionTransacted(true); // the broker keeps the message until move returns
    return factory;
  }

  @JmsListener(destination = "orders", containerFactory = "drainFactory")
  void move(Message message) throws JMSException {
    Map<String, Object> kept = new HashMap<>();
    for (Enumeration<?> names = message.getPropertyNames(); names.hasMoreElements(); ) {
      String name = (String) names.nextElement();
      if (name.equals("JMSXGroupID") || !name.matches("(JMS|_*AMQ_).*")) {
        kept.put(name, message.getObjectProperty(name));
      }
    }
    kept.put("JMS_RM_DeduplicationId", message.getJMSMessageID());
    message.clearProperties(); // makes them writable
    for (Map.Entry<String, Object> property : kept.entrySet()) {
      message.setObjectProperty(property.getKey(), property.getValue());
    }
    long expiry = message.getJMSExpiration();
    long timeToLive = expiry == 0 ? 0 : Math.max(1, expiry - System.currentTimeMillis());
    queues.execute(
        "orders",
        (session, producer) -> {
          producer.send(message, DeliveryMode.PERSISTENT, message.getJMSPriority(), timeToLive);
          return null;
        });
  }
}
