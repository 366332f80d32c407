package io.reliablemessaging.boot.internal.events;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.listener.QueuedEventListener;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.messaging.Message;
import org.springframework.util.ClassUtils;

/**
 * A {@link QueuedEventListener} method, as far as it is known before its bean exists.
 *
 * @param name the class and the method, for errors
 */
record ListenerMethod(
    String name,
    String beanName,
    Method method,
    QueuedEventListener annotation,
    String queue,
    ResolvableType eventType) {

  private static final String QUEUE_PREFIX = "events.";
  private static final Set<String> NO_RESULT = Set.of("void", "java.lang.Void", "kotlin.Unit");

  /** Goes by the beans' types, and creates none. */
  static Collection<ListenerMethod> findAll(ConfigurableListableBeanFactory beans) {
    Map<String, ListenerMethod> byQueue = new LinkedHashMap<>();
    for (String beanName : beans.getBeanNamesForType(Object.class, true, false)) {
      for (ListenerMethod found : find(beans, beanName)) {
        ListenerMethod other = byQueue.putIfAbsent(found.queue, found);
        if (other != null) {
          throw new ConfigurationException(
              "The event listeners %s of bean '%s' and %s of bean '%s' both have the id '%s', and would take each other's events."
                  .formatted(
                      other.name,
                      other.beanName,
                      found.name,
                      found.beanName,
                      found.queue.substring(QUEUE_PREFIX.length())),
              "Give each @QueuedEventListener an id of its own.");
        }
      }
    }
    return byQueue.values();
  }

  private static List<ListenerMethod> find(ConfigurableListableBeanFactory beans, String beanName) {
    Class<?> type = ScopedProxyUtils.isScopedTarget(beanName) ? null : classOf(beans, beanName);
    if (type == null || isPlatforms(type)) {
      return List.of();
    }
    List<ListenerMethod> found = new ArrayList<>();
    annotatedMethods(type)
        .forEach(
            (method, annotation) -> {
              String name = type.getSimpleName() + "." + method.getName();
              String id =
                  annotation.id().isEmpty() ? name : beans.resolveEmbeddedValue(annotation.id());
              checkResult(name, method);
              found.add(
                  new ListenerMethod(
                      name,
                      beanName,
                      method,
                      annotation,
                      QUEUE_PREFIX + id,
                      eventType(name, method, type)));
            });
    return found;
  }

  private static @Nullable Class<?> classOf(ConfigurableListableBeanFactory beans, String name) {
    Class<?> type = beans.getType(name, false);
    if (type != null && Proxy.isProxyClass(type)) {
      type = AutoProxyUtils.determineTargetClass(beans, name);
    }
    return type == null ? null : ClassUtils.getUserClass(type);
  }

  private static Map<Method, QueuedEventListener> annotatedMethods(Class<?> type) {
    try {
      return MethodIntrospector.selectMethods(
          type,
          (Method method) ->
              AnnotatedElementUtils.findMergedAnnotation(method, QueuedEventListener.class));
    } catch (IllegalStateException | LinkageError e) {
      // A library's bean may have a method whose signature names an optional class.
      LogFactory.getLog(ListenerMethod.class).debug("Cannot list the methods of " + type, e);
      return Map.of();
    }
  }

  private static boolean isPlatforms(Class<?> type) {
    return type.getName().startsWith("java.") || type.getName().startsWith("org.springframework.");
  }

  /** Looks inside a batch's {@code List}, and inside a {@code Message}. */
  private static ResolvableType eventType(String name, Method method, Class<?> owner) {
    if (method.getParameterCount() == 0) {
      throw new ConfigurationException(
          "The event listener " + name + " has no parameter.",
          "Make the event its first parameter.");
    }
    ResolvableType type = ResolvableType.forMethodParameter(method, 0, owner);
    for (Class<?> wrapper : List.of(List.class, Message.class)) {
      type = type.toClass() == wrapper ? type.getGeneric() : type;
    }
    Class<?> raw = type.toClass();
    boolean tooWide =
        raw.getName().startsWith("jakarta.jms.")
            || (isPlatforms(raw) && !Modifier.isFinal(raw.getModifiers()));
    if (tooWide || raw.isPrimitive() || raw.isArray()) {
      throw new ConfigurationException(
          "The event listener %s cannot take a %s, which does not say what events it is for."
              .formatted(name, raw.getTypeName()),
          "Make its first parameter one of the application's events, or a supertype of its own that they share.");
    }
    return type;
  }

  /** A future or a publisher of nothing is no result. */
  private static void checkResult(String name, Method method) {
    ResolvableType result = ResolvableType.forMethodParameter(new MethodParameter(method, -1));
    if (!NO_RESULT.contains(result.toClass().getName())
        && !NO_RESULT.contains(result.getGeneric().toClass().getName())) {
      throw new ConfigurationException(
          "The event listener " + name + " returns a value, which nobody would receive.",
          "Make the method void, and publish further events with an ApplicationEventPublisher.");
    }
  }
}
