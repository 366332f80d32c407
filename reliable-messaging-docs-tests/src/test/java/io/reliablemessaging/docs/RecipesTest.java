package io.reliablemessaging.docs;

import static io.reliablemessaging.docs.Example.recipe;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;
import static org.mockito.Mockito.timeout;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.verifyNoMoreInteractions;

import com.sun.net.httpserver.HttpServer;
import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.MessagePage;
import io.reliablemessaging.MessageState;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueTester;
import io.reliablemessaging.docs.Surroundings.Mailer;
import io.reliablemessaging.docs.Surroundings.Order;
import io.reliablemessaging.docs.Surroundings.Parcel;
import io.reliablemessaging.docs.Surroundings.Product;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.batch.infrastructure.item.jms.JmsItemReader;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jms.core.JmsClient;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** The examples do what their pages say. */
class RecipesTest {

  private static final long PATIENCE = 60_000;

  @TempDir Path directory;

  @Test
  void theReadmeShipsOnlyCommittedOrders() throws Exception {
    try (Example app = start(Page.read("README.md"), "rm.defaults.require-exactly-once=true")) {
      app.bean(TransactionTemplate.class)
          .executeWithoutResult(
              transaction -> {
                app.call("place", new Order(1));
                transaction.setRollbackOnly();
              });
      app.call("place", new Order(2));
      app.awaitIdle();
      assertThat(app.bean(JdbcTemplate.class).queryForList("select id from shipments", Long.class))
          .containsExactly(2L);
    }
  }

  @Test
  void onlyTheUnpaidOrderIsRemindedOf() throws Exception {
    try (Example app = start(recipe("Send later, and cancel"))) {
      app.call("place", new Order(1));
      app.call("place", new Order(2));
      app.call("pay", 1L);
      app.bean(QueueTester.class).makeDue("reminders");
      app.awaitIdle();
      verify(app.bean(Mailer.class)).remind(2);
      verifyNoMoreInteractions(app.bean(Mailer.class));
    }
  }

  @Test
  void theLastChangeOfABurstArrives() throws Exception {
    try (Example app = start(recipe("Act once on a burst of changes"))) {
      app.call("changed", new Product("lamp", 1));
      app.call("changed", new Product("lamp", 2));
      app.bean(QueueTester.class).makeDue("reindex");
      assertThat(receive(app, "reindex", Product.class)).isEqualTo(new Product("lamp", 2));
    }
  }

  @Test
  void bothSchedulesTick() throws Exception {
    try (Example app = start(recipe("Run a job every night"))) {
      app.call("subscribe", "acme");
      app.bean(QueueTester.class).makeDue("reports");
      verify(app.bean(Mailer.class), timeout(PATIENCE).atLeastOnce()).report("sales");
      verify(app.bean(Mailer.class), timeout(PATIENCE).atLeastOnce()).report("acme");
    }
  }

  @Test
  void aSmallTenantPassesALargeOne() throws Exception {
    try (Example app = start(recipe("Share a queue fairly between tenants"))) {
      app.call("mail", "large", List.of("l1", "l2", "l3", "l4"));
      app.call("mail", "small", List.of("s1"));
      assertThat(List.of(receive(app, "mail", String.class), receive(app, "mail", String.class)))
          .containsExactlyInAnyOrder("l1", "s1");
    }
  }

  @Test
  void theAlbumComesAfterItsPhotos() throws Exception {
    try (Example app = start(recipe("Go on when all parts are done"))) {
      app.call("upload", "summer", List.of("beach", "boat"));
      assertThat(receive(app, "resize", String.class)).isEqualTo("beach");
      verifyNoInteractions(app.bean(Mailer.class));
      assertThat(receive(app, "resize", String.class)).isEqualTo("boat");
      verify(app.bean(Mailer.class), timeout(PATIENCE)).announce("summer", 0);
    }
  }

  @Test
  void eachAnswerOfTheServiceHasItsOutcome() throws Exception {
    List<Integer> statuses = List.of(400, 429, 503, 204);
    List<String> keys = new CopyOnWriteArrayList<>();
    HttpServer service = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    service.createContext(
        "/bookings",
        exchange -> {
          exchange.getRequestBody().readAllBytes();
          keys.add(exchange.getRequestHeaders().getFirst("Idempotency-Key"));
          exchange.sendResponseHeaders(statuses.get(keys.size() - 1), -1);
          exchange.close();
        });
    service.start();
    String url = "service.url=http://127.0.0.1:" + service.getAddress().getPort();
    try (Example app = start(recipe("Call an HTTP service"), url)) {
      String refused = app.bean(QueueClient.class).to("parcels").send(new Parcel("nowhere"));
      app.awaitIdle();
      String booked = app.bean(QueueClient.class).to("parcels").send(new Parcel("Oslo"));
      await()
          .atMost(Duration.ofMillis(PATIENCE))
          .until(() -> app.bean(QueueTester.class).makeDue("parcels") == 0 && keys.size() == 4);
      app.awaitIdle();

      assertThat(keys).containsExactly(refused, booked, booked, booked);
      assertThat(deadLetters(app, "parcels"))
          .extracting(MessagePage.Entry::messageId, MessagePage.Entry::deadReason)
          .containsExactly(tuple(refused, "rejected"));
    } finally {
      service.stop(0);
    }
  }

  @Test
  void anInvalidPayloadIsDeadLettered() throws Exception {
    try (Example app = start(recipe("Validate a payload"))) {
      app.bean(JmsTemplate.class).convertAndSend("signups", "{\"address\": \"nonsense\"}");
      app.bean(JmsTemplate.class).convertAndSend("signups", "{\"address\": \"a@example.com\"}");
      app.awaitIdle();
      verify(app.bean(Mailer.class)).welcome("a@example.com");
      verifyNoMoreInteractions(app.bean(Mailer.class));
      assertThat(deadLetters(app, "signups"))
          .singleElement()
          .satisfies(dead -> assertThat(dead.values().lastError()).contains("address"));
    }
  }

  @Test
  void anEventReachesItsListener() throws Exception {
    try (Example app = start(recipe("React to an event, durably"))) {
      app.call("place", new Order(1));
      app.awaitIdle();
      assertThat(app.bean(QueueTester.class).sent("events.shipping")).hasSize(1);
      assertThat(app.bean(JdbcTemplate.class).queryForList("select id from shipments", Long.class))
          .containsExactly(1L);
    }
  }

  @Test
  void theBatchReaderGivesRecords() throws Exception {
    try (Example app = start(recipe("Read records in Spring Batch or Spring Integration"))) {
      app.bean(JmsTemplate.class).convertAndSend("orders", new Order(1));
      JmsItemReader<?> reader = app.bean(JmsItemReader.class);
      Object read =
          await().atMost(Duration.ofMillis(PATIENCE)).until(reader::read, Objects::nonNull);
      assertThat(read).isEqualTo(new Order(1));
    }
  }

  private Example start(Page section, String... properties) throws Exception {
    return new Example(section, directory).start(properties);
  }

  private static <T> T receive(Example app, String queue, Class<T> type) {
    return app.bean(JmsClient.class)
        .destination(queue)
        .withReceiveTimeout(PATIENCE)
        .receive(type)
        .orElseThrow();
  }

  private static List<MessagePage.Entry> deadLetters(Example app, String queue) {
    MessageFilter dead = MessageFilter.all().in(MessageState.DEAD_LETTER);
    return app.bean(QueueAdmin.class).messages(queue, dead, null, 10).messages();
  }
}
