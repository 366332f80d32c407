package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.resilience.annotation.EnableResilientMethods;

/** An application with a {@link ListenerPerRule}, on each stack in turn. */
@ParameterizedClass
@MethodSource("io.reliablemessaging.boot.listener.Stack#all")
@Timeout(60)
abstract class WithListenerPerRule {

  static App app;

  @Parameter Stack stack;

  final String text = UUID.randomUUID().toString();
  final String out = "out-" + text;

  @EnableResilientMethods(proxyTargetClass = true)
  static class Retries {}

  @BeforeParameterizedClassInvocation
  static void start(Stack stack) {
    app =
        new App(stack)
            .with("rm.defaults.max-deliveries=2", "rm.queues.serializable.max-deliveries=1")
            .with("rm.queues.impatient.processing-timeout=500ms")
            .start(Retries.class, ListenerPerRule.class);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (app != null) {
      app.close();
      app = null;
    }
  }

  @BeforeEach
  void forgetErrors() {
    app.scripts.errors.clear();
  }

  void writeAndSend() {
    app.write(text);
    app.jms.convertAndSend(out, "sent");
  }

  void assertOneEffect(String queue, Integer... deliveries) {
    app.awaitAcknowledged(queue);
    assertThat(app.scripts.deliveriesOf(text)).containsExactly(deliveries);
    assertThat(app.written(text)).isOne();
    assertThat(app.drain(out)).containsExactly("sent");
  }

  void assertReported(String message) {
    App.until(() -> !app.scripts.errors.isEmpty());
    assertThat(app.scripts.errors)
        .singleElement()
        .extracting(Throwable::getCause)
        .hasToString(message);
  }
}
