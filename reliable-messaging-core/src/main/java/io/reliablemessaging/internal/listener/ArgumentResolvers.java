package io.reliablemessaging.internal.listener;

import static io.reliablemessaging.internal.listener.SpringInternals.field;

import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.MethodParameter;
import org.springframework.core.convert.ConversionService;
import org.springframework.format.support.DefaultFormattingConversionService;
import org.springframework.messaging.Message;
import org.springframework.messaging.converter.GenericMessageConverter;
import org.springframework.messaging.handler.annotation.support.HeaderMethodArgumentResolver;
import org.springframework.messaging.handler.annotation.support.MessageMethodArgumentResolver;
import org.springframework.messaging.handler.annotation.support.MethodArgumentNotValidException;
import org.springframework.messaging.handler.annotation.support.PayloadMethodArgumentResolver;
import org.springframework.messaging.handler.invocation.HandlerMethodArgumentResolver;
import org.springframework.messaging.handler.invocation.HandlerMethodArgumentResolverComposite;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;
import org.springframework.validation.Validator;

/** The resolvers that make a listener method's arguments. Spring has no getters for them. */
final class ArgumentResolvers {

  private static final ConversionService STOCK = new DefaultFormattingConversionService();

  private final InvocableHandlerMethod method;
  private final HandlerMethodArgumentResolverComposite resolvers;

  ArgumentResolvers(InvocableHandlerMethod method) {
    this.method = method;
    this.resolvers =
        (HandlerMethodArgumentResolverComposite) Objects.requireNonNull(field(method, "resolvers"));
  }

  /** Whether the application reads this parameter from text itself, as XML or the like. */
  boolean hasOwnConversion(MethodParameter parameter, Class<?> body) {
    HandlerMethodArgumentResolver resolver =
        resolvers.getResolvers().stream()
            .filter(one -> one.supportsParameter(parameter))
            .findFirst()
            .orElse(null);
    if (!(resolver instanceof PayloadMethodArgumentResolver
        || resolver instanceof MessageMethodArgumentResolver)) {
      return true;
    }
    Object converter = field(resolver, "converter");
    if (!(converter instanceof GenericMessageConverter)) {
      return converter != null;
    }
    return field(converter, "conversionService") instanceof ConversionService own
        && own.canConvert(String.class, body)
        && !STOCK.canConvert(String.class, body);
  }

  Object bean() {
    return Objects.requireNonNullElse(
        AopProxyUtils.getSingletonTarget(method.getBean()), method.getBean());
  }

  /** The factory's validator, or else the application's. */
  List<Validator> validators() {
    if (setting(PayloadMethodArgumentResolver.class, "validator") instanceof Validator own) {
      return List.of(own);
    }
    if (setting(HeaderMethodArgumentResolver.class, "configurableBeanFactory")
        instanceof BeanFactory beans) {
      ObjectProvider<Validator> candidates = beans.getBeanProvider(Validator.class);
      Validator primary = candidates.getIfUnique();
      return primary != null ? List.of(primary) : candidates.orderedStream().toList();
    }
    return List.of();
  }

  /**
   * Shows {@code check} each value of the payload parameter, and lets that parameter take blank
   * text and zero bytes, which Spring refuses.
   */
  void resolvePayload(MethodParameter checked, Consumer<Object> check) {
    var checking =
        new HandlerMethodArgumentResolver() {
          @Override
          public boolean supportsParameter(MethodParameter parameter) {
            return parameter.equals(checked) && resolvers.supportsParameter(parameter);
          }

          @Override
          public @Nullable Object resolveArgument(MethodParameter parameter, Message<?> message)
              throws Exception {
            Object value;
            try {
              value = resolvers.resolveArgument(parameter, message);
            } catch (MethodArgumentNotValidException e) {
              value = message.getPayload();
              boolean empty =
                  value instanceof String text
                      ? text.isBlank()
                      : value instanceof byte[] bytes && bytes.length == 0;
              if (!empty || !parameter.getParameterType().isInstance(value)) {
                throw e;
              }
            }
            if (value != null) {
              check.accept(value);
            }
            return value;
          }
        };
    method.setMessageMethodArgumentResolvers(
        new HandlerMethodArgumentResolverComposite().addResolvers(checking, resolvers));
  }

  private @Nullable Object setting(Class<?> resolverType, String name) {
    return resolvers.getResolvers().stream()
        .filter(resolverType::isInstance)
        .findFirst()
        .map(resolver -> field(resolver, name))
        .orElse(null);
  }
}
