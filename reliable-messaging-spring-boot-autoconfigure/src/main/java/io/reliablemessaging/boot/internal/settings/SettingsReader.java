package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.policy.QueueNames;
import io.reliablemessaging.internal.policy.SettingsRules;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.util.PlaceholderResolutionException;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/** Builds validated settings from every {@code rm} key in an environment. */
public final class SettingsReader {

  private final ConfigurableEnvironment environment;
  private final List<Written> written;
  private final Map<Written, Address> addresses = new HashMap<>();

  private SettingsReader(ConfigurableEnvironment environment) {
    this.environment = environment;
    this.written = Written.allIn(environment);
  }

  /**
   * Reads the settings. The beans' listeners show how to spell the queues that environment
   * variables name.
   *
   * @throws ConfigurationException naming the first key that is unknown, malformed or contradictory
   */
  public static ReliableMessagingSettings read(
      ConfigurableEnvironment environment, ListableBeanFactory beans) {
    SettingsReader reader = new SettingsReader(environment);
    reader.parse(beans);
    ReliableMessagingSettings settings = reader.bind();
    if (settings.getApplicationName() == null) {
      settings.setApplicationName(ApplicationName.of(environment, beans));
    }
    SettingsRules.check(settings);
    return settings;
  }

  /** Reads one switch, for conditions, which run before the settings exist. */
  public static boolean flag(Environment environment, String key, boolean fallback) {
    String text = text(environment, key);
    return text.isEmpty() ? fallback : (Boolean) Values.convert(key, text, Boolean.class);
  }

  public static boolean isSet(Environment environment, String key) {
    return !text(environment, key).isEmpty();
  }

  private static String text(Environment environment, String key) {
    return Binder.get(environment).bind(key, String.class).orElseGet(() -> "").strip();
  }

  /**
   * Variables come second, because their names are matched with those that the other keys spell.
   */
  private void parse(ListableBeanFactory beans) {
    written.stream()
        .filter(entry -> !entry.isVariable())
        .forEach(
            entry -> addresses.put(entry, DottedKeys.parse(entry.key(), entry.value().isEmpty())));
    Variables variables = new Variables(SingletonSupplier.of(() -> knownNames(beans))::obtain);
    Map<Written, Address> parsed = new HashMap<>();
    for (Written entry : written) {
      Address address =
          entry.isVariable() ? variables.parse(entry.key(), fillsPlaceholder(entry.key())) : null;
      if (address != null) {
        parsed.put(entry, address);
      }
    }
    addresses.putAll(parsed);
  }

  private boolean fillsPlaceholder(String variable) {
    return written.stream()
        .map(Written::value)
        .anyMatch(
            value ->
                value.contains("${" + variable + "}") || value.contains("${" + variable + ":"));
  }

  private Set<String> knownNames(ListableBeanFactory beans) {
    Set<String> names = new HashSet<>(ListenerNames.in(beans, environment));
    addresses.forEach(
        (entry, address) -> {
          names.add(address.name());
          if (address.key() != null && address.key().name().endsWith("dead-letter-queue")) {
            names.add(environment.resolvePlaceholders(entry.value()));
          }
        });
    names.add(QueueNames.DLQ);
    return names;
  }

  private ReliableMessagingSettings bind() {
    Map<Address, List<Written>> winners = new LinkedHashMap<>();
    for (Written entry : written) {
      Address address = addresses.get(entry);
      if (address != null) {
        List<Written> entries = winners.computeIfAbsent(address, unused -> new ArrayList<>());
        if (entries.isEmpty() || entries.get(0).source().equals(entry.source())) {
          entries.add(entry);
        }
      }
    }
    ReliableMessagingSettings settings = new ReliableMessagingSettings();
    winners.forEach((address, entries) -> set(address.beanIn(settings), address, entries));
    return settings;
  }

  /** An empty value leaves the setting at its default. */
  private void set(Object bean, Address address, List<Written> entries) {
    Key key = address.key();
    if (key == null) {
      return;
    }
    List<String> texts =
        entries.stream()
            .sorted(Comparator.comparingInt(Written::index))
            .map(this::resolve)
            .distinct()
            .toList();
    if (key.isList()) {
      PropertyAccessorFactory.forBeanPropertyAccess(bean)
          .setPropertyValue(
              key.path(),
              texts.stream()
                  .flatMap(text -> Stream.of(StringUtils.tokenizeToStringArray(text, ",")))
                  .toList());
    } else if (texts.size() > 1) {
      throw new ConfigurationException(
          address + " is given different values: " + entries + ".", "Keep one of them.");
    } else if (!texts.get(0).isEmpty()) {
      PropertyAccessorFactory.forBeanPropertyAccess(bean)
          .setPropertyValue(
              key.path(), Values.convert(address.toString(), texts.get(0), key.type()));
    }
  }

  private String resolve(Written entry) {
    try {
      return environment.resolveRequiredPlaceholders(entry.value()).strip();
    } catch (PlaceholderResolutionException e) {
      throw new ConfigurationException(
          entry.key() + " has a placeholder with no value: " + e.getMessage() + ".",
          "Define that property or environment variable.",
          e);
    }
  }
}
