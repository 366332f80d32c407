package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** With the transactions of two managers around it, a send follows the innermost. */
class TwoManagersTest extends OnEachStack {

  private final TransactionTemplate other =
      new TransactionTemplate(app.context.getBean("elsewhere", PlatformTransactionManager.class));
  private final Methods methods = app.bean(Methods.class);

  private void send(String text) {
    app.jms.convertAndSend(queue, text);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void followsAnotherManagersTransactionInsideTheStores(boolean outerCommits) {
    app.transaction()
        .executeWithoutResult(
            status -> {
              rolledBack(other, () -> send("dropped"));
              other.executeWithoutResult(
                  inner -> {
                    send("held");
                    assertThat(seenByOthers()).isEmpty();
                  });
              assertThat(seenByOthers()).containsExactly("held");
              send("outer");
              rolledBack(other, () -> methods.onAnotherResource(() -> send("dropped")));
              if (!outerCommits) {
                status.setRollbackOnly();
              }
            });

    assertThat(app.drain(queue)).isEqualTo(outerCommits ? List.of("outer") : List.of());
    assertThat(TransactionSynchronizationManager.getResourceMap()).isEmpty();
  }

  @Test
  void followsTheStoresTransactionInsideAnotherManagers() {
    rolledBack(
        other,
        () -> {
          rolledBack(app.transaction(), () -> send("dropped"));
          app.inTransaction(() -> send("kept"));
        });

    assertThat(app.drain(queue)).containsExactly("kept");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void followsTheStoresTransactionWhereCodeJoinsItAgain(boolean annotated) {
    Consumer<Runnable> rejoined = annotated ? methods::onTheStore : app::inTransaction;
    String inbox = queue + "-in";
    app.jms.convertAndSend(inbox, "work");
    Runnable work = () -> rejoined.accept(() -> send("did " + app.jms.receiveAndConvert(inbox)));

    rolledBack(app.transaction(), () -> methods.onAnotherResource(work));
    assertThat(app.drain(queue)).isEmpty();

    app.inTransaction(() -> rolledBack(other, work));
    assertThat(app.drain(queue)).containsExactly("did work");
    app.awaitAcknowledged(inbox);
  }
}
