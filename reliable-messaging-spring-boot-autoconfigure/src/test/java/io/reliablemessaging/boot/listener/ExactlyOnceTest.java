package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.afterCommit;
import static io.reliablemessaging.boot.listener.Callbacks.failCommit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.testing.TestStore;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.DataAccessException;

/** A transactional listener's acknowledgement and sends commit exactly when its writes do. */
class ExactlyOnceTest extends WithListenerPerRule {

  @ParameterizedTest
  @ValueSource(strings = {"required", "requires-new", "repeatable"})
  void aFailedAttemptLeavesNothingBehind(String queue) {
    app.send(
        queue,
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            throw new IllegalStateException("first");
          }
        });

    assertOneEffect(queue, 1, 2);
    assertReported("java.lang.IllegalStateException: first");
    assertThat(app.listenerOn(queue).guarantee()).isEqualTo("exactly-once");
  }

  @ParameterizedTest
  @ValueSource(strings = {"required", "requires-new", "repeatable", "serializable"})
  void theAcknowledgementIsInTheListenersOwnCommit(String queue) {
    var unacknowledgedAtCommit = new CompletableFuture<Long>();
    app.send(
        queue,
        text,
        delivery ->
            afterCommit(
                () ->
                    unacknowledgedAtCommit.complete(
                        CompletableFuture.supplyAsync(() -> app.unacknowledged(queue)).join())));

    assertThat(unacknowledgedAtCommit).succeedsWithin(App.PATIENCE).isEqualTo(0L);
  }

  @Test
  void aFailedCommitTakesBackTheReplyAndTheAcknowledgement() {
    app.send(
        "replying",
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            failCommit();
          }
        });

    assertOneEffect("replying", 1, 2);
    assertThat(app.drain("replies")).containsExactly("re " + text);
  }

  @Test
  void aCommitThatTheDatabaseRefusesBringsTheMessageBack() {
    assumeTrue(stack.store() == TestStore.POSTGRESQL, "needs deferred constraints");
    app.inTransaction(
        () -> app.jdbc.execute("create table late (id int unique deferrable initially deferred)"));
    app.send(
        "required",
        text,
        delivery -> {
          writeAndSend();
          app.jdbc.update("insert into late values (1), (?)", delivery);
        });

    assertOneEffect("required", 1, 2);
  }

  @Test
  void aTransactionThatPostgresqlAbortedQuietlyAcknowledgesNothing() {
    assumeTrue(stack.store() == TestStore.POSTGRESQL, "other databases carry on after an error");
    app.send(
        "lenient",
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            assertThatThrownBy(() -> app.jdbc.execute("select 1/0"))
                .isInstanceOf(DataAccessException.class);
          }
        });

    assertOneEffect("lenient", 1, 2);
  }

  @Test
  void aListenerWhoseMessageWasTakenAwayKeepsNoWrites() {
    app.send(
        "impatient",
        text,
        delivery -> {
          writeAndSend();
          if (delivery == 1) {
            App.until(() -> app.scripts.deliveriesOf(text).size() == 2);
          }
        });

    App.until(() -> !app.scripts.errors.isEmpty());
    assertOneEffect("impatient", 1, 2);
  }
}
