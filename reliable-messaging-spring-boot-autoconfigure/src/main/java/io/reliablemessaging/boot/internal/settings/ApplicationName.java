package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.internal.policy.Ownership;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** The default of rm.application-name. */
final class ApplicationName {

  private ApplicationName() {}

  static @Nullable String of(Environment environment, ListableBeanFactory beans) {
    String name = environment.getProperty("spring.application.name", "").strip();
    if (!name.isEmpty()) {
      return name;
    }
    return Arrays.stream(beans.getBeanNamesForAnnotation(SpringBootConfiguration.class))
        .map(beans::getType)
        .filter(Objects::nonNull)
        .map(type -> Ownership.UNNAMED + ":" + ClassUtils.getUserClass(type).getName())
        .sorted()
        .findFirst()
        .orElse(null);
  }
}
