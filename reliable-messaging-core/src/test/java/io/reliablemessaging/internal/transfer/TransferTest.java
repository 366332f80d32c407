package io.reliablemessaging.internal.transfer;

import static io.reliablemessaging.internal.engine.TestNodes.count;
import static io.reliablemessaging.internal.engine.TestNodes.fill;
import static io.reliablemessaging.internal.engine.TestNodes.message;
import static io.reliablemessaging.internal.engine.TestNodes.send;
import static io.reliablemessaging.internal.transfer.TwoSystems.awaitForwarded;
import static io.reliablemessaging.internal.transfer.TwoSystems.eventually;
import static io.reliablemessaging.internal.transfer.TwoSystems.numbers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueDetail;
import io.reliablemessaging.QueueFlow;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.admin.StoreAdmin;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.message.Outgoing;
import io.reliablemessaging.internal.message.RmQueue;
import io.reliablemessaging.internal.message.RmTextMessage;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.internal.transfer.TransferEndpoint.Answer;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.unit.DataSize;

class TransferTest {

  @ParameterizedTest
  @EnumSource
  void messagesArriveOnceAndInOrderThoughRequestsAndRepliesAreLost(TestStore store)
      throws Exception {
    try (var systems = new TwoSystems(store)) {
      var calls = new AtomicInteger();
      systems.way =
          (authorization, body) -> {
            int call = calls.incrementAndGet() % 5;
            Answer answer = call == 4 ? null : systems.direct.handle(authorization, body);
            return call == 2 ? null : answer;
          };
      Engine near = systems.startNear();
      fill(near, "out", 1200);
      awaitForwarded(near, 1200);
      assertThat(systems.arrived()).isEqualTo(numbers(1200));
      assertThat(count(near, "DLQ", State.READY)).isZero();
    }
  }

  @Test
  void priorityDelayExpiryAndIdsTravelAlong() throws Exception {
    try (var systems = new TwoSystems(TestStore.EMBEDDED)) {
      Engine near = systems.startNear();
      var correlated = new RmTextMessage();
      correlated.setText("correlated");
      correlated.setJMSCorrelationID("c-1");
      correlated.setStringProperty("traceparent", "00-abc-def-01");
      Outgoing sent =
          Outgoing.stamp(correlated, new RmQueue("out"), DeliveryMode.PERSISTENT, 4, 3_600_000, 0);
      send(
          near,
          message("out", "first of group", 4, 0, 0, "JMSXGroupID", "g"),
          message("out", "second of group", 4, 0, 0, "JMSXGroupID", "g"),
          message("out", "original", 4, 0, 0, "JMS_RM_DeduplicationId", "d"),
          message("out", "duplicate", 4, 0, 0, "JMS_RM_DeduplicationId", "d"),
          message("out", "delayed", 4, 0, 3_600_000),
          sent);
      awaitForwarded(near, 6);
      send(near, message("out", "urgent", 9, 0, 0));
      awaitForwarded(near, 7);

      assertThat(count(systems.far, "in", State.DELAYED)).isOne();
      try (var client = new Client(systems.far, "in", "JMSCorrelationID = 'c-1'")) {
        TextMessage received = client.receive();
        assertThat(received.getJMSMessageID()).isEqualTo(correlated.getJMSMessageID());
        assertThat(received.getJMSExpiration()).isEqualTo(correlated.getJMSExpiration());
        assertThat(received.getStringProperty("traceparent")).isEqualTo("00-abc-def-01");
        client.work.commit();
      }
      try (var client = new Client(systems.far, "in")) {
        assertThat(client.receive().getText()).isEqualTo("urgent");
        assertThat(client.receive().getText()).isEqualTo("first of group");
        assertThat(client.receive().getText()).isEqualTo("original");
        client.work.commit();
        assertThat(client.receive().getText()).isEqualTo("second of group");
        assertThat(client.receiveNoWait()).isNull();
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRefusedMessageIsDeadLetteredThoughTheRefusalIsLost(TestStore store) throws Exception {
    try (var systems =
        new TwoSystems(
            store, far -> far.getProducer().setMaxMessageSize(DataSize.ofKilobytes(8)))) {
      systems.way =
          (authorization, body) -> {
            Answer answer = systems.direct.handle(authorization, body);
            return Request.decode(body).entries().isEmpty() ? answer : null;
          };
      Engine near = systems.startNear();
      String large = "x".repeat(10_000);
      String fitting = "y".repeat(6000);
      send(
          near,
          message("out", fitting, 4, 0, 0),
          message("out", large, 4, 0, 0),
          message("out", "behind", 4, 0, 0));
      awaitForwarded(near, 2);
      assertThat(systems.arrived()).containsExactly(fitting, "behind");
      try (var dead = new Client(near, "DLQ")) {
        TextMessage letter = dead.receive();
        assertThat(letter.getText()).isEqualTo(large);
        assertThat(letter.getStringProperty("JMS_RM_DeadReason")).isEqualTo("transfer-refused");
        assertThat(letter.getStringProperty("JMS_RM_LastError")).contains("too large");
      }
    }
  }

  @Test
  void aProxyThatLimitsSizesGetsSmallerRequests() throws Exception {
    try (var systems = new TwoSystems(TestStore.EMBEDDED)) {
      systems.way =
          (authorization, body) ->
              body.length > 5000
                  ? Answer.error(413, "No")
                  : systems.direct.handle(authorization, body);
      Engine near = systems.startNear();
      send(near, "out", "x".repeat(6000));
      fill(near, "out", 200);
      awaitForwarded(near, 200);
      assertThat(systems.arrived()).isEqualTo(numbers(200));
      assertThat(count(near, "DLQ", State.READY)).isOne();
    }
  }

  @Test
  void aMessageOfUnknownFateOutlastsItsExpiryAndItsNode() throws Exception {
    try (var systems = new TwoSystems(TestStore.EMBEDDED)) {
      systems.loseMessages();
      Engine near = systems.startNear(settings -> settings.getDefaults().setMaxDeliveries(1));
      send(near, "out", "first");
      eventually(() -> count(near, "out", State.CLAIMED) == 1);
      systems.awaitRetries();
      near.close();
      Engine restarted = systems.startNear();
      systems.awaitRetries();
      assertThat(count(restarted, "out", State.CLAIMED)).isOne();
      systems.way = systems.direct;
      awaitForwarded(restarted, 1);
      assertThat(systems.arrived()).containsExactly("first");

      systems.loseMessages();
      Outgoing mortal = message("out", "mortal", 4, 1500, 0);
      send(restarted, mortal);
      eventually(() -> count(restarted, "out", State.CLAIMED) == 1);
      // This one waits behind it, has no position, and shows when expiry has run.
      send(restarted, message("out", "waiting", 4, 1500, 0));
      eventually(() -> count(restarted, "DLQ", State.READY) == 1);
      systems.way = systems.direct;
      awaitForwarded(restarted, 2);
      eventually(() -> count(systems.far, "DLQ", State.READY) == 1);
      assertThat(count(restarted, "DLQ", State.READY)).isOne();
    }
  }

  @Test
  void anUnansweredMessageIsOnlyFreedByMakingItsQueueLocal() throws Exception {
    try (var systems = new TwoSystems(TestStore.EMBEDDED)) {
      systems.loseMessages();
      Engine near = systems.startNear();
      send(near, "out", "unanswered");
      eventually(() -> count(near, "out", State.CLAIMED) == 1);
      QueueAdmin admin = new StoreAdmin(near);
      assertThat(admin.describe("out").holders())
          .extracting(QueueDetail.Holder::node)
          .containsExactly(Long.toString(near.lease().owner()));
      assertThat(admin.purge("out", MessageFilter.all())).isZero();
      assertThatThrownBy(() -> admin.release("out", MessageFilter.all()))
          .hasMessageContaining("may already have what is in flight");
      near.close();

      Engine local =
          systems.nearNodes.start(settings -> settings.queue("out").setKind(QueueKind.LOCAL));
      try (var client = new Client(local, "out")) {
        assertThat(client.receive().getJMSRedelivered()).isTrue();
      }
    }
  }

  @Test
  void aFullTargetPushesBack() throws Exception {
    try (var systems =
        new TwoSystems(TestStore.EMBEDDED, far -> far.queue("in").setMaxMessages(10L))) {
      Engine near = systems.startNear();
      fill(near, "out", 35);
      awaitForwarded(near, 10);
      systems.awaitRetries();
      assertThat(count(systems.far, "in", State.READY)).isEqualTo(10);
      try (var client = new Client(systems.far, "in")) {
        assertThat(client.drain(35)).isEqualTo(numbers(35));
      }
    }
  }

  @Test
  void eitherSideCanPause() throws Exception {
    try (var systems = new TwoSystems(TestStore.EMBEDDED)) {
      Engine near =
          systems.startNear(
              settings -> {
                TwoSystems.forwarding(
                    settings, settings.queue("out").getTarget().getUrl() + "/rm/transfer");
                settings.getQueues().put("other", settings.queue("out"));
              });
      QueueEntry in = systems.far.queue("in");
      systems.far.catalog().pause(in, QueueFlow.TRANSFER_IN, 0);
      near.catalog().pause(near.catalog().named("out"), QueueFlow.TRANSFER_OUT, 0);
      send(near, "out", "paused here");
      send(near, "other", "paused there");
      systems.awaitRetries();
      assertThat(systems.arrived()).isEmpty();

      systems.far.catalog().resume(in, QueueFlow.TRANSFER_IN);
      eventually(() -> count(near, "other", State.DELIVERED) == 1);
      assertThat(systems.arrived()).containsExactly("paused there");
      near.catalog().resume(near.catalog().named("out"), QueueFlow.TRANSFER_OUT);
      awaitForwarded(near, 1);
      assertThat(systems.arrived()).containsExactly("paused here");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"token", "queue", "redirect", "page"})
  void messagesWaitWhileTheTargetIsWrong(String mistake) throws Exception {
    var redirected = new AtomicInteger();
    try (var systems = new TwoSystems(TestStore.EMBEDDED);
        var elsewhere =
            new Loopback(
                (authorization, body) -> Answer.error(500, "" + redirected.incrementAndGet()))) {
      Engine near =
          systems.startNear(
              settings -> {
                switch (mistake) {
                  case "token" -> settings.queue("out").getTarget().setToken("wrong");
                  case "queue" -> settings.queue("out").getTarget().setQueue("DLQ");
                  case "page" ->
                      systems.way =
                          (authorization, body) -> Answer.error(200, "Please log in to go on");
                  default ->
                      systems.way =
                          (authorization, body) ->
                              new Answer(
                                  307,
                                  Map.of("Location", elsewhere.url() + "/rm/transfer"),
                                  new byte[1]);
                }
              });
      send(near, "out", "kept");
      systems.awaitRetries();
      assertThat(count(near, "out", State.READY)).isOne();
      assertThat(count(systems.far, "DLQ", State.READY)).isZero();
      assertThat(redirected).hasValue(0);
    }
  }

  @Test
  void aRecreatedSenderIsNotMistakenForTheOldOne() throws Exception {
    try (var systems = new TwoSystems(TestStore.EMBEDDED)) {
      for (String text : List.of("old", "new")) {
        try (Engine near = systems.startNear(settings -> settings.getStore().setTemporary(true))) {
          send(near, "out", text);
          awaitForwarded(near, 1);
        }
      }
      assertThat(systems.arrived()).containsExactly("old", "new");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "far, UPDATE rm_transfer_in SET reached = 1, BEHIND",
    "near, 'UPDATE rm_transfer_out SET confirmed = 1, batch_id = 7', AHEAD"
  })
  void aRestoredDatabaseIsNoticedAndCostsNoLaterMessage(
      String side, String restore, Reply.Outcome expected) throws Exception {
    try (var systems = new TwoSystems(TestStore.POSTGRESQL)) {
      try (Engine near = systems.startNear()) {
        fill(near, "out", 3);
        awaitForwarded(near, 3);
      }
      assertThat(systems.arrived()).hasSize(3);
      new JdbcTemplate(
              (side.equals("far") ? systems.farNodes : systems.nearNodes).database.dataSource())
          .update(restore);
      List<Reply.Outcome> outcomes = new CopyOnWriteArrayList<>();
      systems.way =
          (authorization, body) -> {
            Answer answer = systems.direct.handle(authorization, body);
            outcomes.add(Reply.decode(answer.body()).outcome());
            return answer;
          };
      Engine near = systems.startNear();
      fill(near, "out", 5);
      eventually(() -> near.catalog().named("out").counters().acknowledged().sum() == 5);
      assertThat(systems.arrived()).isEqualTo(numbers(5));
      assertThat(outcomes).containsOnlyOnce(expected);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRESQL", "MARIADB"})
  void oneNodeForwardsAndAnotherTakesOverItsBatch(TestStore store) throws Exception {
    try (var systems = new TwoSystems(store)) {
      Engine first = systems.startNear();
      send(first, "out", "0");
      awaitForwarded(first, 1);
      Engine second = systems.startNear();
      send(second, "out", "1");
      awaitForwarded(second, 2);
      assertThat(second.catalog().named("out").counters().acknowledged().sum()).isZero();

      systems.way =
          (authorization, body) -> {
            Answer answer = systems.direct.handle(authorization, body);
            return count(systems.far, "in", State.READY) == 3 ? null : answer;
          };
      send(second, "out", "2");
      eventually(() -> count(systems.far, "in", State.READY) == 3);
      first.close();
      send(second, "out", "3");
      systems.way = systems.direct;
      awaitForwarded(second, 4);
      assertThat(systems.arrived()).isEqualTo(numbers(4));
    }
  }

  @Test
  void aSendThatCommitsLateIsForwardedAndOneThatRollsBackIsNot() throws Exception {
    try (var systems = new TwoSystems(TestStore.POSTGRESQL)) {
      Engine near = systems.startNear();
      var transaction =
          new TransactionTemplate(
              new JdbcTransactionManager(systems.nearNodes.database.dataSource()));
      transaction.executeWithoutResult(
          status -> {
            sendUnchecked(near, "rolled back");
            status.setRollbackOnly();
          });
      transaction.executeWithoutResult(
          status -> {
            sendUnchecked(near, "late");
            CompletableFuture.runAsync(() -> sendUnchecked(near, "early")).join();
            awaitForwarded(near, 1);
          });
      awaitForwarded(near, 2);
      assertThat(systems.arrived()).containsExactly("early", "late");
    }
  }

  private static void sendUnchecked(Engine near, String text) {
    try {
      send(near, "out", text);
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }
}
