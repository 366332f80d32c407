package io.reliablemessaging.internal.selector;

/** The comparison operators. Values of unlike types satisfy none of them, not even {@code <>}. */
enum Relation {
  EQUAL("="),
  NOT_EQUAL("<>"),
  LESS("<"),
  AT_MOST("<="),
  GREATER(">"),
  AT_LEAST(">=");

  final String symbol;

  Relation(String symbol) {
    this.symbol = symbol;
  }

  boolean needsNumbers() {
    return this != EQUAL && this != NOT_EQUAL;
  }

  boolean holds(Object left, Object right) {
    if (left instanceof Number a && right instanceof Number b) {
      if (a instanceof Double || b instanceof Double) {
        return orders(a.doubleValue(), b.doubleValue());
      }
      if (a instanceof Float || b instanceof Float) {
        return orders(a.floatValue(), b.floatValue());
      }
      return orders(Long.compare(a.longValue(), b.longValue()), 0);
    }
    return !needsNumbers()
        && left.getClass() == right.getClass()
        && left.equals(right) == (this == EQUAL);
  }

  private boolean orders(double a, double b) {
    return switch (this) {
      case EQUAL -> a == b;
      case NOT_EQUAL -> a != b;
      case LESS -> a < b;
      case AT_MOST -> a <= b;
      case GREATER -> a > b;
      case AT_LEAST -> a >= b;
    };
  }
}
