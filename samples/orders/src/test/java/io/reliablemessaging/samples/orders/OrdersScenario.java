package io.reliablemessaging.samples.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.QueueAdmin;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.springframework.context.ApplicationContext;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

/** What the README has its reader do, whichever way the database was started. */
final class OrdersScenario {

  private record Placed(UUID id) {}

  private record Shipped(UUID orderId) {}

  private OrdersScenario() {}

  static void assertOnlyPaidOrdersShipAndEachOnce(ApplicationContext... instances) {
    List<UUID> paid = new ArrayList<>();
    for (ApplicationContext instance : instances) {
      RestClient http = client(instance);
      assertThatThrownBy(() -> place(http, "item=piano&declined=true"))
          .isInstanceOf(HttpClientErrorException.class)
          .hasMessageStartingWith("402");
      for (int i = 0; i < 10; i++) {
        paid.add(place(http, "item=lamp"));
      }
    }

    awaitEmptyQueues(instances[0].getBean(QueueAdmin.class));

    assertThat(client(instances[0]).get().uri("/shipments").retrieve().body(Shipped[].class))
        .extracting(Shipped::orderId)
        .containsExactlyInAnyOrderElementsOf(paid);
  }

  /** A declined order's message, had it been stored, would still be retrying or dead. */
  private static void awaitEmptyQueues(QueueAdmin admin) {
    Instant placed = Instant.now();
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(admin.overview().queues())
                    .isNotEmpty()
                    .allMatch(queue -> queue.countedAt().isAfter(placed))
                    .allMatch(queue -> queue.total() == queue.deletePending()));
  }

  private static UUID place(RestClient http, String query) {
    return http.post().uri("/orders?" + query).retrieve().body(Placed.class).id();
  }

  private static RestClient client(ApplicationContext instance) {
    return RestClient.create(
        "http://127.0.0.1:" + instance.getEnvironment().getProperty("local.server.port"));
  }
}
