package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.policy.Words;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.util.PlaceholderResolutionException;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;

/** What one property source gives for one setting: a line, or several for a list. */
record Value(String key, Class<?> type, List<Written> lines) {

  /** Returns what the Binder is to convert, or null, which leaves the setting at its default. */
  @Nullable Object resolve(Environment environment) {
    String text = text(environment);
    if (text.isEmpty()) {
      return null;
    }
    if (type == List.class) {
      return List.of(StringUtils.tokenizeToStringArray(text, ","));
    }
    if (type == Path.class) {
      // Given as text, the Binder would prefer a class-path resource of that name.
      return new File(text);
    }
    if (type == Duration.class && text.matches("[+-]?\\d+")) {
      if (key.equals("rm.sweeper.interval")) {
        return text + "s";
      }
      throw new ConfigurationException(
          key + " is '" + text + "', a duration with no unit.",
          "Write " + text + "ms, " + text + "s, " + text + "m, " + text + "h or " + text + "d.");
    }
    return type == DataSize.class ? text.toUpperCase(Locale.ROOT) : text;
  }

  String text(Environment environment) {
    try {
      List<String> texts =
          lines.stream()
              .sorted(Comparator.comparingInt(line -> Spelling.index(line.key())))
              .map(line -> text(line, environment))
              .distinct()
              .toList();
      if (texts.size() > 1 && type != List.class) {
        throw new ConfigurationException(
            key + " is given different values: " + lines + ".", "Keep one of them.");
      }
      return String.join(",", texts);
    } catch (PlaceholderResolutionException e) {
      throw new ConfigurationException(
          key + " has a placeholder with no value: " + e.getMessage() + ".",
          "Define that property or environment variable.",
          e);
    }
  }

  /**
   * A schedule's body must arrive as it was written, and YAML reads 1.10 as 1.1 and no as false.
   */
  private String text(Written line, Environment environment) {
    if (!key.endsWith(".body")) {
      return environment.resolveRequiredPlaceholders(line.value()).strip();
    }
    String exact = line.exact();
    if (exact == null) {
      throw notText(key);
    }
    return environment.resolveRequiredPlaceholders(exact);
  }

  static ConfigurationException notText(String key) {
    return new ConfigurationException(
        key + " was read as a map, a list, a number or a boolean, and not as text.",
        "Put it in quotes, as in body: '{\"id\": 17}' or body: '17'.");
  }

  static ConfigurationException malformed(String key, String text, Class<?> type, Exception cause) {
    return new ConfigurationException(
        key + " cannot be '" + text + "'.", "Set it to " + expected(type) + ".", cause);
  }

  private static String expected(Class<?> type) {
    if (type.isEnum()) {
      return Arrays.stream(type.getEnumConstants())
          .filter(constant -> constant != QueueKind.SUBSCRIPTION && constant != QueueKind.TEMPORARY)
          .map(constant -> Words.of((Enum<?>) constant))
          .collect(Collectors.joining(", ", "one of ", ""));
    }
    return switch (type.getSimpleName()) {
      case "Duration" -> "a whole number and a unit, such as 500ms, 30s or 5m";
      case "DataSize" -> "a whole number and a unit, such as 512KB, 16MB or 1GB";
      case "Boolean", "boolean" -> "true or false";
      case "Double" -> "a number such as 2 or 0.5";
      case "Path" -> "the path of a directory";
      default -> "a whole number";
    };
  }
}
