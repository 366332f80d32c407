package io.reliablemessaging.internal.jms;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** What other threads see while one thread closes. */
class ConcurrentCloseTest extends OnEachStore {

  private final CompletableFuture<Void> listenerMayReturn = new CompletableFuture<>();

  @Test
  void aConnectionClosesCleanlyWhileAnotherThreadClosesItsSession() throws Exception {
    Connection connection = connect(node);
    Session session = slowToClose(connection);
    session.createConsumer(session.createTemporaryQueue());
    Future<?> first = closeInBackground(session);
    while (catchThrowable(session::getTransacted) == null) {
      Thread.onSpinWait();
    }

    connection.close();
    first.get();
  }

  @Test
  void aClientIdIsFreeOnceEitherOfTwoClosesHasReturned() throws Exception {
    Connection connection = closeAfterTest(node.createConnection());
    connection.setClientID(name);
    slowToClose(connection);
    Future<?> first = closeInBackground(connection);
    while (catchThrowable(connection::getClientID) == null) {
      Thread.onSpinWait();
    }

    connection.close();
    closeAfterTest(node.createConnection()).setClientID(name);
    first.get();
  }

  @Test
  void otherListenersRestWhileACloseWaitsForOne() throws Exception {
    Connection connection = connect(node);
    holdAListener(connection);
    Session other = connection.createSession();
    Queue second = other.createQueue(name + ".second");
    other.createConsumer(second).setMessageListener(message -> {});
    long thread = listenerThreads(second).get(0).getId();
    CompletableFuture<Boolean> closed = blockedRunning(connection::close);
    send(second, "b");

    var threads = ManagementFactory.getThreadMXBean();
    long before = threads.getThreadCpuTime(thread);
    Thread.sleep(1000);
    Duration used = Duration.ofNanos(threads.getThreadCpuTime(thread) - before);
    listenerMayReturn.complete(null);
    closed.get();

    assertThat(used).as("a resting listener does not spin").isLessThan(Duration.ofMillis(250));
    assertThat(drain(second)).containsExactly("b");
  }

  private static Future<?> closeInBackground(AutoCloseable resource) {
    var task =
        new FutureTask<>(
            () -> {
              resource.close();
              return true;
            });
    new Thread(task).start();
    return task;
  }

  /** Each subscription takes a transaction to end. */
  private Session slowToClose(Connection connection) throws JMSException {
    Session session = connection.createSession();
    for (int i = 0; i < 20; i++) {
      session.createConsumer(topic);
    }
    return session;
  }

  private void holdAListener(Connection connection) throws Exception {
    CompletableFuture<Void> called = new CompletableFuture<>();
    closeAfterTest(() -> listenerMayReturn.complete(null));
    connection
        .createSession()
        .createConsumer(queue)
        .setMessageListener(
            message -> {
              called.complete(null);
              listenerMayReturn.join();
            });
    send(queue, "a");
    called.get();
  }

  private static List<Thread> listenerThreads(Queue queue) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("rm-listener-" + queue))
        .toList();
  }
}
