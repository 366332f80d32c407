package io.reliablemessaging.boot.internal.events;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.listener.QueuedEventListener;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.ExpressionParser;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** The expressions of one listener, parsed once. */
final class EventExpressions {

  private static final ExpressionParser PARSER = new SpelExpressionParser();

  private record Option(
      String attribute, Expression expression, BiConsumer<QueueClient.Sending, String> setter) {}

  private final ListenerMethod listener;
  private final @Nullable Expression condition;
  private final List<Option> options = new ArrayList<>();

  /** Holds the accessors, and so their caches, for the context of each event. */
  private final StandardEvaluationContext shared = new StandardEvaluationContext();

  EventExpressions(ListenerMethod listener, BeanFactory beans) {
    this.listener = listener;
    QueuedEventListener given = listener.annotation();
    this.condition = given.condition().isEmpty() ? null : parse("condition", given.condition());
    add("key", given.key(), QueueClient.Sending::key);
    add("group", given.group(), QueueClient.Sending::group);
    add("tenant", given.tenant(), QueueClient.Sending::tenant);
    shared.setBeanResolver(new BeanFactoryResolver(beans));
    // Its parts are made at their first use, which must not be on two threads at once.
    shared.applyDelegatesTo(new StandardEvaluationContext());
  }

  private void add(String attribute, String text, BiConsumer<QueueClient.Sending, String> setter) {
    if (!text.isEmpty()) {
      options.add(new Option(attribute, parse(attribute, text), setter));
    }
  }

  private Expression parse(String attribute, String text) {
    try {
      return PARSER.parseExpression(text);
    } catch (ParseException | IllegalArgumentException | IllegalStateException e) {
      throw new ConfigurationException(
          "The %s of the event listener %s is no expression: %s"
              .formatted(attribute, listener.name(), e.getMessage()),
          "Write it in SpEL with no #{} around it, as in \"#event.orderId\".",
          e);
    }
  }

  /** Begins the send of an event to the listener's queue. Null if the condition is false. */
  QueueClient.@Nullable Sending address(Object event, QueueClient queues) {
    if (condition == null && options.isEmpty()) {
      return queues.to(listener.queue());
    }
    var context = new StandardEvaluationContext(event);
    shared.applyDelegatesTo(context);
    context.setVariable("event", event);
    if (condition != null && !holds(condition, context, event)) {
      return null;
    }
    QueueClient.Sending sending = queues.to(listener.queue());
    for (Option option : options) {
      try {
        String value = Objects.toString(option.expression.getValue(context), "");
        if (!value.isEmpty()) {
          option.setter.accept(sending, value);
        }
      } catch (RuntimeException e) {
        throw failure(option.attribute, option.expression, event, e);
      }
    }
    return sending;
  }

  private boolean holds(Expression test, EvaluationContext context, Object event) {
    try {
      return Objects.requireNonNull(
          test.getValue(context, Boolean.class), "It is null, and must be true or false.");
    } catch (RuntimeException e) {
      throw failure("condition", test, event, e);
    }
  }

  private IllegalArgumentException failure(
      String attribute, Expression expression, Object event, RuntimeException cause) {
    return new IllegalArgumentException(
        "The %s \"%s\" of the event listener %s fails for a %s: %s"
            .formatted(
                attribute,
                expression.getExpressionString(),
                listener.name(),
                event.getClass().getName(),
                cause.getMessage()),
        cause);
  }
}
