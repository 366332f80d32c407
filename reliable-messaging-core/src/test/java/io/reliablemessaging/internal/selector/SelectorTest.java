package io.reliablemessaging.internal.selector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.internal.message.RmMessage;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SelectorTest {
  private final RmMessage message = new RmMessage();

  @BeforeEach
  void fillMessage() throws JMSException {
    message.setJMSType("it's");
    message.setIntProperty("n", 7);
    message.setFloatProperty("f", 0.1f);
    message.setDoubleProperty("nan", Double.NaN);
    message.setLongProperty("least", Long.MIN_VALUE);
    message.setStringProperty("s", "a_😀\nz");
    message.setStringProperty("digit", "7");
    message.setBooleanProperty("yes", true);
    message.setStringProperty("x-b3.id", "t");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "JMSType = 'it''s'",
        "JMSDeliveryMode = 'PERSISTENT' and JMSPriority = 4",
        "n = 7.0 AND n = 07 AND n = 0x7L AND n = .7e1 AND n = 7. AND n = 7f",
        "least = -9223372036854775808 AND least < -9223372036854775807",
        "f = 0.1f AND f <> 0.1",
        "nan <> nan",
        "-0.0 = 0",
        "1 + n * 2 - 6 / 3 = 13",
        "n / 2 = 3 AND n / 2.0 = 3.5",
        "- -n = +7",
        "n-1-1 = 5",
        "n BETWEEN 7 AND 8 AND n NOT BETWEEN 8 AND 9",
        "digit IN ('6', '7')",
        "s LIKE 'a!___z' ESCAPE '!'",
        "s LIKE '%'",
        "s NOT LIKE 'a.*'",
        "N IS NULL AND n IS NOT NULL",
        "yes OR FALSE AND FALSE",
        "missing OR yes",
        "NOT n = 8",
        "yes = TRUE",
        "\"x-b3.id\" = 't'",
        "\tn\f=\r\n7 "
      })
  void isTrue(String text) throws Exception {
    assertThat(Selector.parse(text).matches(message)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "digit = 7",
        "digit <> 7",
        "n = '7'",
        "yes <> 1",
        "s > digit",
        "digit BETWEEN 1 AND 9",
        "digit NOT BETWEEN 1 AND 2",
        "n IN ('7')",
        "n LIKE '7'",
        "n NOT IN ('a')",
        "n NOT LIKE 'a'",
        "nan >= 0",
        "missing AND FALSE",
        "NOT yes AND FALSE",
        "s LIKE 'A%'"
      })
  void isFalse(String text) throws Exception {
    assertThat(Selector.parse(text).matches(message)).isFalse();
    assertThat(Selector.parse("NOT (" + text + ")").matches(message)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "missing",
        "n",
        "missing = 1",
        "1 <> missing",
        "missing = missing",
        "missing + 1 > 0",
        "digit + 1 = 8",
        "n / 0 = 1",
        "missing IN ('a')",
        "missing LIKE '%'",
        "missing BETWEEN 1 AND 2",
        "missing AND yes",
        "missing OR FALSE",
        "JMSCorrelationID = 'a'"
      })
  void isUnknown(String text) throws Exception {
    assertThat(Selector.parse(text).matches(message)).isFalse();
    assertThat(Selector.parse("NOT (" + text + ")").matches(message)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "=",
        "n =",
        "n == 1",
        "n != 1",
        "(yes",
        "yes)",
        "yes yes",
        "s = 'open",
        "s = \"red\"",
        "1",
        "'a'",
        "n + 1",
        "n = NULL",
        "TRUE = 0",
        "like = 0",
        "s > 'a'",
        "yes < TRUE",
        "n BETWEEN 'a' AND 'b'",
        "n IN (1)",
        "s IN ()",
        "s LIKE 7",
        "s LIKE 'a' ESCAPE 'ab'",
        "s LIKE 'a' ESCAPE ''",
        "n NOT 1",
        "n = 9223372036854775808",
        "n = 08",
        "n = 1e999",
        "n = 1.5L",
        "'a' + 1 = 2",
        "yes AND 1",
        "a.b = 1",
        "n = 1; DROP TABLE t"
      })
  void isRefused(String text) {
    assertThatThrownBy(() -> Selector.parse(text))
        .isInstanceOf(InvalidSelectorException.class)
        .hasMessageStartingWith("Invalid selector at");
  }

  @Test
  void anErrorGivesThePlaceAndTheCure() {
    assertThatThrownBy(() -> Selector.parse("n != 1"))
        .hasMessage("Invalid selector at character 3: write <> or NOT instead of !");
  }

  @Test
  void blankIsNoSelector() throws Exception {
    assertThat(Selector.parse(null)).isNull();
    assertThat(Selector.parse(" \t")).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "JMSCorrelationID = 'a'|a",
        "n = 1 AND (yes AND 'a' = JMSCorrelationID)|a",
        "JMSCorrelationID = 'a' OR yes|",
        "NOT JMSCorrelationID = 'a'|",
        "JMSCorrelationID <> 'a'|",
        "JMSCorrelationID = 1|"
      })
  void knowsACorrelationIdOnlyWhenEveryMatchHasIt(String text, String id) throws Exception {
    assertThat(Selector.parse(text).correlationId()).isEqualTo(id);
  }

  @Test
  void theLongestChainsNeedNoStack() throws Exception {
    for (String text :
        List.of(
            "n=0 OR ".repeat(9_000) + "yes",
            "yes AND ".repeat(8_000) + "yes",
            "1+".repeat(30_000) + "n=30007")) {
      assertThat(Selector.parse(text).matches(message)).isTrue();
    }
  }

  @Test
  void refusesWhatIsPastALimit() throws Exception {
    assertThat(Selector.parse("(".repeat(100) + "yes" + ")".repeat(100)).matches(message)).isTrue();
    for (String opener : List.of("(", "NOT ", "-")) {
      assertThatThrownBy(() -> Selector.parse(opener.repeat(101) + "yes"))
          .hasMessageContaining("more than 100 deep");
    }
    assertThatThrownBy(() -> Selector.parse("a".repeat(65_537)))
        .hasMessageContaining("the limit is 65536");
    assertThatThrownBy(() -> Selector.parse("s LIKE '" + "a".repeat(1_025) + "'"))
        .hasMessageContaining("at most 1024");
  }

  @Test
  void likeFinishesOnAPatternThatDefeatsBacktracking() throws Exception {
    message.setStringProperty("s", "a".repeat(10_000));
    assertThat(Selector.parse("s LIKE '" + "%a".repeat(500) + "b'").matches(message)).isFalse();
  }
}
