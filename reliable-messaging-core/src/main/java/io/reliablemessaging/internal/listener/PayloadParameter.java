package io.reliablemessaging.internal.listener;

import jakarta.jms.Session;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.handler.HandlerMethod;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.messaging.handler.annotation.Headers;
import org.springframework.messaging.handler.annotation.Payload;
import org.springframework.messaging.support.MessageHeaderAccessor;

/** Finds the parameter of a listener method that takes the message's body. */
final class PayloadParameter {

  private static final List<Class<?>> NEVER_THE_BODY =
      List.of(
          Session.class,
          jakarta.jms.Message.class,
          MessageHeaders.class,
          MessageHeaderAccessor.class);

  private PayloadParameter() {}

  /** Null if no parameter is plainly the one. */
  static @Nullable MethodParameter of(HandlerMethod method) {
    List<MethodParameter> candidates =
        Arrays.stream(method.getMethodParameters())
            .filter(parameter -> parameter.hasParameterAnnotation(Payload.class))
            .toList();
    if (candidates.isEmpty()) {
      candidates =
          Arrays.stream(method.getMethodParameters()).filter(PayloadParameter::mayBeBody).toList();
    }
    return candidates.size() == 1 ? candidates.get(0) : null;
  }

  /** The {@code T} of {@code Message<T>}; any other type is itself. */
  static ResolvableType bodyOf(ResolvableType type) {
    Class<?> raw = type.toClass();
    return Message.class.isAssignableFrom(raw) ? type.as(Message.class).getGeneric() : type;
  }

  private static boolean mayBeBody(MethodParameter parameter) {
    return !parameter.hasParameterAnnotation(Header.class)
        && !parameter.hasParameterAnnotation(Headers.class)
        && !parameter.getParameterType().getName().equals("kotlin.coroutines.Continuation")
        && NEVER_THE_BODY.stream()
            .noneMatch(type -> type.isAssignableFrom(parameter.getParameterType()));
  }
}
