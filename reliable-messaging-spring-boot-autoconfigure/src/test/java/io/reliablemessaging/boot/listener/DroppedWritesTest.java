package io.reliablemessaging.boot.listener;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.orm.jpa.SharedEntityManagerCreator.createSharedEntityManager;

import io.reliablemessaging.testing.TestStore;
import jakarta.jms.TextMessage;
import jakarta.persistence.EntityManager;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jms.TransactionRolledBackException;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Transactions whose commit would return normally and yet drop the application's writes. */
@Timeout(60)
class DroppedWritesTest {

  private static final Stack JDBC = Stack.jdbc(TestStore.POSTGRESQL);
  private static final Stack JPA = new Stack(TestStore.POSTGRESQL, true, true, false, false);

  @TempDir Path directory;

  static class Listener {
    @Autowired Scripts scripts;

    @JmsListener(destination = "in")
    @Transactional
    void on(TextMessage message) throws Exception {
      scripts.run(message);
    }
  }

  private App app(Stack stack, boolean embedded) {
    var app = new App(stack);
    return embedded ? app.with("rm.store.type=embedded", "rm.store.directory=" + directory) : app;
  }

  private static void catchDuplicateKey(App app) {
    assertThatThrownBy(() -> app.jdbc.update("insert into effect values ('1', ''), ('1', '')"))
        .isInstanceOf(DuplicateKeyException.class);
  }

  @Test
  void aReadOnlyCallerOfAWritingServiceKeepsNeitherEntityNorMessage() {
    try (App app = app(JPA, false).start()) {
      TransactionTemplate readOnly = app.transaction();
      readOnly.setReadOnly(true);
      Runnable service =
          () -> {
            app.jms.convertAndSend("out", "sent");
            app.write("row");
          };

      assertThatThrownBy(() -> readOnly.executeWithoutResult(status -> app.inTransaction(service)))
          .isInstanceOf(TransactionRolledBackException.class)
          .hasMessageContaining("read-only");

      assertThat(app.drain("out")).isEmpty();
      assertThat(app.written("row")).isZero();
    }
  }

  @Test
  void aReadOnlyTransactionThatOnlyLoadsEntitiesSends() {
    try (App app = app(JPA, false).start()) {
      var manager = app.bean(JpaTransactionManager.class);
      EntityManager entities = createSharedEntityManager(manager.getEntityManagerFactory());
      app.inTransaction(() -> app.write("row"));
      TransactionTemplate readOnly = app.transaction();
      readOnly.setReadOnly(true);

      readOnly.executeWithoutResult(
          status -> {
            assertThat(entities.createQuery("from Effect").getResultList()).hasSize(1);
            app.jms.convertAndSend("out", "audit");
          });

      assertThat(app.drain("out")).containsExactly("audit");
    }
  }

  @ParameterizedTest
  @CsvSource({"false,false", "false,true", "true,true"})
  void aCaughtStatementFailureFailsTheCommit(boolean jpa, boolean embedded) {
    try (App app = app(jpa ? JPA : JDBC, embedded).start()) {
      app.jms.convertAndSend("in", "work");
      Runnable work =
          () -> {
            app.jms.convertAndSend("out", "sent");
            if (embedded) {
              app.jms.receive("in");
            }
            catchDuplicateKey(app);
          };

      assertThatThrownBy(() -> app.inTransaction(work))
          .isInstanceOf(TransactionRolledBackException.class)
          .hasMessageContaining("PostgreSQL");

      assertThat(app.drain("out")).isEmpty();
      assertThat(app.drain("in")).containsExactly("work");
    }
  }

  @Test
  void aFailureThatASavepointTookBackDoesNot() {
    try (App app = app(JDBC, true).start()) {
      TransactionTemplate nested = app.transaction();
      nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

      app.inTransaction(
          () -> {
            app.jms.convertAndSend("out", "sent");
            OnEachStack.rolledBack(nested, () -> catchDuplicateKey(app));
          });

      assertThat(app.drain("out")).containsExactly("sent");
    }
  }

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void aListenerThatCatchesAStatementFailureGetsItsMessageAgain(boolean sends) {
    try (App app = app(JDBC, true).start(Listener.class)) {
      app.send(
          "in",
          "work",
          delivery -> {
            app.write("row");
            if (sends) {
              app.jms.convertAndSend("out", "delivery " + delivery);
            }
            if (delivery == 1) {
              catchDuplicateKey(app);
            }
          });

      App.until(() -> app.written("row") == 1);
      if (sends) {
        assertThat(app.jms.receiveAndConvert("out")).isEqualTo("delivery 2");
      }
    }
  }
}
