package io.reliablemessaging.internal.selector;

import io.reliablemessaging.internal.selector.Expression.Calculation;
import io.reliablemessaging.internal.selector.Expression.Comparison;
import io.reliablemessaging.internal.selector.Expression.Identifier;
import io.reliablemessaging.internal.selector.Expression.IsNull;
import io.reliablemessaging.internal.selector.Expression.Junction;
import io.reliablemessaging.internal.selector.Expression.Literal;
import io.reliablemessaging.internal.selector.Expression.Not;
import io.reliablemessaging.internal.selector.Expression.Step;
import io.reliablemessaging.internal.selector.Expression.StringTest;
import io.reliablemessaging.internal.selector.Expression.Type;
import io.reliablemessaging.internal.selector.Lexer.Kind;
import jakarta.jms.InvalidSelectorException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;

/** Parses by recursive descent, from the loosest operator to the tightest, checking types. */
final class Parser {
  static final int MAX_NESTING = 100;

  private interface Rule {
    Expression parse() throws InvalidSelectorException;
  }

  private final Lexer tokens;
  private int nesting;

  private Parser(Lexer tokens) {
    this.tokens = tokens;
  }

  static Expression parse(String text) throws InvalidSelectorException {
    Parser parser = new Parser(new Lexer(text));
    Expression expression = parser.or();
    if (!parser.tokens.at(Kind.END)) {
      throw parser.tokens.error("expected AND, OR or the end");
    }
    return parser.require(Type.CONDITION, expression);
  }

  private Expression or() throws InvalidSelectorException {
    return junction("OR", this::and);
  }

  private Expression and() throws InvalidSelectorException {
    return junction("AND", this::not);
  }

  private Expression junction(String word, Rule operand) throws InvalidSelectorException {
    Expression first = operand.parse();
    if (!tokens.accept(word)) {
      return first;
    }
    List<Expression> operands = new ArrayList<>(List.of(require(Type.CONDITION, first)));
    do {
      operands.add(require(Type.CONDITION, operand.parse()));
    } while (tokens.accept(word));
    return new Junction(word.equals("OR"), operands);
  }

  private Expression not() throws InvalidSelectorException {
    return tokens.accept("NOT") ? new Not(require(Type.CONDITION, nested(this::not))) : predicate();
  }

  private Expression predicate() throws InvalidSelectorException {
    Expression left = sum();
    for (Relation relation : Relation.values()) {
      if (tokens.accept(relation.symbol)) {
        return comparison(left, relation);
      }
    }
    if (tokens.accept("IS")) {
      boolean negated = tokens.accept("NOT");
      tokens.expect("NULL");
      return negated ? new Not(new IsNull(left)) : new IsNull(left);
    }
    boolean negated = tokens.accept("NOT");
    if (tokens.accept("BETWEEN")) {
      return between(require(Type.NUMBER, left), negated);
    }
    if (tokens.accept("IN")) {
      return stringTest(left, in(), negated);
    }
    if (tokens.accept("LIKE")) {
      return stringTest(left, like(), negated);
    }
    if (negated) {
      throw tokens.error("expected BETWEEN, IN or LIKE");
    }
    return left;
  }

  private Expression comparison(Expression left, Relation relation)
      throws InvalidSelectorException {
    // Reading colour = "red" as two properties would quietly match nothing.
    if (tokens.at(Kind.QUOTED_NAME)) {
      throw tokens.error("write a string in single quotes; double quotes name a property");
    }
    Expression right = sum();
    if (relation.needsNumbers()) {
      return new Comparison(require(Type.NUMBER, left), relation, require(Type.NUMBER, right));
    }
    return new Comparison(
        left, relation, left.type() == Type.ANY ? right : require(left.type(), right));
  }

  private Expression between(Expression value, boolean negated) throws InvalidSelectorException {
    Expression low = require(Type.NUMBER, sum());
    tokens.expect("AND");
    Expression high = require(Type.NUMBER, sum());
    return new Junction(
        negated,
        List.of(
            new Comparison(value, negated ? Relation.LESS : Relation.AT_LEAST, low),
            new Comparison(value, negated ? Relation.GREATER : Relation.AT_MOST, high)));
  }

  private Expression stringTest(Expression value, Predicate<String> test, boolean negated)
      throws InvalidSelectorException {
    return new StringTest(require(Type.STRING, value), negated ? test.negate() : test);
  }

  private Predicate<String> in() throws InvalidSelectorException {
    Set<String> members = new HashSet<>();
    tokens.expect("(");
    do {
      members.add(tokens.takeString());
    } while (tokens.accept(","));
    tokens.expect(")");
    return members::contains;
  }

  private Predicate<String> like() throws InvalidSelectorException {
    String pattern = tokens.takeString();
    if (pattern.length() > LikePattern.MAX_LENGTH) {
      throw tokens.error("a LIKE pattern has at most " + LikePattern.MAX_LENGTH + " characters");
    }
    int escape = LikePattern.NO_ESCAPE;
    if (tokens.accept("ESCAPE")) {
      String character = tokens.takeString();
      if (character.codePointCount(0, character.length()) != 1) {
        throw tokens.error("ESCAPE takes exactly one character");
      }
      escape = character.codePointAt(0);
    }
    return new LikePattern(pattern, escape)::matches;
  }

  private Expression sum() throws InvalidSelectorException {
    return calculation(Operator.ADD, Operator.SUBTRACT, this::product);
  }

  private Expression product() throws InvalidSelectorException {
    return calculation(Operator.MULTIPLY, Operator.DIVIDE, this::signed);
  }

  private Expression calculation(Operator one, Operator other, Rule operand)
      throws InvalidSelectorException {
    Expression first = operand.parse();
    List<Step> steps = new ArrayList<>();
    while (true) {
      Operator operator =
          tokens.accept(one.symbol) ? one : tokens.accept(other.symbol) ? other : null;
      if (operator == null) {
        return steps.isEmpty() ? first : new Calculation(require(Type.NUMBER, first), steps);
      }
      steps.add(new Step(operator, require(Type.NUMBER, operand.parse())));
    }
  }

  private Expression signed() throws InvalidSelectorException {
    boolean negative = tokens.accept("-");
    boolean signed = negative || tokens.accept("+");
    if (tokens.at(Kind.NUMBER)) {
      return new Literal(tokens.takeNumber(negative), Type.NUMBER);
    }
    if (!signed) {
      return primary();
    }
    Step bySign = new Step(Operator.MULTIPLY, new Literal(negative ? -1L : 1L, Type.NUMBER));
    return new Calculation(require(Type.NUMBER, nested(this::signed)), List.of(bySign));
  }

  private Expression primary() throws InvalidSelectorException {
    if (tokens.at(Kind.NAME) || tokens.at(Kind.QUOTED_NAME)) {
      return new Identifier(tokens.take());
    }
    if (tokens.at(Kind.STRING)) {
      return new Literal(tokens.take(), Type.STRING);
    }
    if (tokens.accept("TRUE")) {
      return new Literal(true, Type.CONDITION);
    }
    if (tokens.accept("FALSE")) {
      return new Literal(false, Type.CONDITION);
    }
    if (tokens.accept("(")) {
      Expression inner = nested(this::or);
      tokens.expect(")");
      return inner;
    }
    throw tokens.error(
        tokens.accept("NULL")
            ? "test for NULL with IS NULL or IS NOT NULL"
            : "expected a name, a literal or (");
  }

  private Expression nested(Rule rule) throws InvalidSelectorException {
    if (++nesting > MAX_NESTING) {
      throw tokens.error("brackets, NOT and signs nest more than " + MAX_NESTING + " deep");
    }
    Expression expression = rule.parse();
    nesting--;
    return expression;
  }

  private Expression require(Type type, Expression expression) throws InvalidSelectorException {
    if (expression.type() != type && expression.type() != Type.ANY) {
      throw tokens.error(
          ("expected a " + type + " before this, but found a " + expression.type())
              .toLowerCase(Locale.ROOT));
    }
    return expression;
  }
}
