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
          CANCELLED_BUT_DELIVERED | CANCELLED | SENDING 1 1, CONFIRMED 1 1, SENDING 2 0, REMOVING 1 2, \
          WAS_WAITING 1 2, CONFIRMED 2 0, DELIVERED 1 1, FINISHED 1 1
          LOST | CANCELLED | SENDING 1 1, CONFIRMED 1 1, SENDING_DOOMED 2 0, REMOVING 1 2, WAS_WAITING 1 2
          LOST | CANCELLED | SENDING 1 1, CONFIRMED 1 1, SENDING 2 0, REMOVING 1 2, NOT_COUNTED 1 2
          REPLACED_BUT_DELIVERED | REPLACED | SENDING 1 1, CONFIRMED 1 1, SENDING 2 1, REMOVING 1 2, \
          CONFIRMED 2 1, WAS_WAITING 1 2, DELIVERED 1 1, FINISHED 1 1, DELIVERED 2 2, FINISHED 2 2
          LOST | REPLACED | SENDING 1 1, CONFIRMED 1 1, SENDING 2 1, REMOVING 1 2, CONFIRMED 2 1
          TICK_MISSING | TICK | DELIVERED 1 1, FINISHED 1 1, DELIVERED 3 2, FINISHED 3 2
          TICK_MISSING | TICK | SCHEDULED 1 0, DELIVERED 2 1, FINISHED 2 1
          REPEAT_NOT_MARKED | TICK | DELIVERED 1 1, FINISHED 1 1, DELIVERED 1 2, FINISHED 1 2
          FAN_OUT_EARLY | FAN_OUT | SENDING 1 2, DELIVERED PART 2 1, DELIVERED 1 2, FINISHED PART 2 1
          FAN_OUT_EARLY | FAN_OUT | SENDING 6 2, DELIVERED 6 1, DELIVERED PART 7 2, DEAD_LETTER PART 7 3
          FAN_OUT_EARLY | FAN_OUT | SENDING 1 2, DELIVERED 1 1, SENDING PART 3 0, REMOVING PART 2 3
          PARTS_MISCOUNTED | FAN_OUT | SENDING 1 2, DELIVERED PART 2 1, FINISHED PART 2 1, \
          DELIVERED 1 2, PARTS 1 2
          PARTS_MISCOUNTED | FAN_OUT | SENDING 6 2, DELIVERED PART 7 1, DELIVERED 6 2, FAILED_PARTS 6 0
          LOST | FAN_OUT | SENDING 1 2, CONFIRMED 1 2, DELIVERED PART 2 1, FINISHED PART 2 1
          LOST | PART | SENDING 7 1, CONFIRMED 7 1, DELIVERED 7 1
          TENANT_OVER_LIMIT | TENANTS | SENDING 1 3, DELIVERED 1 1, DELIVERED 2 2, DELIVERED 3 3, \
          FINISHED 1 1, FINISHED 2 2, FINISHED 3 3
          """)
  void findsEachKindOfViolation(Violation expected, Lane lane, String ledger) {
    assertThat(Checker.check(events(lane, ledger), null)).containsOnlyKeys(expected);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a cancel after a failed attempt | CANCELLED | SENDING 1 1, CONFIRMED 1 1, DELIVERED 1 1, \
          SENDING 2 0, REMOVING 1 2, WAS_WAITING 1 2, CONFIRMED 2 0
          a cancel with no answer | CANCELLED | SENDING 1 1, CONFIRMED 1 1, SENDING 2 0, REMOVING 1 2
          a claim before the replacement | REPLACED | SENDING 1 1, CONFIRMED 1 1, SENDING 2 1, \
          REMOVING 1 2, CONFIRMED 2 1, DELIVERED 1 1, FINISHED 1 1, DELIVERED 2 2, FINISHED 2 2
          a part of each kind | FAN_OUT | SENDING 5 4, CONFIRMED 5 4, DELIVERED PART 6 1, \
          FINISHED PART 6 1, DELIVERED PART 7 2, SENDING PART 9 0, REMOVING PART 8 9, \
          WAS_WAITING PART 8 9, CONFIRMED PART 9 0, DELIVERED 5 3, PARTS 5 3, FAILED_PARTS 5 2, \
          FINISHED 5 3, DEAD_LETTER PART 7 4
          two tenants side by side | TENANTS | SENDING 4 3, DELIVERED 4 1, DELIVERED 5 2, \
          DELIVERED 6 3, FINISHED 4 1, FINISHED 5 2, FINISHED 6 3
          """)
  void accepts(String what, Lane lane, String ledger) {
    assertThat(Checker.check(events(lane, ledger), null)).as(what).isEmpty();
  }

  @Test
  void judgesACancelByTheRowOfItsTransaction() {
    List<Event> ledger =
        events(
            Lane.CANCELLED,
            "SENDING 1 1, CONFIRMED 1 1, SENDING_JOINED 2 0, REMOVING 1 2, WAS_WAITING 1 2");
    assertThat(Checker.check(ledger, new Committed(Set.of(2L), Map.of()))).isEmpty();
    assertThat(Checker.check(ledger, new Committed(Set.of(), Map.of())))
        .containsOnlyKeys(Violation.LOST);
  }

  @Test
  void findsATickWithTwoEffects() {
    String ledger = "DELIVERED 1 1, FINISHED 1 1, REDELIVERED 1 2, FINISHED 1 2";
    var effects = Map.of(new Key(Lane.TICK, 1), List.of(1L, 2L));
    assertThat(Checker.check(events(Lane.TICK, ledger), new Committed(Set.of(), effects)))
        .containsOnlyKeys(Violation.EFFECT_NOT_ONCE);
  }

  @Test
  void countsNoStaleHolderAgainstItsTenant() {
    String ledger =
        """
        SENDING 1 2, DELIVERED 1 10, DELIVERED 2 20, REDELIVERED 1 21,
        FINISHED 1 21, FINISHED 2 20, FINISHED 1 10
        """;
    var effects =
        Map.of(new Key(Lane.TENANTS, 1), List.of(21L), new Key(Lane.TENANTS, 2), List.of(20L));
    assertThat(Checker.check(events(Lane.TENANTS, ledger), new Committed(Set.of(), effects)))
        .isEmpty();
  }

  @Test
  void acceptsAStaleHolderThatDidNotCommit() {
    assertThat(checkTakeover(Set.of(2L), List.of(20L))).isEmpty();
  }

  @Test
  void findsAStaleHolderThatCommitted() {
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

  /** Reads events given as kind, id and detail. Another lane may follow the kind. */
  private static List<Event> events(Lane lane, String ledger) {
    return Stream.of(ledger.split(","))
        .map(String::strip)
        .map(
            event ->
                event.split(" ").length > 3 ? event : event.replaceFirst(" ", " " + lane + " "))
        .map(event -> Event.parse(event.replaceFirst(" ", " 1 ")))
        .toList();
  }
}
