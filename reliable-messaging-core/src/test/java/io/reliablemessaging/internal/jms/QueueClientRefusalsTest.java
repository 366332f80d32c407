package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.testing.SilentTarget;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.MessageFormatRuntimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.jms.InvalidDestinationException;
import org.springframework.jms.MessageFormatException;
import org.springframework.util.unit.DataSize;

/** Bad input gets an error that names the cause, and nothing is stored. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class QueueClientRefusalsTest {

  private static final Duration DAY = Duration.ofDays(1);
  private static final String LONG_KEY = "k".repeat(201);

  @AutoClose private final ReliableMessagingConnectionFactory node = start();
  private final QueueClient queues = node.getQueueClient();

  private static ReliableMessagingConnectionFactory start() {
    var settings = new ReliableMessagingSettings();
    settings.getStore().setTemporary(true);
    settings.getProducer().setMaxMessageSize(DataSize.ofKilobytes(10));
    settings.queue("q");
    settings.queue("out").setKind(QueueKind.TRANSFER);
    settings.queue("out").getTarget().setUrl(SilentTarget.url());
    settings.queue("out").getTarget().setToken("t".repeat(32));
    return new ReliableMessagingConnectionFactory(settings);
  }

  @AfterEach
  void nothingWasStored() {
    assertThat(node.getQueueTester().sent("q")).isEmpty();
    assertThat(node.getQueueTester().sent("out")).isEmpty();
  }

  private QueueClient.Sending to() {
    return queues.to("q");
  }

  private static void refused(String why, ThrowingCallable call) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(why);
  }

  @Test
  void badValues() {
    refused("name", () -> queues.to(""));
    refused("name", () -> queues.cancel(null, "a"));
    refused("at most 200", () -> to().key(LONG_KEY));
    refused("at most 200", () -> to().property("JMS_RM_Key", LONG_KEY).send("text"));
    refused("at most 200", () -> queues.cancel("q", LONG_KEY));
    refused("key is null or empty", () -> to().key(""));
    refused("key is null or empty", () -> queues.reschedule("q", null, Instant.EPOCH));
    refused("group is null or empty", () -> to().group(null));
    refused("too far ahead", () -> to().after(Duration.ofSeconds(Long.MAX_VALUE)));
    refused("too far ahead", () -> to().at(Instant.MAX));
    refused("too far ahead", () -> queues.reschedule("q", "a", Instant.MAX));
    refused("time is null", () -> queues.reschedule("q", "a", null));
    refused("0 to 9", () -> to().priority(10));
    refused("positive", () -> to().timeToLive(DAY.negated()));
    refused("'list'", () -> to().property("list", List.of()));
    refused("payload is null", () -> to().send(null));
    refused("payload is null", () -> to().sendAll(Arrays.asList("text", null)));
  }

  @Test
  void optionsThatDoNotGoTogether() {
    refused("Give it a key", () -> to().replace().send("text"));
    refused("duplicate", () -> to().key("a").replace().deduplicationId("d").send("text"));
    refused("expire before it is due", () -> to().after(DAY).timeToLive(DAY).send("text"));
    refused("suit one message", () -> to().deduplicationId("d").sendAll(List.of("text")));
    refused("suit one message", () -> to().afterAll(parts -> {}).sendAll(List.of("text")));
    for (QueueClient.Sending sending :
        List.of(
            to().after(DAY),
            to().at(Instant.EPOCH),
            to().timeToLive(DAY),
            to().deduplicationId("d"))) {
      refused("afterAll", () -> sending.afterAll(parts -> parts.to("q").send("part")).send("all"));
    }
  }

  @Test
  void oneMessageThatIsTooLargeStopsAll() {
    assertThatThrownBy(() -> to().sendAll(List.of("text", "x".repeat(20_000))))
        .isInstanceOf(MessageFormatException.class)
        .hasMessageContaining("max-message-size");
  }

  @Test
  void aPartAfterTheCallbackHasReturned() {
    var kept = new AtomicReference<QueueClient>();
    queues.to("other").afterAll(kept::set).send("all");

    assertThatIllegalStateException()
        .isThrownBy(() -> kept.get().to("q").send("late"))
        .withMessageContaining("has returned");
  }

  @Test
  void changesToMessagesThatWaitInAnotherSystem() {
    List<ThrowingCallable> calls =
        List.of(
            () -> queues.cancel("out", "a"),
            () -> queues.reschedule("out", "a", Instant.EPOCH),
            () -> queues.to("out").key("a").replace().send("text"),
            () -> queues.to("out").afterAll(parts -> parts.to("q").send("part")).send("all"));

    assertThat(calls)
        .allSatisfy(
            call -> assertThatThrownBy(call).isInstanceOf(InvalidDestinationException.class));
  }

  @Test
  void badPropertiesOfOtherSenders() {
    Map<String, Map<String, Object>> cases =
        Map.of(
            "at most 200", Map.of("JMS_RM_Key", LONG_KEY),
            "Give it a key", Map.of("JMS_RM_Replace", true),
            "true or false", Map.of("JMS_RM_Key", "a", "JMS_RM_Replace", 1),
            "milliseconds", Map.of("JMS_RM_DeliverAt", "tomorrow"));
    try (JMSContext context = node.createContext()) {
      cases.forEach(
          (why, properties) -> {
            JMSProducer producer = context.createProducer();
            properties.forEach(producer::setProperty);
            assertThatThrownBy(() -> producer.send(context.createQueue("q"), "text"))
                .isInstanceOf(MessageFormatRuntimeException.class)
                .hasMessageContaining(why);
          });
    }
  }
}
