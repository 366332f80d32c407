package io.reliablemessaging.boot.internal.listener;

import io.reliablemessaging.listener.QueuedEventListener;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.LazyInitializationExcludeFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.io.Resource;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.classreading.CachingMetadataReaderFactory;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.filter.AbstractTypeHierarchyTraversingFilter;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.annotation.JmsListeners;
import org.springframework.jms.listener.MessageListenerContainer;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** Nothing asks for a listener's bean, so under lazy initialization it would never listen. */
final class EagerListeners implements LazyInitializationExcludeFilter {

  /** A {@code @Bean} method may declare any supertype of these, which shows no annotation. */
  private final SingletonSupplier<List<Class<?>>> listenerClasses;

  EagerListeners(ApplicationContext context) {
    this.listenerClasses = SingletonSupplier.of(() -> scan(context));
  }

  @Override
  public boolean isExcluded(String name, BeanDefinition definition, Class<?> type) {
    return MessageListenerContainer.class.isAssignableFrom(type)
        || hasListenerMethod(type)
        || listenerClasses.obtain().stream().anyMatch(type::isAssignableFrom);
  }

  private static boolean hasListenerMethod(Class<?> type) {
    return AnnotationUtils.isCandidateClass(type, JmsListener.class)
        && Arrays.stream(ReflectionUtils.getUniqueDeclaredMethods(type))
            .anyMatch(
                method ->
                    AnnotatedElementUtils.hasAnnotation(method, JmsListener.class)
                        || AnnotatedElementUtils.hasAnnotation(method, JmsListeners.class));
  }

  /** The classes in the application's packages that declare or inherit a listener method. */
  private static List<Class<?>> scan(ApplicationContext context) {
    var readers = new CachingMetadataReaderFactory(context);
    var listens =
        new AbstractTypeHierarchyTraversingFilter(true, true) {
          @Override
          protected boolean matchSelf(MetadataReader reader) {
            AnnotationMetadata type = reader.getAnnotationMetadata();
            return type.hasAnnotatedMethods(JmsListener.class.getName())
                || type.hasAnnotatedMethods(JmsListeners.class.getName())
                || type.hasAnnotatedMethods(QueuedEventListener.class.getName());
          }
        };
    List<Class<?>> found = new ArrayList<>();
    List<String> packages =
        AutoConfigurationPackages.has(context) ? AutoConfigurationPackages.get(context) : List.of();
    for (String name : packages.stream().filter(one -> !one.isEmpty()).toList()) {
      try {
        for (Resource file :
            context.getResources("classpath*:" + name.replace('.', '/') + "/**/*.class")) {
          MetadataReader reader = readers.getMetadataReader(file);
          String type = reader.getClassMetadata().getClassName();
          if (listens.match(reader, readers)
              && ClassUtils.isPresent(type, context.getClassLoader())) {
            found.add(ClassUtils.resolveClassName(type, context.getClassLoader()));
          }
        }
      } catch (IOException | IllegalStateException e) {
        LogFactory.getLog(EagerListeners.class).warn("Listeners in " + name + " may stay lazy", e);
      }
    }
    return found;
  }
}
