package io.reliablemessaging.internal.transfer;

import static io.reliablemessaging.internal.engine.TestNodes.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reliablemessaging.Deletion;
import io.reliablemessaging.QueueKind;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.QueueEntry;
import io.reliablemessaging.internal.store.State;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What an acknowledgement leaves, for each kind of queue under each {@code rm.defaults.deletion}.
 */
class DeletionByKindTest {

  private static void consume(Engine engine, String queue) throws JMSException {
    try (var client = new Client(engine, queue)) {
      assertThat(client.drain(1)).containsExactly("text");
    }
  }

  private static void assertLeft(Engine engine, String name, int deletePending)
      throws JMSException {
    QueueEntry queue = engine.catalog().named(name);
    for (State state : State.values()) {
      int rows = TestNodes.count(engine.lane(queue).store(), queue.id(), state);
      assertThat(rows)
          .as("%s in %s", state, name)
          .isEqualTo(state == State.DELIVERED ? deletePending : 0);
    }
  }

  @ParameterizedTest
  @CsvSource({"DEFERRED, 1", "IMMEDIATE, 0"})
  void localAndDeadLetterQueuesFollowTheSettingAndNonPersistentOnesKeepNothing(
      Deletion deletion, int deletePending) throws Exception {
    try (var nodes = new TestNodes(TestStore.EMBEDDED)) {
      Engine engine =
          nodes.start(
              settings -> {
                settings.getDefaults().setDeletion(deletion);
                settings.queue("memory").setPersistent(false);
              });
      send(engine, "local", "text");
      send(engine, "memory", "text");
      send(engine, TestNodes.message("expiring", "text", 4, 1, 0));
      for (String queue : List.of("local", "memory", "DLQ")) {
        consume(engine, queue);
      }
      assertLeft(engine, "local", deletePending);
      assertLeft(engine, "DLQ", deletePending);
      assertLeft(engine, "memory", 0);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aTransferredMessageIsDeletePendingOnBothSides(Deletion deletion) throws Exception {
    try (var systems =
        new TwoSystems(TestStore.EMBEDDED, far -> far.getDefaults().setDeletion(deletion))) {
      Engine near = systems.startNear(settings -> settings.getDefaults().setDeletion(deletion));
      send(near, "out", "text");
      consume(systems.far, "in");
      TwoSystems.awaitForwarded(near, 1);
      assertLeft(near, "out", 1);
      assertLeft(systems.far, "in", 1);
      assertThatThrownBy(() -> near.queue("out")).isInstanceOf(InvalidDestinationException.class);
    }
  }

  @ParameterizedTest
  @EnumSource
  void sharedQueuesKeepNothing(Deletion deletion) throws Exception {
    try (var nodes = new TestNodes(TestStore.H2)) {
      Engine receiver =
          nodes.start(
              settings -> {
                settings.getDefaults().setDeletion(deletion);
                settings.queue("shared").setKind(QueueKind.SHARED_RECEIVE);
              });
      Engine sender =
          nodes.start(
              settings -> {
                settings.setSystemName("other");
                settings.getDefaults().setDeletion(deletion);
                settings.queue("shared").setKind(QueueKind.SHARED_SEND);
                settings.queue("shared").getTarget().setSystem("rm");
              });
      send(sender, "shared", "text");
      assertLeft(sender, "shared", 0);
      consume(receiver, "shared");
      assertLeft(receiver, "shared", 0);
      assertThatThrownBy(() -> sender.queue("shared"))
          .isInstanceOf(InvalidDestinationException.class);
    }
  }
}
