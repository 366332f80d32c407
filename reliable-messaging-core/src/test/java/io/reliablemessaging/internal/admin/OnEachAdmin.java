package io.reliablemessaging.internal.admin;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage.Entry;
import io.reliablemessaging.OnOutage;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueStatus;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.WhenFull;
import io.reliablemessaging.internal.delivery.Failure;
import io.reliablemessaging.internal.engine.Engine;
import io.reliablemessaging.internal.engine.Engines;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.store.DeadReason;
import io.reliablemessaging.testing.TestStore;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.util.unit.DataSize;

/** One node for each store. Every test has queues of its own, and a name says what it is set to. */
@ParameterizedClass
@EnumSource(TestStore.class)
abstract class OnEachAdmin {

  static final long HOUR = 3_600_000;

  static TestNodes nodes;
  static ReliableMessagingConnectionFactory factory;
  static Engine engine;
  static QueueAdmin admin;
  static QueueClient queues;

  @Parameter TestStore store;

  @BeforeParameterizedClassInvocation
  static void start(TestStore store) {
    nodes = new TestNodes(store);
    var settings = new ReliableMessagingSettings();
    settings.getStore().setDirectory(nodes.database.directory());
    settings.getDefaults().setPrefetch("0");
    settings.getDefaults().getRetry().setDelay(Duration.ofHours(1));
    settings.getDefaults().getRetry().setMaxDelay(Duration.ofHours(1));
    settings.getSweeper().setInterval(Duration.ofHours(1));
    for (String name : List.of("retained", "retained-too", "retained-bundles")) {
      settings.queue(name).setRetention(Duration.ofHours(1));
    }
    settings.queue("patient").setMaxDeliveries(100);
    settings.queue("patient").getRetry().setImmediate(100);
    settings.queue("volatile").setPersistent(false);
    settings.queue("serial").setRetrieval(Retrieval.SERIAL);
    settings.queue("serial-too").setRetrieval(Retrieval.SERIAL);
    settings.queue("once").setMaxDeliveries(1);
    settings.queue("two").setMaxMessages(2L);
    settings.queue("kilobyte").setMaxBytes(DataSize.ofKilobytes(1));
    settings.queue("kilobyte").setWhenFull(WhenFull.FAIL);
    settings.queue("waits").setOnOutage(OnOutage.WAIT);
    factory = new ReliableMessagingConnectionFactory(settings, nodes.database.storeDataSource());
    engine = Engines.of(factory);
    admin = factory.getQueueAdmin();
    queues = factory.getQueueClient();
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    // Null when the store is not installed.
    if (nodes != null) {
      factory.close();
      nodes.close();
      nodes = null;
    }
  }

  static QueueStatus status(String queue) {
    return admin.describe(queue).status();
  }

  /** Fails the next message, and returns its id. */
  static String fail(Client client, Failure failure) throws JMSException {
    String id = client.receive().getJMSMessageID();
    client.work.failWith(failure);
    client.work.rollback();
    return id;
  }

  static Failure rejected(String error) {
    return Failure.deadLetter(DeadReason.REJECTED, new IllegalStateException(error));
  }

  static List<String> bodies(String queue, MessageFilter filter) {
    return bodies(admin.messages(queue, filter, null, QueueAdmin.MAX_PAGE_SIZE).messages());
  }

  static List<String> bodies(List<Entry> entries) {
    return entries.stream().map(entry -> entry.values().body()).toList();
  }
}
