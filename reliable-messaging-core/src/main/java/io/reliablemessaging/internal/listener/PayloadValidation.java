package io.reliablemessaging.internal.listener;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.messaging.Message;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.validation.BeanPropertyBindingResult;
import org.springframework.validation.Errors;
import org.springframework.validation.FieldError;
import org.springframework.validation.SmartValidator;
import org.springframework.validation.Validator;
import org.springframework.validation.annotation.ValidationAnnotationUtils;
import org.springframework.validation.beanvalidation.MethodValidationAdapter;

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
    List<Annotation> annotations = new ArrayList<>();
    if (parameter != null) {
      annotations.addAll(List.of(parameter.getParameterAnnotations()));
      collect(parameter.getParameter().getAnnotatedType(), annotations);
    }
    this.groups = groups(annotations);
    if (parameter == null) {
      return;
    }
    // Bean Validation cannot look inside a Message, and would fail on a constraint there.
    boolean constrained =
        groups != null
            && !Message.class.isAssignableFrom(parameter.getParameterType())
            && annotations.stream()
                .anyMatch(
                    one ->
                        AnnotatedElementUtils.isAnnotated(
                            one.annotationType(), "jakarta.validation.Constraint"));
    resolvers.resolvePayload(
        parameter,
        value -> {
          check(value);
          if (constrained) {
            checkConstraints(resolvers.bean(), parameter, value);
          }
        });
  }

  private static Object @Nullable [] groups(List<Annotation> annotations) {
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

  private void checkConstraints(Object bean, MethodParameter parameter, Object value) {
    Errors errors = new BeanPropertyBindingResult(value, "payload");
    for (Validator validator : validators.obtain()) {
      if (validator instanceof SmartValidator smart) {
        BeanValidation.check(smart, bean, parameter, value, Objects.requireNonNull(groups))
            .forEach(text -> errors.reject("invalid", text));
      }
      if (errors.hasErrors()) {
        throw refusal(errors);
      }
    }
  }

  /** Loaded only where Bean Validation is. */
  private static final class BeanValidation {

    /** The violations of constraints on the parameter itself, such as {@code @Size}. */
    static List<String> check(
        SmartValidator smart,
        Object bean,
        MethodParameter parameter,
        Object value,
        Object[] groups) {
      var validator = smart.unwrap(jakarta.validation.Validator.class);
      if (validator == null) {
        return List.of();
      }
      Method method = Objects.requireNonNull(parameter.getMethod());
      int index = parameter.getParameterIndex();
      Object[] arguments = new Object[method.getParameterCount()];
      arguments[index] = value;
      // The other arguments are null here, so their violations mean nothing.
      return new MethodValidationAdapter(validator)
              .validateArguments(
                  bean,
                  method,
                  null,
                  arguments,
                  Arrays.copyOf(groups, groups.length, Class[].class))
              .getParameterValidationResults()
              .stream()
              .filter(result -> result.getMethodParameter().getParameterIndex() == index)
              .flatMap(result -> result.getResolvableErrors().stream())
              .map(error -> String.valueOf(error.getDefaultMessage()))
              .toList();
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
