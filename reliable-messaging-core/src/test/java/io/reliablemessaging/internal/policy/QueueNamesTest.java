package io.reliablemessaging.internal.policy;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatNoException;

import jakarta.jms.InvalidDestinationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueueNamesTest {

  @ParameterizedTest
  @ValueSource(strings = {"Orders.EU", "注文", "jms/orders", "o'rders; --", "a:b", "ActiveMQ.DLQ"})
  void ordinaryTextIsAName(String name) {
    assertThatNoException().isThrownBy(() -> QueueNames.check(name));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "orders?consumer.prefetchSize=1|options",
        "orders.*|wildcard",
        "orders.>|wildcard",
        "orders.#|wildcard",
        "a,b|comma",
        "queue://orders|bare name",
        "a::b|address::queue",
        "temporary:1|prefix",
        "subscription:1|prefix",
        "' orders'|white space",
        "''|empty",
        "|empty",
        "'a\tb'|a\\u0009b",
        "a\uD800b|surrogate"
      })
  void nameIsRefusedWithItsFault(String name, String fault) {
    assertThatExceptionOfType(InvalidDestinationException.class)
        .isThrownBy(() -> QueueNames.check(name))
        .withMessageContaining(fault);
  }

  @Test
  void lengthIsCountedInCharacters() {
    assertThatNoException().isThrownBy(() -> QueueNames.check("📦".repeat(200)));
    assertThatExceptionOfType(InvalidDestinationException.class)
        .isThrownBy(() -> QueueNames.check("a".repeat(201)))
        .withMessageContaining("at most 200");
  }
}
