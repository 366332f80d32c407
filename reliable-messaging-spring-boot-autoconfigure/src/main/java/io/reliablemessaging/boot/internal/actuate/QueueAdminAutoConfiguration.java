package io.reliablemessaging.boot.internal.actuate;

import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueTester;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.boot.ReliableMessagingAutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** Adds {@link QueueAdmin} and, with a temporary store, {@link QueueTester}. */
@AutoConfiguration(after = ReliableMessagingAutoConfiguration.class)
@ConditionalOnBean(ReliableMessagingConnectionFactory.class)
public final class QueueAdminAutoConfiguration {

  @Bean
  @ConditionalOnMissingBean
  QueueAdmin rmQueueAdmin(ReliableMessagingConnectionFactory factory) {
    return factory.getQueueAdmin();
  }

  @Bean
  @ConditionalOnMissingBean
  @ConditionalOnBooleanProperty("rm.store.temporary")
  QueueTester rmQueueTester(ReliableMessagingConnectionFactory factory) {
    return factory.getQueueTester();
  }
}
