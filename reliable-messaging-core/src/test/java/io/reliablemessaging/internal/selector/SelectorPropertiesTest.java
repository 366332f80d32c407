package io.reliablemessaging.internal.selector;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.internal.message.RmMessage;
import jakarta.jms.JMSException;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.selector.filter.Filterable;
import org.apache.activemq.artemis.selector.impl.SelectorParser;

class SelectorPropertiesTest {
  /**
   * Left out is where Artemis departs from the specification: division of whole numbers, operands
   * of unlike types, negative zero, and a missing property on the right of a comparison.
   */
  @Property(seed = "1", tries = 2_000)
  void agreesWithArtemis(@ForAll("conditions") String text, @ForAll("messages") RmMessage message)
      throws Exception {
    assertThat(Selector.parse(text).matches(message))
        .isEqualTo(SelectorParser.parse(text).matches(new ArtemisView(message)));
  }

  @Property(seed = "2", tries = 300)
  void obeysDeMorgansLawWithUnknowns(
      @ForAll("conditions") String a,
      @ForAll("conditions") String b,
      @ForAll("messages") RmMessage message)
      throws Exception {
    assertThat(Parser.parse("NOT ((" + a + ") AND (" + b + "))").evaluate(message))
        .isEqualTo(Parser.parse("NOT (" + a + ") OR NOT (" + b + ")").evaluate(message));
  }

  @Property(seed = "3", tries = 3_000)
  void likeAgreesWithARegularExpression(
      @ForAll @Chars({'a', 'b', '%', '_'}) @StringLength(max = 7) String pattern,
      @ForAll @Chars({'a', 'b', '%'}) @StringLength(max = 9) String text) {
    assertThat(new LikePattern(pattern, LikePattern.NO_ESCAPE).matches(text))
        .isEqualTo(text.matches(pattern.replace("_", ".").replace("%", ".*")));
  }

  @Property(seed = "4")
  void aQuotedStringIsOnlyEverText(
      @ForAll @Chars({'\'', '"', '\\', '\0', '%', ' ', 'a'}) @StringLength(max = 12) String id)
      throws Exception {
    RmMessage message = new RmMessage();
    message.setJMSCorrelationID(id);
    Selector selector = Selector.parse("JMSCorrelationID = '" + id.replace("'", "''") + "'");
    assertThat(selector.matches(message)).isTrue();
    assertThat(selector.correlationId()).isEqualTo(id);
  }

  @Provide
  Arbitrary<String> conditions() {
    Arbitrary<String> number = Arbitraries.of("-2", "0", "1", "3", "1.5");
    Arbitrary<String> sum =
        Arbitraries.of("i", "d", "-i", "i + 1", "i * d", "2 - i * 3", "(i - d) * 2");
    Arbitrary<String> not = Arbitraries.of("", "NOT");
    Arbitrary<String> simple =
        Arbitraries.oneOf(
            List.of(
                format("%s %s %s", sum, Arbitraries.of("=", "<>", "<", "<=", ">", ">="), number),
                format("%s %s BETWEEN -1 AND %s", sum, not, number),
                format("s %s '%s'", Arbitraries.of("=", "<>"), words()),
                format("s %s IN ('%s', '%s')", not, words(), words()),
                format(
                    "s %s LIKE '%s' ESCAPE '!'",
                    not, Arbitraries.of("a%", "%b", "_", "a_", "a!_", "%", "")),
                format("%s IS %s NULL", Arbitraries.of("i", "s", "b"), not),
                Arbitraries.of("b", "b = TRUE", "b <> TRUE", "TRUE", "FALSE")));
    return Arbitraries.recursive(
        () -> simple,
        inner -> format("%s (%s) %s %s", not, inner, Arbitraries.of("AND", "OR"), inner),
        0,
        3);
  }

  @Provide
  Arbitrary<RmMessage> messages() {
    return Combinators.combine(
            Arbitraries.integers().between(-3, 3).injectNull(0.2),
            Arbitraries.of(0.5, 1.5, 2.0).injectNull(0.2),
            words().injectNull(0.2),
            Arbitraries.of(true, false).injectNull(0.3))
        .as(SelectorPropertiesTest::message);
  }

  private static RmMessage message(Integer i, Double d, String s, Boolean b) {
    RmMessage message = new RmMessage();
    try {
      message.setObjectProperty("i", i);
      message.setObjectProperty("d", d);
      message.setObjectProperty("s", s);
      message.setObjectProperty("b", b);
    } catch (JMSException e) {
      throw new AssertionError(e);
    }
    return message;
  }

  private static Arbitrary<String> words() {
    return Arbitraries.of("", "a", "ab", "a_", "b");
  }

  @SafeVarargs
  private static Arbitrary<String> format(String template, Arbitrary<String>... parts) {
    return Combinators.combine(List.of(parts)).as(values -> template.formatted(values.toArray()));
  }

  private record ArtemisView(RmMessage message) implements Filterable {
    @Override
    public Object getProperty(SimpleString name) {
      return message.getObjectProperty(name.toString());
    }

    @Override
    public <T> T getBodyAs(Class<T> type) {
      return null;
    }

    @Override
    public Object getLocalConnectionId() {
      return null;
    }
  }
}
