package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.policy.Ownership;
import io.reliablemessaging.internal.policy.Setting;
import io.reliablemessaging.internal.policy.SettingsRules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Builds validated settings from every {@code rm} key in an environment. */
public final class SettingsReader {

  private SettingsReader() {}

  /**
   * Reads the settings. The beans' listeners show how to spell the queues that environment
   * variables name.
   *
   * @throws ConfigurationException naming the first key that is unknown, malformed or contradictory
   */
  public static ReliableMessagingSettings read(
      ConfigurableEnvironment environment, ConfigurableListableBeanFactory beans) {
    List<Written> lines = Written.allIn(environment);
    Variables variables = new Variables(lines, environment, beans);
    // For the node and for each queue, topic and schedule: its part of each property source.
    Map<Address, Map<String, Map<String, Value>>> parts = new LinkedHashMap<>();
    for (Written line : lines) {
      Address address = line.isVariable() ? variables.parse(line.key()) : Address.of(line);
      Map<String, Value> part =
          parts
              .computeIfAbsent(address.with(null), owner -> new LinkedHashMap<>())
              .computeIfAbsent(line.source(), source -> new HashMap<>());
      Setting setting = address.setting();
      if (setting != null) {
        Value empty = new Value(address.toString(), setting.type(), new ArrayList<>());
        part.computeIfAbsent(setting.key(), key -> empty).lines().add(line);
      }
    }
    ReliableMessagingSettings settings = new ReliableMessagingSettings();
    parts.forEach((owner, sources) -> bind(owner.beanIn(settings), sources.values(), environment));
    if (settings.getApplicationName() == null) {
      settings.setApplicationName(applicationName(environment, beans));
    }
    SettingsRules.check(settings);
    return settings;
  }

  private static void bind(
      Object bean, Collection<Map<String, Value>> sources, Environment environment) {
    Binder binder =
        new Binder(
            sources.stream()
                .<ConfigurationPropertySource>map(MapConfigurationPropertySource::new)
                .toList(),
            given -> given instanceof Value value ? value.resolve(environment) : given);
    try {
      binder.bind("", Bindable.ofInstance(bean));
    } catch (BindException e) {
      if (e.getCause() instanceof ConfigurationException refusal) {
        throw refusal;
      }
      throw e.getProperty() != null && e.getProperty().getValue() instanceof Value value
          ? Value.malformed(value.key(), value.text(environment), value.type(), e)
          : e;
    }
  }

  /** Reads one switch, for conditions, which run before the settings exist. */
  public static boolean flag(Environment environment, String key, boolean fallback) {
    try {
      return Binder.get(environment).bind(key, Boolean.class).orElseGet(() -> fallback);
    } catch (BindException e) {
      throw Value.malformed(key, text(environment, key), Boolean.class, e);
    }
  }

  public static boolean isSet(Environment environment, String key) {
    return !text(environment, key).isEmpty();
  }

  private static String text(Environment environment, String key) {
    return Binder.get(environment).bind(key, String.class).orElseGet(() -> "").strip();
  }

  /** The default of rm.application-name. */
  private static @Nullable String applicationName(
      Environment environment, ConfigurableListableBeanFactory beans) {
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
