package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.policy.Words;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.convert.ConversionException;
import org.springframework.util.ClassUtils;
import org.springframework.util.unit.DataSize;

/** Converts the text of a setting to its type. */
final class Values {

  private static final String NUMBER = "[+-]?\\d+";

  private Values() {}

  static Object convert(String key, String text, Class<?> type) {
    try {
      if (type == Duration.class) {
        return duration(key, text);
      }
      if (type == DataSize.class) {
        return DataSize.parse(text.toUpperCase(Locale.ROOT));
      }
      if (type == Path.class) {
        return Path.of(text);
      }
      return Objects.requireNonNull(
          ApplicationConversionService.getSharedInstance().convert(text, type));
    } catch (IllegalArgumentException | ConversionException e) {
      throw new ConfigurationException(
          key + " cannot be '" + text + "'.",
          "Set it to " + expected(ClassUtils.resolvePrimitiveIfNecessary(type)) + ".",
          e);
    }
  }

  private static Duration duration(String key, String text) {
    if (!text.matches(NUMBER)) {
      return DurationStyle.detectAndParse(text);
    }
    if (key.equals("rm.sweeper.interval")) {
      return Duration.ofSeconds(Long.parseLong(text));
    }
    throw new ConfigurationException(
        key + " is '" + text + "', a duration with no unit.",
        "Write " + text + "ms, " + text + "s, " + text + "m, " + text + "h or " + text + "d.");
  }

  private static String expected(Class<?> type) {
    if (type.isEnum()) {
      return "one of "
          + Arrays.stream(type.getEnumConstants())
              .filter(
                  constant -> constant != QueueKind.SUBSCRIPTION && constant != QueueKind.TEMPORARY)
              .map(constant -> Words.of((Enum<?>) constant))
              .collect(Collectors.joining(", "));
    }
    return switch (type.getSimpleName()) {
      case "Duration" -> "a whole number and a unit, such as 500ms, 30s or 5m";
      case "DataSize" -> "a whole number and a unit, such as 512KB, 16MB or 1GB";
      case "Boolean" -> "true or false";
      case "Double" -> "a number such as 2 or 0.5";
      case "Path" -> "the path of a directory";
      default -> "a whole number";
    };
  }
}
