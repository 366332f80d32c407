package io.reliablemessaging.internal.selector;

import java.util.stream.IntStream;

/** A LIKE pattern. Matching takes at most the text's length times the pattern's, in steps. */
final class LikePattern {
  static final int MAX_LENGTH = 1_024;
  static final int NO_ESCAPE = -1;

  private static final int ANY_ONE = -2;
  private static final int ANY_RUN = -3;

  /** Code points and wildcards. */
  private final int[] elements;

  /** As on the brokers, an escape character before anything but a wildcard or itself is literal. */
  LikePattern(String pattern, int escape) {
    int[] source = pattern.codePoints().toArray();
    IntStream.Builder parsed = IntStream.builder();
    int i = 0;
    while (i < source.length) {
      int c = source[i++];
      if (c == escape
          && i < source.length
          && (source[i] == '%' || source[i] == '_' || source[i] == escape)) {
        parsed.add(source[i++]);
      } else {
        parsed.add(c == '%' ? ANY_RUN : c == '_' ? ANY_ONE : c);
      }
    }
    elements = parsed.build().toArray();
  }

  /** Only the latest {@code %} is ever retried: whatever an earlier one could take, it can too. */
  boolean matches(String text) {
    int element = 0;
    int position = 0;
    int afterRun = -1;
    int runEnd = 0;
    while (position < text.length()) {
      int c = text.codePointAt(position);
      if (element < elements.length && elements[element] == ANY_RUN) {
        afterRun = ++element;
        runEnd = position;
      } else if (element < elements.length
          && (elements[element] == c || elements[element] == ANY_ONE)) {
        element++;
        position += Character.charCount(c);
      } else if (afterRun == elements.length) {
        return true;
      } else if (afterRun >= 0) {
        runEnd += Character.charCount(text.codePointAt(runEnd));
        position = runEnd;
        element = afterRun;
      } else {
        return false;
      }
    }
    while (element < elements.length && elements[element] == ANY_RUN) {
      element++;
    }
    return element == elements.length;
  }
}
