package io.reliablemessaging.internal.admin;

import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.Diagnosis.Problem;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.catalog.LocalListeners;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.testing.PgBouncer;
import io.reliablemessaging.testing.SilentTarget;
import io.reliablemessaging.testing.TestStore;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.apache.commons.logging.impl.NoOpLog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.dao.DataAccessException;

class DiagnosisTest {

  private static final Duration BRIEF = Duration.ofMillis(200);

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB", "H2"})
  void figuresCoverOtherNodesForAsLongAsTheyLive(TestStore store) throws Exception {
    try (var nodes = new TestNodes(store)) {
      QueueAdmin admin = new StoreAdmin(nodes.start());
      Engine other = nodes.start();
      new StoreAdmin(other);
      fill(other, "orders", 5);
      assertThat(admin.overview().store().nodes()).isEqualTo(2);
      assertThat(problems(admin)).contains("no-consumer orders");

      other
          .listeners()
          .add(
              new LocalListeners.Entry("ship", "orders", false, null, "exactly-once", null),
              () -> true);
      new Client(other, "orders").drain(2);

      await().until(() -> admin.describe("orders").status().consumers() == 1);
      assertThat(admin.describe("orders").listeners())
          .extracting(QueueDetail.Listener::guarantee)
          .containsExactly("exactly-once");
      await().until(() -> admin.diagnose().traffic().get("orders").acknowledgements() > 0);
      assertThat(problems(admin)).doesNotContain("no-consumer orders");

      other.close();
      assertThat(admin.overview().store().nodes()).isEqualTo(1);
      assertThat(problems(admin)).contains("no-consumer orders");
    }
  }

  @Test
  void anOldSnapshotIsReportedUntilItEnds() throws Exception {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL);
        Connection reader = nodes.database.dataSource().getConnection()) {
      QueueAdmin admin = new StoreAdmin(nodes.start(), BRIEF);
      assertThat(admin.diagnose().wakeUps()).isEqualTo("notifications");
      reader.setAutoCommit(false);
      reader.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      reader.createStatement().execute("SELECT 1");

      await().until(() -> problems(admin).contains("old-snapshot"));
      reader.rollback();
      await().until(() -> problems(admin).isEmpty());
    }
  }

  @Test
  void aNodeBehindATransactionPoolerSaysThatItPolls() {
    try (var nodes = new TestNodes(TestStore.POSTGRESQL);
        var pooler = PgBouncer.inFrontOf(nodes.database);
        var pooled = nodes.database.through(pooler.port());
        Engine engine =
            nodes.start(
                pooled.dataSource(pool -> pool.addDataSourceProperty("prepareThreshold", "0")),
                settings -> {})) {
      QueueAdmin admin = new StoreAdmin(engine);

      assertThat(admin.diagnose().wakeUps()).isEqualTo("polling");
      assertThat(problems(admin)).containsExactly("polling");
    }
  }

  @Test
  void aTransferThatMakesNoProgressIsStalledUnlessPausedAndCanBeGivenUp() throws Exception {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine engine =
          nodes.start(
              settings -> {
                settings.queue("out").setKind(QueueKind.TRANSFER);
                settings.queue("out").getTarget().setUrl(SilentTarget.url());
                settings.queue("out").getTarget().setToken("t".repeat(32));
                settings.queue("out").getTarget().setQueue("in");
              });
      QueueAdmin admin = new StoreAdmin(engine, BRIEF);
      fill(engine, "out", 1);

      await().until(() -> problems(admin).equals(List.of("transfer-stalled out")));
      admin.pause("out", QueueFlow.TRANSFER_OUT);
      assertThat(problems(admin)).isEmpty();

      assertThatThrownBy(() -> admin.release("out", MessageFilter.all()))
          .hasMessageContaining("twice");
      assertThat(admin.delete("out", true)).isEqualTo(1);
    }
  }

  @Test
  void aBlockedProducerIsShown() throws Exception {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine engine = nodes.start(settings -> settings.queue("small").setMaxMessages(1L));
      QueueAdmin admin = new StoreAdmin(engine);
      fill(engine, "small", 1);
      var second =
          new FutureTask<>(
              () -> {
                fill(engine, "small", 1);
                return null;
              });
      new Thread(second).start();

      await().until(() -> admin.describe("small").blockedProducers() == 1);
      assertThat(problems(admin)).contains("producers-blocked small");

      new Client(engine, "small").drain(1);
      second.get();
      assertThat(admin.describe("small").blockedProducers()).isZero();
    }
  }

  @Test
  void aClosedStoreFailsTheDiagnosis() {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine engine = nodes.start();
      QueueAdmin admin = new StoreAdmin(engine);
      engine.close();

      assertThatThrownBy(admin::diagnose).isInstanceOf(DataAccessException.class);
    }
  }

  @Test
  void aLastingProblemIsLoggedOnceWhenItStartsAndOnceWhenItClears() {
    List<Object> lines = new ArrayList<>();
    var log =
        new ProblemLog(
            new NoOpLog() {
              @Override
              public void warn(Object line) {
                lines.add(line);
              }

              @Override
              public void info(Object line) {
                lines.add(line);
              }
            });
    var lasting = new Problem("no-consumer", "orders", "Messages wait.");
    var passing = new Problem("no-consumer", "replies", "Messages wait.");

    log.update(List.of(lasting, passing));
    log.update(List.of(lasting));
    log.update(List.of(lasting));
    log.update(List.of());
    log.update(List.of());

    assertThat(lines)
        .containsExactly(
            "Problem no-consumer on queue 'orders': Messages wait.",
            "Problem no-consumer on queue 'orders' has cleared");
  }

  private static List<String> problems(QueueAdmin admin) {
    return admin.diagnose().problems().stream()
        .map(problem -> problem.type() + (problem.queue() == null ? "" : " " + problem.queue()))
        .toList();
  }
}
