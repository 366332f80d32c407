package io.reliablemessaging.internal.selector;

import io.reliablemessaging.internal.message.RmMessage;
import jakarta.jms.DeliveryMode;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A node of a parsed selector. Null stands for both NULL and unknown. A chain of operators is one
 * node, so the tree is only as deep as the text nests.
 */
sealed interface Expression {
  /** What is known of a value before there is a message. */
  enum Type {
    CONDITION,
    NUMBER,
    STRING,
    ANY
  }

  @Nullable Object evaluate(RmMessage message);

  default Type type() {
    return Type.CONDITION;
  }

  record Literal(Object value, Type type) implements Expression {
    @Override
    public Object evaluate(RmMessage message) {
      return value;
    }
  }

  record Identifier(String name) implements Expression {
    @Override
    public @Nullable Object evaluate(RmMessage message) {
      return switch (name) {
        case "JMSCorrelationID" -> message.getJMSCorrelationID();
        case "JMSMessageID" -> message.getJMSMessageID();
        case "JMSType" -> message.getJMSType();
        case "JMSPriority" -> message.getJMSPriority();
        case "JMSTimestamp" -> message.getJMSTimestamp();
        case "JMSExpiration" -> message.getJMSExpiration();
        case "JMSDeliveryTime" -> message.getJMSDeliveryTime();
        case "JMSRedelivered" -> message.getJMSRedelivered();
        case "JMSDeliveryMode" ->
            message.getJMSDeliveryMode() == DeliveryMode.PERSISTENT
                ? "PERSISTENT"
                : "NON_PERSISTENT";
        default -> message.getObjectProperty(name);
      };
    }

    @Override
    public Type type() {
      return Type.ANY;
    }
  }

  /** An OR, which one true operand decides, or an AND, which one false operand decides. */
  record Junction(boolean decidedBy, List<Expression> operands) implements Expression {
    @Override
    public @Nullable Object evaluate(RmMessage message) {
      Boolean result = !decidedBy;
      for (Expression operand : operands) {
        if (!(operand.evaluate(message) instanceof Boolean value)) {
          result = null;
        } else if (value == decidedBy) {
          return value;
        }
      }
      return result;
    }
  }

  record Not(Expression operand) implements Expression {
    @Override
    public @Nullable Object evaluate(RmMessage message) {
      return operand.evaluate(message) instanceof Boolean value ? !value : null;
    }
  }

  record Comparison(Expression left, Relation relation, Expression right) implements Expression {
    @Override
    public @Nullable Object evaluate(RmMessage message) {
      Object a = left.evaluate(message);
      Object b = right.evaluate(message);
      return a == null || b == null ? null : relation.holds(a, b);
    }
  }

  record IsNull(Expression operand) implements Expression {
    @Override
    public Object evaluate(RmMessage message) {
      return operand.evaluate(message) == null;
    }
  }

  /** IN, LIKE or their negation. A value that is not a string satisfies none of them. */
  record StringTest(Expression operand, Predicate<String> test) implements Expression {
    @Override
    public @Nullable Object evaluate(RmMessage message) {
      Object value = operand.evaluate(message);
      return value == null ? null : value instanceof String text && test.test(text);
    }
  }

  record Step(Operator operator, Expression operand) {}

  /** Operators of equal precedence, applied from left to right. */
  record Calculation(Expression first, List<Step> steps) implements Expression {
    @Override
    public @Nullable Object evaluate(RmMessage message) {
      Object result = first.evaluate(message);
      for (Step step : steps) {
        if (!(result instanceof Number a && step.operand().evaluate(message) instanceof Number b)) {
          return null;
        }
        result = step.operator().apply(a, b);
      }
      return result;
    }

    @Override
    public Type type() {
      return Type.NUMBER;
    }
  }
}
