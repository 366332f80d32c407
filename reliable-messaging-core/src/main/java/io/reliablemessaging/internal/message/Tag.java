package io.reliablemessaging.internal.message;

/**
 * The byte before each stored value, which gives its type. Stored data depends on these numbers.
 */
final class Tag {
  static final byte NULL = 0;
  static final byte FALSE = 1;
  static final byte TRUE = 2;
  static final byte BYTE = 3;
  static final byte SHORT = 4;
  static final byte CHAR = 5;
  static final byte INT = 6;
  static final byte LONG = 7;
  static final byte FLOAT = 8;
  static final byte DOUBLE = 9;
  static final byte BYTES = 10;
  static final byte LATIN_1 = 11;
  static final byte UTF_8 = 12;

  /** Raw code units, for a string with a lone surrogate, which no charset keeps. */
  static final byte CHARS = 13;

  private Tag() {}
}
