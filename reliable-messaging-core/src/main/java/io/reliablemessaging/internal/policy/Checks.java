package io.reliablemessaging.internal.policy;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.QueueSettings;
import jakarta.jms.InvalidDestinationException;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks on single values, whose errors name the key under a common prefix. */
record Checks(String prefix) {

  private static final Pattern SYSTEM_NAME = Pattern.compile("[a-z][a-z0-9_]{0,29}");
  private static final Pattern TOKEN = Pattern.compile("[!-~]+");

  /** Keeps sums of times, in nanoseconds too, far from overflow. */
  private static final long LONGEST_DAYS = 36_500;

  String of(String key) {
    return prefix + "." + key;
  }

  <T> void require(String key, @Nullable T value, Predicate<T> valid, String expected) {
    if (value != null && !valid.test(value)) {
      throw new ConfigurationException(
          of(key) + " cannot be '" + Setting.text(value) + "'.", "Set it to " + expected + ".");
    }
  }

  void range(String key, @Nullable Integer value, int least, int most) {
    require(key, value, number -> number >= least && number <= most, least + " to " + most);
  }

  void time(String key, @Nullable Duration value, long leastMillis) {
    time(key, value, leastMillis, LONGEST_DAYS);
  }

  void time(String key, @Nullable Duration value, long leastMillis, long mostDays) {
    require(
        key,
        value,
        time ->
            time.compareTo(Duration.ofMillis(leastMillis)) >= 0
                && time.compareTo(Duration.ofDays(mostDays)) <= 0,
        "a time from " + leastMillis + "ms to " + mostDays + "d");
  }

  void limit(String key, @Nullable Number value) {
    require(
        key,
        value,
        number ->
            number.doubleValue() == QueueSettings.NO_LIMIT
                || (number.doubleValue() > 0 && Double.isFinite(number.doubleValue())),
        "more than 0, or to -1 to take the limit off");
  }

  /** The name goes into SQL as the prefix of the tables, where databases differ on capitals. */
  void systemName(String key, @Nullable String value) {
    require(
        key,
        value,
        SYSTEM_NAME.asMatchPredicate(),
        "at most 30 lower-case letters a-z, digits and underscores, starting with a letter");
  }

  void token(String key, @Nullable String value) {
    if (value != null && !TOKEN.matcher(value).matches()) {
      throw new ConfigurationException(
          of(key) + " has a token that is empty or cannot be sent in an HTTP header.",
          "Use visible ASCII characters and no spaces.");
    }
  }

  static void queueName(String key, @Nullable String value) {
    try {
      if (value != null) {
        QueueNames.check(value);
      }
    } catch (InvalidDestinationException e) {
      throw new ConfigurationException(
          key + " has a name that cannot be used.", String.valueOf(e.getMessage()), e);
    }
  }
}
