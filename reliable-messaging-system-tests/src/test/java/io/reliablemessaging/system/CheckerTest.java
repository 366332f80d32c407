package io.reliablemessaging.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.system.Checker.Violation;
import io.reliablemessaging.system.Event.Key;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckerTest {

  /** Node 2 takes message 1 from a frozen node 1, which finishes only after the next began. */
  private static final String TAKEOVER =
      """
      SENDING_JOINED 2 1, CONFIRMED 2 1, SENDING 1 1, CONFIRMED 1 1,
      DELIVERED 2 10, REDELIVERED 2 20, FINISHED 2 20, DELIVERED 1 21, FINISHED 2 10, FINISHED 1 21
      """;

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          LOST | PLAIN | SENDING 1 1, CONFIRMED 1 1
          LOST | PLAIN | SENDING 1 1, CONFIRMED 1 1, DELIVERED 1 1
          LOST | EFFECT | SENDING 1 1, CONFIRMED 1 1, DELIVERED 1 1, FINISHED 1 1
          ROLLED_BACK_BUT_DELIVERED | PLAIN | SENDING_DOOMED 1 1, DELIVERED 1 1, FINISHED 1 1
          PART_OF_A_BATCH | PLAIN | SENDING 1 2, DELIVERED 1 1, FINISHED 1 1
          NEVER_SENT | PLAIN | DELIVERED 1 1, FINISHED 1 1
          DEAD_LETTER | PLAIN | DEAD_LETTER 1 0
          REPEAT_NOT_MARKED | PLAIN | SENDING 1 1, DELIVERED 1 1, DELIVERED 1 2, FINISHED 1 2
          OUT_OF_ORDER | SERIAL | SENDING 1 2, DELIVERED 2 1, FINISHED 2 1, DELIVERED 1 2, FINISHED 1 2
          OUT_OF_ORDER | GROUPED | SENDING 9 1, CONFIRMED 9 1, SENDING 1 1, DELIVERED 1 1, \
          FINISHED 1 1, DELIVERED 9 2, FINISHED 9 2
          TWO_IN_FLIGHT | SERIAL | SENDING 1 2, DELIVERED 1 1, DELIVERED 2 2, FINISHED 1 1, FINISHED 2 2
          """)
  void findsEachKindOfViolation(Violation expected, Lane lane, String ledger) {
    assertThat(Checker.check(events(lane, ledger), null)).containsOnlyKeys(expected);
  }

  @Test
  void acceptsAStaleOwnerThatDidNotCommit() {
    assertThat(checkTakeover(Set.of(2L), List.of(20L))).isEmpty();
  }

  @Test
  void findsAStaleOwnerThatCommitted() {
    assertThat(checkTakeover(Set.of(2L), List.of(10L, 20L))).containsKey(Violation.EFFECT_NOT_ONCE);
  }

  @Test
  void findsAMessageWhoseTransactionLeftNoRow() {
    assertThat(checkTakeover(Set.of(), List.of(20L)))
        .containsOnlyKeys(Violation.ROLLED_BACK_BUT_DELIVERED);
  }

  @ParameterizedTest
  @CsvSource({"SENDING_JOINED 1 300", "SENDING_DOOMED 1 300"})
  void findsARowWithoutItsMessages(String ledger) {
    assertThat(Checker.check(events(Lane.PLAIN, ledger), new Committed(Set.of(1L), Map.of())))
        .containsOnlyKeys(Violation.LOST);
  }

  @Test
  void findsAMessageThatOutlivedItsSavepoint() {
    String ledger =
        """
        SENDING_JOINED 1 1, SENDING_DOOMED 2 1, CONFIRMED 1 1,
        DELIVERED 1 1, FINISHED 1 1, DELIVERED 2 2, FINISHED 2 2
        """;
    assertThat(Checker.check(events(Lane.PLAIN, ledger), new Committed(Set.of(1L), Map.of())))
        .isEqualTo(Map.of(Violation.ROLLED_BACK_BUT_DELIVERED, List.of(new Key(Lane.PLAIN, 2))));
  }

  @Test
  void findsABurstOfOneGroupOutOfOrder() {
    String ledger = "SENDING 24 2, DELIVERED 25 1, FINISHED 25 1, DELIVERED 24 2, FINISHED 24 2";
    assertThat(Checker.check(events(Lane.GROUPED, ledger), null))
        .containsOnlyKeys(Violation.OUT_OF_ORDER);
  }

  private static Map<Violation, List<Key>> checkTakeover(Set<Long> batches, List<Long> attempts) {
    var effects = Map.of(new Key(Lane.SERIAL, 2), attempts, new Key(Lane.SERIAL, 1), List.of(21L));
    return Checker.check(events(Lane.SERIAL, TAKEOVER), new Committed(batches, effects));
  }

  /** Reads events given as kind, id and detail. */
  private static List<Event> events(Lane lane, String ledger) {
    return Stream.of(ledger.split(","))
        .map(event -> Event.parse(event.strip().replaceFirst(" ", " 1 " + lane + " ")))
        .toList();
  }
}
