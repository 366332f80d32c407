package io.reliablemessaging.boot;

import io.reliablemessaging.boot.settings.SettingsReader;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Unlike Boot's property condition, this does not take a mistyped value for false. */
final class OnEnabledCondition extends SpringBootCondition {

  @Override
  public ConditionOutcome getMatchOutcome(
      ConditionContext context, AnnotatedTypeMetadata metadata) {
    boolean enabled = SettingsReader.flag(context.getEnvironment(), "rm.enabled", true);
    return new ConditionOutcome(enabled, "rm.enabled is " + enabled);
  }
}
