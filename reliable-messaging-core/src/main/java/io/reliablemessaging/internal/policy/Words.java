package io.reliablemessaging.internal.policy;

import java.util.Arrays;
import java.util.Locale;

/**
 * Constants and properties as settings and requests spell them. Stored settings depend on the
 * spelling.
 */
public final class Words {

  private Words() {}

  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** The key of a property such as {@code maxInFlight}. */
  public static String ofProperty(String name) {
    return name.replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT);
  }

  /** Reads {@code in-flight}, and also {@code inFlight}, which is how the counts spell it. */
  public static <E extends Enum<E>> E parse(Class<E> type, String parameter, String word) {
    for (E constant : type.getEnumConstants()) {
      if (constant.name().replace("_", "").equalsIgnoreCase(word.replaceAll("[-_]", ""))) {
        return constant;
      }
    }
    throw new IllegalArgumentException(
        "The %s '%s' is not one of %s."
            .formatted(
                parameter, word, Arrays.stream(type.getEnumConstants()).map(Words::of).toList()));
  }
}
