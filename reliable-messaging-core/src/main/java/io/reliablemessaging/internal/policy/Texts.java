package io.reliablemessaging.internal.policy;

/** Bounds text that the application wrote. */
public final class Texts {

  private Texts() {}

  /** The start of a text, with at most so many chars and never half a surrogate pair. */
  public static String cut(String text, int longest) {
    if (text.length() <= longest) {
      return text;
    }
    return text.substring(
        0, Character.isLowSurrogate(text.charAt(longest)) ? longest - 1 : longest);
  }
}
