package io.reliablemessaging.internal.delivery;

import static org.awaitility.Awaitility.await;

import io.reliablemessaging.internal.engine.TestNodes.Client;
import io.reliablemessaging.internal.engine.TimedNodes;
import io.reliablemessaging.internal.engine.TimedNodes.Node;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/**
 * A listener of queue "q" on each node, and the service that it calls. That fails while it is down,
 * and always for a text that starts with "bad". The listeners run on the test's thread.
 */
final class Service implements AutoCloseable {

  private final TimedNodes nodes;
  private final List<Client> clients = new ArrayList<>();

  final List<String> done = new ArrayList<>();
  final List<String> failed = new ArrayList<>();

  /** How many more calls it takes before it is down. */
  private int callsLeft = Integer.MAX_VALUE;

  Service(TimedNodes nodes) throws JMSException {
    this.nodes = nodes;
    for (Node node : nodes.all()) {
      var client = new Client(node.engine(), "q");
      client.work.runInContainer();
      clients.add(client);
    }
  }

  void downAfter(int calls) {
    callsLeft = calls;
  }

  void up() {
    callsLeft = Integer.MAX_VALUE;
  }

  /** Takes messages until no node has one to hand out. */
  void work() throws JMSException {
    for (boolean more = true; more; ) {
      more = workOnOneEach();
    }
  }

  private boolean workOnOneEach() throws JMSException {
    boolean any = false;
    for (Client client : clients) {
      any |= workOnOne(client);
    }
    return any;
  }

  private boolean workOnOne(Client client) throws JMSException {
    TextMessage message = client.receiveNoWait();
    if (message == null) {
      return false;
    }
    if (callsLeft == 0 || message.getText().startsWith("bad")) {
      failed.add(message.getText());
      client.work.rollback();
    } else {
      callsLeft--;
      done.add(message.getText());
      client.work.commit();
    }
    return true;
  }

  /** Works while the time passes, in steps that grow as a back-off does. */
  void workFor(Duration time) throws JMSException {
    Instant start = nodes.now();
    for (work(); nodes.now().isBefore(start.plus(time)); work()) {
      long passed = Duration.between(start, nodes.now()).toMillis();
      nodes.skip(Duration.ofMillis(Math.min(250 + passed / 5, 60_000)));
    }
  }

  /** Lets ten seconds pass whenever there is nothing to do. */
  void workUntil(Callable<Boolean> condition) {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .until(
            () -> {
              while (!condition.call()) {
                if (!workOnOneEach()) {
                  nodes.skip(Duration.ofSeconds(10));
                  return false;
                }
              }
              return true;
            });
  }

  @Override
  public void close() {
    clients.forEach(Client::close);
  }
}
