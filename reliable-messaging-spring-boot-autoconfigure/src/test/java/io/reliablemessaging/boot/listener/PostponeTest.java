package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.listener.PostponeException;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.util.ErrorHandler;

/** A listener that asks for its message later. One failed attempt would make a dead letter. */
@ExtendWith(OutputCaptureExtension.class)
class PostponeTest {

  private static final Duration SOON = Duration.ofMillis(1);

  @AutoClose
  private static final App APP =
      new App(Stack.jdbc(TestStore.H2))
          .with("rm.defaults.max-deliveries=1", "rm.queues.waiting.on-outage=wait")
          .start(Listeners.class);

  private final String text = UUID.randomUUID().toString();

  static class Listeners {

    @Autowired Scripts scripts;

    /** With two handlers neither is used, so the provider logs what listeners throw. */
    @Bean
    static ErrorHandler second() {
      return error -> {};
    }

    @JmsListener(destination = "plain")
    @JmsListener(destination = "waiting")
    void on(TextMessage message) throws Exception {
      scripts.run(message);
    }

    @Transactional
    @JmsListener(destination = "transactional")
    void inTransaction(TextMessage message) throws Exception {
      scripts.run(message);
    }
  }

  @Test
  void theMessageComesAgainAtTheTimeThatWasAskedFor() {
    Instant before = Instant.now();
    APP.send(
        "plain",
        text,
        delivery -> {
          throw new PostponeException(Duration.ofHours(1), "Rate limit");
        });

    MessageFilter delayed = MessageFilter.all().in(MessageState.DELAYED);
    App.until(() -> !APP.admin().messages("plain", delayed, null, 1).messages().isEmpty());
    assertThat(APP.admin().messages("plain", delayed, null, 1).messages().get(0).dueAt())
        .isBetween(before.plusSeconds(3599), Instant.now().plusSeconds(3601));
    assertThat(APP.scripts.deliveriesOf(text)).containsExactly(1);
  }

  @Test
  void itUsesNoAttemptAndRollsTheListenersWorkBack() {
    APP.send(
        "transactional",
        text,
        delivery -> {
          APP.write(text);
          if (delivery < 4) {
            throw new IllegalStateException(new PostponeException(SOON, "Rate limit"));
          }
        });

    APP.awaitAcknowledged("transactional");
    assertThat(APP.scripts.deliveriesOf(text)).containsExactly(1, 2, 3, 4);
    assertThat(APP.written(text)).isOne();
  }

  @Test
  void itLogsNoStackTraceAndBeginsNoOutage(CapturedOutput log) {
    List<String> texts = IntStream.range(0, 20).mapToObj(i -> text + i).toList();
    Scripts.Script once =
        delivery -> {
          if (delivery == 1) {
            throw new PostponeException(Duration.ofMillis(300), "Rate limit");
          }
        };
    texts.forEach(one -> APP.scripts.on(one, once));
    APP.sendTogether("waiting", texts.toArray());

    APP.awaitAcknowledged("waiting");
    assertThat(texts).allMatch(one -> APP.scripts.deliveriesOf(one).equals(List.of(1, 2)));
    assertThat(log.getAll()).doesNotContain("\tat ", "outage");
  }
}
