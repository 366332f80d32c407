package io.reliablemessaging.boot.internal.settings;

import io.reliablemessaging.ConfigurationException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Compares keys regardless of case, hyphens and underscores, and suggests what a typo meant. */
final class Spelling {

  private static final int TYPOS = 2;

  private Spelling() {}

  static String relaxed(String text) {
    return text.toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
  }

  /** The form in which an environment variable, which has no punctuation, can be compared. */
  static String letters(String text) {
    return text.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}]", "");
  }

  /** The key that the text is within two typos of. */
  static Optional<Key> nearest(List<Key> keys, String text) {
    String given = letters(text);
    return keys.stream()
        .filter(key -> distance(letters(key.name()), given) <= TYPOS)
        .min(Comparator.comparingInt(key -> distance(letters(key.name()), given)));
  }

  static ConfigurationException unknown(String written, Optional<Key> meant, List<Key> choices) {
    return new ConfigurationException(
        written + " is not a setting of Reliable Messaging.",
        meant
            .map(key -> "Did you mean " + key.name() + "?")
            .orElseGet(
                () ->
                    "Remove it, or use one of: "
                        + String.join(
                            ", ",
                            choices.stream()
                                .map(Key::name)
                                .map(name -> name.replaceFirst("^defaults\\..*", "defaults.*"))
                                .distinct()
                                .toList())
                        + "."));
  }

  /** Levenshtein distance. */
  private static int distance(String a, String b) {
    int[] row = new int[b.length() + 1];
    for (int j = 0; j < row.length; j++) {
      row[j] = j;
    }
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
