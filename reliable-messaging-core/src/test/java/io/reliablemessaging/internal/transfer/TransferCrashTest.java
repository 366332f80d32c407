package io.reliablemessaging.internal.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.internal.engine.TestNodes;
import io.reliablemessaging.internal.transfer.TransferEndpoint.Answer;
import io.reliablemessaging.testing.ChildJvm;
import io.reliablemessaging.testing.TestDatabase;
import io.reliablemessaging.testing.TestStore;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** A sender on PostgreSQL and a receiver on the embedded store, each in a JVM that gets killed. */
class TransferCrashTest {

  private static final int PER_COMMIT = 100;

  @Test
  void messagesArriveOnceAndInOrderThoughBothSidesAreKilled() throws Exception {
    transfer(8000, 2);
  }

  @Test
  @Tag("soak")
  void aHundredThousandMessagesDoSo() throws Exception {
    transfer(100_000, 12);
  }

  private static void transfer(int count, int kills) throws Exception {
    try (var near = TestDatabase.create(TestStore.POSTGRESQL);
        var far = new TestNodes(TestStore.EMBEDDED)) {
      var jdbc = new JdbcTemplate(near.dataSource());
      jdbc.execute("CREATE TABLE progress AS SELECT 0 AS sent");
      try (var proxy = new HostileProxy(near, far.database.directory(), count, kills)) {
        await()
            .atMost(Duration.ofMinutes(5))
            .until(
                () ->
                    proxy.reached >= count
                        && jdbc.queryForObject(
                                "SELECT count(*) FROM rm_message WHERE state <> 5", Long.class)
                            == 0);
        System.out.printf(
            "%d messages: %d kills, %d requests, %d of them dropped, %d replies dropped%n",
            count, proxy.killed, proxy.requests, proxy.droppedRequests, proxy.droppedReplies);
        assertThat(proxy.killed).isEqualTo(kills);
        assertThat(List.of(proxy.droppedRequests, proxy.droppedReplies)).doesNotContain(0);
      }
      assertThat(TwoSystems.drain(far.start(TwoSystems::receiving)))
          .isEqualTo(TwoSystems.numbers(count));
    }
  }

  /** Stands between the two, loses requests and replies, and kills each side in turn. */
  private static final class HostileProxy implements AutoCloseable {

    private final HttpClient client = TargetClient.newClient();
    private final Random random = new Random(5);
    private final ReentrantLock lock = new ReentrantLock();
    private final TestDatabase near;
    private final Path farDirectory;
    private final int count;
    private final int kills;
    private final Loopback server;
    private ChildJvm sender;
    private ChildJvm receiver;
    private URI receiverUrl;
    volatile long reached;
    int killed;
    int requests;
    int droppedRequests;
    int droppedReplies;

    HostileProxy(TestDatabase near, Path farDirectory, int count, int kills) throws IOException {
      this.near = near;
      this.farDirectory = farDirectory;
      this.count = count;
      this.kills = kills;
      lock.lock();
      try {
        server =
            new Loopback(
                (authorization, body) -> {
                  lock.lock();
                  try {
                    return pass(authorization, body);
                  } finally {
                    lock.unlock();
                  }
                });
        startSender();
        startReceiver();
      } finally {
        lock.unlock();
      }
    }

    private void startSender() {
      sender =
          ChildJvm.start(
              Near.class, near.url(), near.username(), near.password(), server.url(), "" + count);
    }

    private void startReceiver() {
      receiver = ChildJvm.start(Far.class, farDirectory.toString());
      receiverUrl =
          URI.create(
              receiver.awaitLine("Serving ").substring("Serving ".length())
                  + TransferEndpoint.PATH);
    }

    private Answer pass(String authorization, byte[] body) {
      requests++;
      boolean loaded = !Request.decode(body).entries().isEmpty();
      if (random.nextInt(5) == 0 || (loaded && droppedRequests == 0)) {
        droppedRequests++;
        return null;
      }
      var post =
          HttpRequest.newBuilder(receiverUrl)
              .header("Authorization", authorization)
              .POST(BodyPublishers.ofByteArray(body))
              .build();
      var pending = client.sendAsync(post, BodyHandlers.ofByteArray()).exceptionally(e -> null);
      if (loaded && killed < kills && reached >= (long) count * (killed + 1) / (kills + 2)) {
        // At some point of the receiver's work on this request, or just after it.
        pending.copy().completeOnTimeout(null, random.nextInt(60), TimeUnit.MILLISECONDS).join();
        if (killed++ % 2 == 0) {
          sender.kill();
          startSender();
        } else {
          receiver.kill();
          startReceiver();
        }
        return null;
      }
      HttpResponse<byte[]> response = pending.join();
      if (response == null) {
        return null;
      }
      if (response.statusCode() == 200) {
        reached = Reply.decode(response.body()).reached();
      }
      if (random.nextInt(5) == 0 || (loaded && droppedReplies == 0)) {
        droppedReplies++;
        return null;
      }
      return new Answer(response.statusCode(), Map.of(), response.body());
    }

    @Override
    public void close() {
      lock.lock();
      try {
        sender.close();
        receiver.close();
        server.close();
      } finally {
        lock.unlock();
      }
    }
  }

  /** Sends the numbers that no earlier run has committed, and forwards them. */
  static final class Near {

    public static void main(String[] arguments) throws IOException {
      var dataSource = new HikariDataSource();
      dataSource.setJdbcUrl(arguments[0]);
      dataSource.setUsername(arguments[1]);
      dataSource.setPassword(arguments[2]);
      var settings = new ReliableMessagingSettings();
      settings.getStore().setType(ReliableMessagingSettings.Store.Type.DATASOURCE);
      settings.getStore().setLease(Duration.ofSeconds(2));
      TwoSystems.forwarding(settings, arguments[3]);
      var jms = new JmsTemplate(new ReliableMessagingConnectionFactory(settings, dataSource));
      var jdbc = new JdbcTemplate(dataSource);
      var transaction = new TransactionTemplate(new JdbcTransactionManager(dataSource));
      int count = Integer.parseInt(arguments[4]);
      boolean more = true;
      while (more) {
        more =
            transaction.execute(
                status -> {
                  List<Integer> ends =
                      jdbc.queryForList(
                          "UPDATE progress SET sent = sent + ? WHERE sent < ? RETURNING sent",
                          Integer.class,
                          PER_COMMIT,
                          count);
                  ends.forEach(
                      end ->
                          IntStream.range(end - PER_COMMIT, end)
                              .forEach(i -> jms.convertAndSend("out", "" + i)));
                  return !ends.isEmpty();
                });
      }
      System.in.read();
    }
  }

  static final class Far {

    public static void main(String[] arguments) throws IOException {
      var settings = new ReliableMessagingSettings();
      settings.getStore().setDirectory(Path.of(arguments[0]));
      TwoSystems.receiving(settings);
      try (var server = new Loopback(Loopback.serving(TestNodes.startEngine(settings, null)))) {
        System.out.println("Serving " + server.url());
        System.in.read();
      }
    }
  }
}
