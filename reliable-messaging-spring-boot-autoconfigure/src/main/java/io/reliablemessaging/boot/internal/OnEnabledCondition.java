package io.reliablemessaging.boot.internal;

import io.reliablemessaging.boot.internal.settings.SettingsReader;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Unlike Boot's property condition, this does not take a mistyped value for false. */
public final class OnEnabledCondition extends SpringBootCondition {

  @Override
  public ConditionOutcome getMatchOutcome(
      ConditionContext context, AnnotatedTypeMetadata metadata) {
    boolean enabled = SettingsReader.flag(context.getEnvironment(), "rm.enabled", true);
    return new ConditionOutcome(enabled, "rm.enabled is " + enabled);
  }
}
