package io.reliablemessaging.boot.internal.relay;

import io.reliablemessaging.ConfigurationException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Finds the application's bean for one relay queue.
 *
 * @param key that of the queue's settings, for errors
 * @param name its {@code target.bean}
 */
record Lookup(ListableBeanFactory beans, String key, @Nullable String name) {

  /** The application has no bean that would do. */
  static final class NoBean extends RuntimeException {

    private static final long serialVersionUID = 1L;

    final String problem;
    final String cure;

    NoBean(String problem, String cure) {
      super(problem);
      this.problem = problem;
      this.cure = cure;
    }
  }

  static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, Lookup.class.getClassLoader());
  }

  void require(String className, String starter) {
    if (!isPresent(className)) {
      throw new ConfigurationException(
          key + ".target.type needs " + className + ", which is not on the class path.",
          "Add the dependency " + starter + ".");
    }
  }

  /**
   * The named bean, or else the one template, or else the one factory.
   *
   * @param fits whether a template may be taken without being named
   */
  <T, F> T template(Class<T> type, Class<F> factoryType, Function<F, T> wrap, Predicate<T> fits) {
    String wanted = type.getSimpleName() + " or " + factoryType.getName();
    if (name != null) {
      if (!beans.containsBean(name)) {
        throw new NoBean(
            key + ".target.bean is '" + name + "', and no bean has that name.",
            "Name a " + wanted + ".");
      }
      Object bean = beans.getBean(name);
      if (!type.isInstance(bean) && !factoryType.isInstance(bean)) {
        throw new ConfigurationException(
            key + ".target.bean names a " + bean.getClass().getName() + ".",
            "Name a " + wanted + ", or correct " + key + ".target.type.");
      }
      return type.isInstance(bean) ? type.cast(bean) : wrap.apply(factoryType.cast(bean));
    }
    T template = single(type, fits);
    if (template != null) {
      return template;
    }
    F factory = single(factoryType, one -> fits.test(wrap.apply(one)));
    if (factory == null) {
      throw new NoBean(
          key + " is a relay queue, and the application has no " + wanted + " of a broker.",
          "Add the broker's Spring Boot starter, or declare such a bean.");
    }
    return wrap.apply(factory);
  }

  private <T> @Nullable T single(Class<T> type, Predicate<T> fits) {
    T primary = beans.getBeanProvider(type).getIfUnique();
    if (primary != null && fits.test(primary)) {
      return primary;
    }
    Map<String, T> found =
        new LinkedHashMap<>(BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, type));
    found.values().removeIf(fits.negate());
    if (found.size() > 1) {
      throw new ConfigurationException(
          key + " could relay through any of the beans " + found.keySet() + ".",
          "Name one in " + key + ".target.bean.");
    }
    return found.values().stream().findAny().orElse(null);
  }
}
