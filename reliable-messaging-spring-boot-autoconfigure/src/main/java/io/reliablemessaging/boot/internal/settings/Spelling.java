package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.internal.policy.Setting;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Compares keys regardless of case, hyphens and underscores, and suggests what a typo meant. */
final class Spelling {

  private static final int TYPOS = 2;
  private static final Pattern INDEX = Pattern.compile("[\\[._](\\d{1,9})[]_]?$");

  private Spelling() {}

  static String relaxed(String text) {
    return text.toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
  }

  /** The form in which an environment variable, which has no punctuation, can be compared. */
  static String letters(String text) {
    return text.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}]", "");
  }

  /** The position in a list, or 0 if the key has none. */
  static int index(String key) {
    Matcher index = INDEX.matcher(key);
    return index.find() ? Integer.parseInt(index.group(1)) : 0;
  }

  /** The setting whose key has the same form as the text. A list's key may end in an index. */
  static Optional<Setting> find(List<Setting> settings, String text, UnaryOperator<String> form) {
    String whole = form.apply(text);
    String list = form.apply(INDEX.matcher(text).replaceFirst(""));
    return settings.stream()
        .filter(each -> form.apply(each.key()).equals(each.type() == List.class ? list : whole))
        .findFirst();
  }

  /** The setting that the text is within two typos of. */
  static Optional<Setting> nearest(List<Setting> settings, String text) {
    String given = letters(text);
    return settings.stream()
        .filter(each -> distance(letters(each.key()), given) <= TYPOS)
        .min(Comparator.comparingInt(each -> distance(letters(each.key()), given)));
  }

  /** Suggests what was meant, or else lists the choices and adds the advice. */
  static ConfigurationException unknown(
      String written, Optional<Setting> meant, List<Setting> choices, String advice) {
    String list =
        choices.stream()
            .map(each -> each.key().replaceFirst("^defaults\\..*", "defaults.*"))
            .distinct()
            .collect(Collectors.joining(", ", "Remove it, or use one of: ", "." + advice));
    return new ConfigurationException(
        written + " is not a setting of Reliable Messaging.",
        meant.map(setting -> "Did you mean " + setting.key() + "?").orElse(list));
  }

  /** Levenshtein distance. */
  private static int distance(String a, String b) {
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j < row.length; j++) {
        int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
