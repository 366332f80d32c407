package io.reliablemessaging.boot.listener;

import static io.reliablemessaging.boot.listener.Callbacks.afterCommit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.support.TransactionTemplate;

/** Spring lets a service that a callback calls join the finished transaction, and ends neither. */
class ServiceFromCallbackTest extends OnEachStack {

  enum Callback {
    AFTER_COMMIT_EVENT,
    AFTER_ROLLBACK_EVENT,
    AFTER_COMMIT,
    AFTER_COMMIT_THAT_SENT
  }

  private final Methods methods = app.bean(Methods.class);

  private void from(Callback callback, Runnable action) {
    app.inTransaction(
        () -> {
          app.write(queue + "-outer");
          switch (callback) {
            case AFTER_COMMIT_EVENT ->
                app.context.publishEvent(new Event(TransactionPhase.AFTER_COMMIT, action));
            case AFTER_ROLLBACK_EVENT ->
                app.context.publishEvent(new Event(TransactionPhase.AFTER_ROLLBACK, action));
            case AFTER_COMMIT -> afterCommit(action);
            case AFTER_COMMIT_THAT_SENT -> {
              app.jms.convertAndSend(queue + "-outer", "outer");
              afterCommit(action);
            }
          }
          if (callback == Callback.AFTER_ROLLBACK_EVENT) {
            methods.onTheStore(ServiceFromCallbackTest::fail);
          }
        });
  }

  private void run(Callback callback, Runnable action) {
    // The caller's exception is beside the point: an event listener's is only logged.
    var unused = catchThrowable(() -> from(callback, action));
    assertThat(app.written(queue + "-outer"))
        .isEqualTo(callback == Callback.AFTER_ROLLBACK_EVENT ? 0 : 1);
  }

  private static void fail() {
    throw new IllegalStateException("failed");
  }

  private void writeSendWrite() {
    // As a repository does, in a transaction of its own that joins.
    app.inTransaction(() -> app.write(queue));
    app.jms.convertAndSend(queue, "service");
    app.write(queue);
  }

  @ParameterizedTest
  @EnumSource
  void itsRowsCommitWithItsMessage(Callback callback) {
    run(callback, () -> methods.onTheStore(this::writeSendWrite));

    assertThat(app.drain(queue)).containsExactly("service");
    assertThat(app.written(queue)).isEqualTo(2);
  }

  @ParameterizedTest
  @EnumSource
  void itsFailureKeepsNeitherAndSparesAPlainSend(Callback callback) {
    Runnable failing =
        () -> {
          writeSendWrite();
          fail();
        };
    run(
        callback,
        () -> {
          assertThatThrownBy(() -> app.inTransaction(failing)).hasMessage("failed");
          app.jms.convertAndSend(queue, "plain");
        });

    assertThat(app.drain(queue)).containsExactly("plain");
    assertThat(app.written(queue)).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void aRowThatTheDatabaseRefusesKeepsTheMessageBack(Callback callback) {
    run(
        callback,
        () ->
            methods.onTheStore(
                () -> {
                  app.jms.convertAndSend(queue, "service");
                  app.write("too long".repeat(100));
                }));

    assertThat(app.drain(queue)).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"AFTER_COMMIT_EVENT", "AFTER_ROLLBACK_EVENT"})
  void itsRowsCommitWithAMessageFromItsOwnCallback(Callback callback) {
    Runnable service =
        () -> {
          app.write(queue);
          afterCommit(() -> app.jms.convertAndSend(queue, "service"));
          sendOn(TransactionPhase.AFTER_COMMIT);
        };
    run(callback, () -> methods.onTheStore(service));

    assertThat(app.written(queue)).isOne();
    assertThat(app.drain(queue)).containsExactly("service", "AFTER_COMMIT");
  }

  @ParameterizedTest
  @CsvSource({
    "AFTER_COMMIT_EVENT,false",
    "AFTER_COMMIT_EVENT,true",
    "AFTER_ROLLBACK_EVENT,false",
    "AFTER_COMMIT,false"
  })
  void itsOwnEventsFollowItsOutcome(Callback callback, boolean fails) {
    Runnable service =
        () -> {
          writeSendWrite();
          sendOn(TransactionPhase.AFTER_COMMIT);
          sendOn(TransactionPhase.AFTER_ROLLBACK);
          if (fails) {
            fail();
          }
        };
    run(callback, () -> methods.onTheStore(service));

    assertThat(app.drain(queue))
        .isEqualTo(fails ? List.of("AFTER_ROLLBACK") : List.of("service", "AFTER_COMMIT"));
  }

  private void sendOn(TransactionPhase phase) {
    app.context.publishEvent(new Event(phase, () -> app.jms.convertAndSend(queue, phase.name())));
  }

  @Test
  void itsMessageArrivesAfterAReadOnlyTransaction() {
    Runnable service = () -> methods.onTheStore(() -> app.jms.convertAndSend(queue, "service"));
    TransactionTemplate readOnly = app.transaction();
    readOnly.setReadOnly(true);

    readOnly.executeWithoutResult(
        status -> app.context.publishEvent(new Event(TransactionPhase.AFTER_COMMIT, service)));

    assertThat(app.drain(queue)).containsExactly("service");
  }

  @Test
  void aSendIsRefusedOnceOtherWorkHasFailedInTheFinishedTransaction() {
    var refusal = new AtomicReference<Throwable>();
    run(
        Callback.AFTER_COMMIT_EVENT,
        () -> {
          assertThatThrownBy(() -> methods.onTheStore(ServiceFromCallbackTest::fail));
          refusal.set(catchThrowable(() -> methods.onTheStore(this::writeSendWrite)));
        });

    assertThat(refusal.get()).hasMessageContaining("REQUIRES_NEW");
    assertThat(app.drain(queue)).isEmpty();
    assertThat(app.written(queue)).isZero();
  }

  @Test
  void aServiceThatJoinsAnOpenOuterTransactionSendsInIt() {
    var inner =
        new TransactionTemplate(app.context.getBean("elsewhere", PlatformTransactionManager.class));
    rolledBack(
        app.transaction(),
        () ->
            inner.executeWithoutResult(
                status -> afterCommit(() -> methods.onTheStore(this::writeSendWrite))));

    assertThat(app.drain(queue)).isEmpty();
    assertThat(app.written(queue)).isZero();
  }
}
