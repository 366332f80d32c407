package io.reliablemessaging.internal.selector;

import io.reliablemessaging.internal.message.PropertyRules;
import jakarta.jms.InvalidSelectorException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a selector into tokens, one at a time. */
final class Lexer {
  /** A symbol is an operator, a bracket, a comma or a reserved word in capitals. */
  enum Kind {
    SYMBOL,
    NAME,
    QUOTED_NAME,
    STRING,
    NUMBER,
    END
  }

  private static final Pattern NUMBER =
      Pattern.compile(
          "0[xX]\\p{XDigit}++[lL]?|(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?[lLfFdD]?");
  private static final List<String> SYMBOLS =
      List.of("<>", "<=", ">=", "=", "<", ">", "+", "-", "*", "/", "(", ")", ",");

  private final String source;
  private int start;
  private int end;
  private Kind kind = Kind.END;
  private String text = "";

  Lexer(String source) throws InvalidSelectorException {
    this.source = source;
    advance();
  }

  boolean at(Kind wanted) {
    return kind == wanted;
  }

  /** Consumes the current token if it is this symbol. */
  boolean accept(String symbol) throws InvalidSelectorException {
    boolean found = kind == Kind.SYMBOL && text.equals(symbol);
    if (found) {
      advance();
    }
    return found;
  }

  void expect(String symbol) throws InvalidSelectorException {
    if (!accept(symbol)) {
      throw error("expected " + symbol);
    }
  }

  /** Consumes the current token and returns its text, without any quotes. */
  String take() throws InvalidSelectorException {
    String taken = text;
    advance();
    return taken;
  }

  String takeString() throws InvalidSelectorException {
    if (kind != Kind.STRING) {
      throw error("expected a string in single quotes");
    }
    return take();
  }

  /** The sign belongs to the literal, because the smallest long has no positive twin. */
  Number takeNumber(boolean negative) throws InvalidSelectorException {
    try {
      Number number = parseNumber(negative ? "-" : "", text.toLowerCase(Locale.ROOT));
      if (Double.isInfinite(number.doubleValue())) {
        throw error("the number is out of range");
      }
      advance();
      return number;
    } catch (NumberFormatException e) {
      throw error("the number is malformed or out of range");
    }
  }

  /** The selector's text is left out: it may be long, and may hold private values. */
  InvalidSelectorException error(String problem) {
    String place = start < source.length() ? "at character " + (start + 1) : "at its end";
    return new InvalidSelectorException("Invalid selector " + place + ": " + problem);
  }

  private static Number parseNumber(String sign, String literal) {
    boolean hex = literal.startsWith("0x");
    if (!hex && literal.endsWith("f")) {
      return Float.valueOf(sign + literal);
    }
    if (!hex && (literal.contains(".") || literal.contains("e") || literal.endsWith("d"))) {
      return Double.valueOf(sign + literal);
    }
    String digits = literal.endsWith("l") ? literal.substring(0, literal.length() - 1) : literal;
    if (!digits.startsWith("0")) {
      return Long.valueOf(sign + digits);
    }
    long bits =
        hex ? Long.parseUnsignedLong(digits.substring(2), 16) : Long.parseUnsignedLong(digits, 8);
    return sign.isEmpty() ? bits : -bits;
  }

  private void advance() throws InvalidSelectorException {
    while (end < source.length() && Character.isWhitespace(source.charAt(end))) {
      end++;
    }
    start = end;
    if (start == source.length()) {
      kind = Kind.END;
      return;
    }
    int first = source.codePointAt(start);
    if (first == '\'' || first == '"') {
      kind = first == '"' ? Kind.QUOTED_NAME : Kind.STRING;
      text = scanQuoted(Character.toString(first));
    } else if (Character.isJavaIdentifierStart(first)) {
      scanWord();
    } else {
      scanSymbolOrNumber();
    }
  }

  private String scanQuoted(String quote) throws InvalidSelectorException {
    do {
      end = source.indexOf(quote, end + 1) + 1;
      if (end == 0) {
        throw error("the closing quote is missing");
      }
    } while (source.startsWith(quote, end));
    return source.substring(start + 1, end - 1).replace(quote + quote, quote);
  }

  private void scanWord() {
    while (end < source.length() && Character.isJavaIdentifierPart(source.codePointAt(end))) {
      end = source.offsetByCodePoints(end, 1);
    }
    String word = source.substring(start, end);
    kind = PropertyRules.isSelectorWord(word) ? Kind.SYMBOL : Kind.NAME;
    text = kind == Kind.SYMBOL ? word.toUpperCase(Locale.ROOT) : word;
  }

  private void scanSymbolOrNumber() throws InvalidSelectorException {
    for (String symbol : SYMBOLS) {
      if (source.startsWith(symbol, start)) {
        kind = Kind.SYMBOL;
        text = symbol;
        end += symbol.length();
        return;
      }
    }
    Matcher number = NUMBER.matcher(source).region(start, source.length());
    if (!number.lookingAt()) {
      throw error(
          switch (source.charAt(start)) {
            case '!' -> "write <> or NOT instead of !";
            case '.' -> "put a property name with dots in double quotes";
            default -> "unexpected character";
          });
    }
    kind = Kind.NUMBER;
    text = number.group();
    end = number.end();
  }
}
