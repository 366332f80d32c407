package io.reliablemessaging.boot.listener;

import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.support.TransactionTemplate;

/** A send that follows a transaction's end does not wait for the session of the listener. */
class CallbackInListenerTest extends WithListenerPerRule {

  @ParameterizedTest
  @EnumSource(names = {"REQUIRED", "REQUIRES_NEW", "NOT_SUPPORTED"})
  void itsSendOutlivesTheListenersFailureAfterOtherTransactionalCode(Propagation other) {
    failAfter(
        () -> {
          in(other.value(), () -> {});
          app.jms.convertAndSend(out, "sent");
        });
  }

  @Test
  void soDoesOneFromCodeThatSuspendsTheFinishedTransaction() {
    failAfter(() -> in(PROPAGATION_NOT_SUPPORTED, () -> app.jms.convertAndSend(out, "sent")));
  }

  private void failAfter(Runnable callback) {
    app.send(
        "plain",
        text,
        delivery -> {
          if (delivery == 1) {
            app.inTransaction(
                () -> {
                  app.write(text);
                  Callbacks.afterCompletion(callback);
                });
            throw new IllegalStateException("once");
          }
        });

    assertOneEffect("plain", 1, 2);
  }

  private static void in(int propagation, Runnable work) {
    TransactionTemplate transaction = app.transaction();
    transaction.setPropagationBehavior(propagation);
    transaction.executeWithoutResult(status -> work.run());
  }
}
