package io.reliablemessaging.boot.internal;

import java.util.Objects;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Matches when Reliable Messaging is the only JMS provider, or {@code rm.primary} is true. */
public final class OnDefaultProviderCondition extends SpringBootCondition
    implements ConfigurationCondition {

  @Override
  public ConfigurationPhase getConfigurationPhase() {
    return ConfigurationPhase.REGISTER_BEAN;
  }

  @Override
  public ConditionOutcome getMatchOutcome(
      ConditionContext context, AnnotatedTypeMetadata metadata) {
    return DefaultBeans.isDefaultProvider(
            Objects.requireNonNull(context.getBeanFactory()), context.getEnvironment())
        ? ConditionOutcome.match("there is no other ConnectionFactory, or rm.primary is true")
        : ConditionOutcome.noMatch("there is another ConnectionFactory, and rm.primary is false");
  }
}
