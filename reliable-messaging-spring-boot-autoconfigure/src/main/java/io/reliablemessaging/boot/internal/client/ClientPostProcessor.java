package io.reliablemessaging.boot.internal.client;

import static io.reliablemessaging.internal.listener.SpringInternals.field;

import io.reliablemessaging.internal.engine.Engines;
import java.lang.reflect.Field;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsMessageOperations;
import org.springframework.jms.core.JmsMessagingTemplate;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.support.SimpleJmsHeaderMapper;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.MessagingMessageConverter;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.messaging.core.MessagePostProcessor;
import org.springframework.util.ReflectionUtils;

/**
 * Gives each template and client bean on this provider JSON, typed receives that keep a message
 * which does not convert, and headers that are never dropped. Spring offers no setting for the last
 * two, so an object of Spring's own class is replaced by a copy. That includes a client which a
 * bean has made for itself and keeps in a field.
 */
public final class ClientPostProcessor implements BeanPostProcessor {

  private static final Log log = LogFactory.getLog(ClientPostProcessor.class);

  public static final String CONVERTER = "rmMessageConverter";
  public static final String STOCK_CLIENT = "org.springframework.jms.core.DefaultJmsClient";

  private static final Set<Class<?>> CLIENT_TYPES =
      Set.of(JmsClient.class, JmsMessagingTemplate.class, JmsMessageOperations.class);

  private final BeanFactory beans;

  public ClientPostProcessor(BeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof JmsTemplate template
        && adopt(template)
        && bean.getClass() == JmsTemplate.class) {
      return copy(template, new ConvertingTemplate());
    }
    if (bean instanceof JmsMessagingTemplate messaging && adopt(messaging.getJmsTemplate())) {
      // Otherwise it would take its template's converter only later, when it is initialized.
      messaging.afterPropertiesSet();
      sendEveryHeader(messaging);
      if (bean.getClass() == JmsMessagingTemplate.class) {
        return copy(messaging, new TypedMessagingTemplate());
      }
    }
    if (bean.getClass().getName().equals(STOCK_CLIENT)
        && field(bean, "jmsTemplate") instanceof JmsTemplate template
        && adopt(template)) {
      return new TypedClient(
          template,
          (org.springframework.messaging.converter.MessageConverter)
              field(bean, "messageConverter"),
          (MessagePostProcessor) field(bean, "messagePostProcessor"));
    }
    return bean;
  }

  /** Runs after the bean's constructor and its init methods, any of which may make a client. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    Object target = AopProxyUtils.getSingletonTarget(bean);
    if (target != null) {
      postProcessAfterInitialization(target, name);
      return bean;
    }
    try {
      ReflectionUtils.doWithFields(
          bean.getClass(),
          field -> replaceClient(bean, field, name),
          field -> CLIENT_TYPES.contains(field.getType()));
    } catch (IllegalStateException e) {
      log.debug("The fields of the bean '" + name + "' cannot be listed", e);
    }
    return bean;
  }

  private void replaceClient(Object bean, Field field, String name) throws IllegalAccessException {
    Object client = field.trySetAccessible() ? field.get(bean) : null;
    // A proxy or a mock must not be touched.
    if (client == null
        || !(client.getClass() == JmsMessagingTemplate.class
            || client.getClass().getName().equals(STOCK_CLIENT))) {
      return;
    }
    Object copy = postProcessBeforeInitialization(client, name);
    try {
      if (copy != client) {
        field.set(bean, copy);
      }
    } catch (IllegalAccessException e) {
      log.warn(
          "The field '%s' of the bean '%s' holds a client that cannot read JSON as a type, acknowledges a message before converting it, and skips some headers. Declare the client as a bean and inject it."
              .formatted(field.getName(), name));
    }
  }

  /** Returns whether the template is on this provider, and if so gives it JSON. */
  private boolean adopt(@Nullable JmsTemplate template) {
    if (template == null || Engines.find(template.getConnectionFactory()) == null) {
      return false;
    }
    if (template.getMessageConverter().getClass() == SimpleMessageConverter.class
        && beans.containsBean(CONVERTER)) {
      template.setMessageConverter(beans.getBean(CONVERTER, MessageConverter.class));
    }
    return true;
  }

  /** A header mapper that the application chose or configured stays. */
  private static void sendEveryHeader(JmsMessagingTemplate messaging) {
    if (messaging.getJmsMessageConverter() instanceof MessagingMessageConverter converter
        && converter.getClass() == MessagingMessageConverter.class
        && field(converter, "headerMapper") instanceof SimpleJmsHeaderMapper mapper
        && mapper.getClass() == SimpleJmsHeaderMapper.class
        && "".equals(field(mapper, "inboundPrefix"))
        && "".equals(field(mapper, "outboundPrefix"))
        && field(converter, "payloadConverter") instanceof MessageConverter payloads) {
      messaging.setJmsMessageConverter(new TypedMessagingTemplate.Converter(payloads));
    }
  }

  private static <T> T copy(T from, T to) {
    ReflectionUtils.shallowCopyFieldState(from, to);
    return to;
  }
}
