package io.reliablemessaging.boot.listener;

import io.reliablemessaging.engine.Engines;
import io.reliablemessaging.listener.JsonMessageConverter;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.support.converter.MessageConverter;
import org.springframework.jms.support.converter.SimpleMessageConverter;
import org.springframework.messaging.handler.annotation.support.MessageHandlerMethodFactory;
import tools.jackson.databind.json.JsonMapper;

/** Records as JSON, in an application that has no message converter of its own. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(JsonMapper.class)
@ConditionalOnMissingBean(MessageConverter.class)
final class JsonConfiguration {

  static final String CONVERTER = "rmMessageConverter";

  /** Not a default candidate, so that a broker's template and listeners do not pick it up. */
  @Bean(name = CONVERTER, defaultCandidate = false)
  JsonMessageConverter rmMessageConverter(
      ObjectProvider<JsonMapper> mapper, ListableBeanFactory beans) {
    // Such a factory may read text as XML or the like, and must get the chance.
    boolean convertsArgumentsItself =
        beans.getBeanNamesForType(MessageHandlerMethodFactory.class, true, false).length > 0;
    return new JsonMessageConverter(
        () -> mapper.getIfUnique(JsonMapper::shared), !convertsArgumentsItself);
  }

  /** Reaches the templates that the application declares itself. */
  @Bean
  static BeanPostProcessor rmJsonTemplatePostProcessor(BeanFactory beans) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof JmsTemplate template
            && template.getMessageConverter() != null
            && template.getMessageConverter().getClass() == SimpleMessageConverter.class
            && Engines.behind(template.getConnectionFactory()) != null) {
          template.setMessageConverter(beans.getBean(CONVERTER, MessageConverter.class));
        }
        return bean;
      }
    };
  }
}
