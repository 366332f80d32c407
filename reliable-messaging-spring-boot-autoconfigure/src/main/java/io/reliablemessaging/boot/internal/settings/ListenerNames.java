package io.reliablemessaging.boot.internal.settings;

import java.util.HashSet;
import java.util.Set;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.util.ReflectionUtils;

/** Finds the destinations of the application's listeners without creating any bean. */
final class ListenerNames {

  private ListenerNames() {}

  static Set<String> in(ListableBeanFactory beans, Environment environment) {
    Set<String> names = new HashSet<>();
    for (String bean : beans.getBeanDefinitionNames()) {
      Class<?> type = beans.getType(bean, false);
      if (type != null && !type.getName().startsWith("org.springframework.")) {
        ReflectionUtils.doWithMethods(
            type,
            method ->
                AnnotatedElementUtils.getMergedRepeatableAnnotations(method, JmsListener.class)
                    .forEach(
                        listener ->
                            names.add(environment.resolvePlaceholders(listener.destination()))),
            ReflectionUtils.USER_DECLARED_METHODS);
      }
    }
    return names;
  }
}
