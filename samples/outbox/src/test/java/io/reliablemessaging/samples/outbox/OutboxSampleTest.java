package io.reliablemessaging.samples.outbox;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.testing.ChildJvm;
import org.junit.jupiter.api.Test;

class OutboxSampleTest {

  @Test
  void anOrdersEventArrivesLocallyAndInKafka() {
    try (ChildJvm sample = ChildJvm.start(OutboxApplication.class)) {
      String local = sample.awaitLine("Local listener: OrderPlaced[order=");
      String order = local.replaceFirst(".*order=([\\w-]+),.*", "$1");
      assertThat(sample.awaitLine("Kafka: {\"order\":\"" + order))
          .contains("\"customer\":\"acme\",\"item\":\"lamp\"} with id ID:");
    }
  }
}
