package io.reliablemessaging.internal.selector;

import org.jspecify.annotations.Nullable;

/** Arithmetic with Java's numeric promotion, except that whole numbers are always longs. */
enum Operator {
  ADD("+"),
  SUBTRACT("-"),
  MULTIPLY("*"),
  DIVIDE("/");

  final String symbol;

  Operator(String symbol) {
    this.symbol = symbol;
  }

  /** Returns null, which is unknown, for a whole number divided by zero. */
  @Nullable Number apply(Number a, Number b) {
    if (a instanceof Double || b instanceof Double) {
      return approximate(a.doubleValue(), b.doubleValue());
    }
    if (a instanceof Float || b instanceof Float) {
      return (float) approximate(a.floatValue(), b.floatValue());
    }
    return this == DIVIDE && b.longValue() == 0 ? null : exact(a.longValue(), b.longValue());
  }

  private double approximate(double a, double b) {
    return switch (this) {
      case ADD -> a + b;
      case SUBTRACT -> a - b;
      case MULTIPLY -> a * b;
      case DIVIDE -> a / b;
    };
  }

  private long exact(long a, long b) {
    return switch (this) {
      case ADD -> a + b;
      case SUBTRACT -> a - b;
      case MULTIPLY -> a * b;
      case DIVIDE -> a / b;
    };
  }
}
