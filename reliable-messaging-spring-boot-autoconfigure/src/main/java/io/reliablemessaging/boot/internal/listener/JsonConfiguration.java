package io.reliablemessaging.boot.internal.listener;

import io.reliablemessaging.listener.JsonMessageConverter;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jms.support.converter.MessageConverter;
import tools.jackson.databind.json.JsonMapper;

/** Records as JSON, in an application that has no message converter of its own. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(JsonMapper.class)
@ConditionalOnMissingBean(MessageConverter.class)
final class JsonConfiguration {

  static final String CONVERTER = "rmMessageConverter";

  /** Not a default candidate, so that a broker's template and listeners do not pick it up. */
  @Bean(name = CONVERTER, defaultCandidate = false)
  JsonMessageConverter rmMessageConverter(ObjectProvider<JsonMapper> mapper) {
    return new JsonMessageConverter(() -> mapper.getIfUnique(JsonMapper::shared), true);
  }
}
