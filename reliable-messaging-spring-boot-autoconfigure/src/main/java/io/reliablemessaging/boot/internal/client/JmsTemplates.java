package io.reliablemessaging.boot.internal.client;

import jakarta.jms.ConnectionFactory;
import java.time.Duration;
import org.springframework.boot.context.properties.PropertyMapper;
import org.springframework.boot.jms.autoconfigure.JmsProperties;
import org.springframework.jms.core.JmsTemplate;

/** Applies spring.jms.template.* as Boot does, which has no public configurer for templates. */
public final class JmsTemplates {

  private JmsTemplates() {}

  public static JmsTemplate create(ConnectionFactory factory, JmsProperties properties) {
    JmsTemplate template = new JmsTemplate(factory);
    JmsProperties.Template given = properties.getTemplate();
    template.setPubSubDomain(properties.isPubSubDomain());
    template.setSessionAcknowledgeMode(given.getSession().getAcknowledgeMode().getMode());
    template.setSessionTransacted(given.getSession().isTransacted());
    template.setExplicitQosEnabled(given.determineQosEnabled());
    PropertyMapper map = PropertyMapper.get();
    map.from(given.getDefaultDestination()).to(template::setDefaultDestinationName);
    map.from(given.getDeliveryMode())
        .as(JmsProperties.DeliveryMode::getValue)
        .to(template::setDeliveryMode);
    map.from(given.getPriority()).to(template::setPriority);
    map.from(given.getDeliveryDelay()).as(Duration::toMillis).to(template::setDeliveryDelay);
    map.from(given.getTimeToLive()).as(Duration::toMillis).to(template::setTimeToLive);
    map.from(given.getReceiveTimeout()).as(Duration::toMillis).to(template::setReceiveTimeout);
    return template;
  }
}
