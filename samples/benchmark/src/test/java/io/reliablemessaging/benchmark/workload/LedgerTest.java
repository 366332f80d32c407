package io.reliablemessaging.benchmark.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LedgerTest {
  private final Ledger ledger = new Ledger(100, 1);

  @Test
  void millionsOfMessagesFromManyThreadsAreEachCountedOnce() {
    IntStream.range(0, 1_100_000).parallel().forEach(i -> ledger.deliver(ledger.nextBody()));

    ledger.await(1_100_000, Duration.ZERO);
    assertThat(ledger.sent()).isEqualTo(1_100_000);
  }

  @Test
  void aLostMessageFailsTheWorkload() {
    ledger.nextBody();
    ledger.deliver(ledger.nextBody());

    assertThatIllegalStateException()
        .isThrownBy(() -> ledger.await(2, Duration.ZERO))
        .withMessage("1 of 2 deliveries are missing");
  }

  @Test
  void aDuplicateDoesNotStandInForALostMessage() {
    String body = ledger.nextBody();
    ledger.nextBody();
    ledger.deliver(body);
    ledger.deliver(body);

    assertThatIllegalStateException()
        .isThrownBy(() -> ledger.await(2, Duration.ZERO))
        .withMessage("Message 0 arrived twice");
  }

  @Test
  void aTruncatedBodyIsAFault() {
    ledger.deliver(ledger.nextBody().substring(0, 99));

    assertThatIllegalStateException()
        .isThrownBy(ledger::checkFaults)
        .withMessageContaining("99 characters of 100");
  }

  @Test
  void aParkedMessageMustNotArrive() {
    ledger.deliver(ledger.parkedBody());

    assertThatIllegalStateException()
        .isThrownBy(ledger::checkFaults)
        .withMessageContaining("not due");
  }

  @Test
  void aTopicMessageIsDueAtEverySubscriber() {
    Ledger topic = new Ledger(100, 3);
    String body = topic.nextBody();
    topic.deliver(body, 0);
    topic.deliver(body, 2);

    assertThatIllegalStateException()
        .isThrownBy(() -> topic.await(1, Duration.ZERO))
        .withMessage("1 of 3 deliveries are missing");
  }
}
