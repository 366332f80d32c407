package io.reliablemessaging.internal.listener;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.messaging.Message;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.validation.BeanPropertyBindingResult;
import org.springframework.validation.Errors;
import org.springframework.validation.FieldError;
import org.springframework.validation.SmartValidator;
import org.springframework.validation.Validator;
import org.springframework.validation.annotation.ValidationAnnotationUtils;

/** Validates a payload whose parameter, or a type argument of it, asks for that. */
final class PayloadValidation {

  private final String listener;

  /** Null if the parameter does not ask. */
  private final Object @Nullable [] groups;

  /** Looked up at the first message, when every bean exists. */
  private final SingletonSupplier<List<Validator>> validators;

  PayloadValidation(
      String listener, @Nullable MethodParameter parameter, ArgumentResolvers resolvers) {
    this.listener = listener;
    this.validators = SingletonSupplier.of(resolvers::validators);
    this.groups = parameter == null ? null : groups(parameter);
    if (parameter != null && groups != null) {
      resolvers.afterResolving(parameter, this::check);
    }
  }

  private static Object @Nullable [] groups(MethodParameter parameter) {
    List<Annotation> annotations = new ArrayList<>(List.of(parameter.getParameterAnnotations()));
    collect(parameter.getParameter().getAnnotatedType(), annotations);
    for (Annotation annotation : annotations) {
      Object[] groups = ValidationAnnotationUtils.determineValidationHints(annotation);
      if (groups != null) {
        return groups;
      }
    }
    return null;
  }

  private static void collect(AnnotatedType type, List<Annotation> annotations) {
    annotations.addAll(List.of(type.getAnnotations()));
    if (type instanceof AnnotatedParameterizedType generic) {
      for (AnnotatedType argument : generic.getAnnotatedActualTypeArguments()) {
        collect(argument, annotations);
      }
    }
  }

  /** Looks inside messages and containers, which have no constraints of their own. */
  void check(@Nullable Object value) {
    if (groups == null || value == null) {
      return;
    }
    if (value instanceof Message<?> message) {
      check(message.getPayload());
    } else if (value instanceof Optional<?> optional) {
      optional.ifPresent(this::check);
    } else if (value instanceof Collection<?> elements) {
      elements.forEach(this::check);
    } else if (value instanceof Map<?, ?> map) {
      check(map.values());
    } else if (value instanceof Object[] elements) {
      check(Arrays.asList(elements));
    } else {
      validate(value, groups);
    }
  }

  private void validate(Object value, Object[] groups) {
    for (Validator validator : validators.obtain()) {
      if (validator.supports(value.getClass())) {
        Errors errors = new BeanPropertyBindingResult(value, "payload");
        if (validator instanceof SmartValidator smart) {
          smart.validate(value, errors, groups);
        } else {
          validator.validate(value, errors);
        }
        if (errors.hasErrors()) {
          throw refusal(errors);
        }
      }
    }
  }

  /** Names each violation, and leaves out the values, which may be private. */
  UnconvertibleMessageException refusal(Errors errors) {
    String violations =
        errors.getAllErrors().stream()
            .map(
                error ->
                    (error instanceof FieldError field ? field.getField() : error.getObjectName())
                        + ": "
                        + (error.getDefaultMessage() != null
                            ? error.getDefaultMessage()
                            : error.getCode()))
            .sorted()
            .collect(Collectors.joining("; "));
    return new UnconvertibleMessageException(listener, "it is not valid: " + violations, null);
  }
}
