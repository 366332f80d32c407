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
    for (int i = 0; i < instances.length; i++) {
      RestClient http = client(instances[i]);
      RestClient other = client(instances[(i + 1) % instances.length]);
      UUID piano = place(http, "piano");
      assertThatThrownBy(() -> pay(other, piano, true))
          .isInstanceOf(HttpClientErrorException.class)
          .hasMessageStartingWith("402");
      for (int n = 0; n < 10; n++) {
        UUID lamp = place(http, "lamp");
        pay(other, lamp, false);
        paid.add(lamp);
      }
    }

    awaitOnlyReminders(instances[0].getBean(QueueAdmin.class), instances.length);

    assertThat(client(instances[0]).get().uri("/shipments").retrieve().body(Shipped[].class))
        .extracting(Shipped::orderId)
        .containsExactlyInAnyOrderElementsOf(paid);
  }

  /** Waits until nothing is left but the reminders of the orders that were declined. */
  private static void awaitOnlyReminders(QueueAdmin admin, int declined) {
    Instant placed = Instant.now();
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(admin.overview().queues())
                    .allMatch(queue -> queue.countedAt().isAfter(placed))
                    .filteredOn(queue -> queue.total() > queue.deletePending())
                    .singleElement()
                    .matches(queue -> queue.name().equals("reminders"))
                    .matches(queue -> queue.delayed() == declined));
  }

  private static UUID place(RestClient http, String item) {
    return http.post().uri("/orders?item=" + item).retrieve().body(Placed.class).id();
  }

  private static void pay(RestClient http, UUID id, boolean declined) {
    http.post()
        .uri("/orders/{id}/payment?declined={d}", id, declined)
        .retrieve()
        .toBodilessEntity();
  }

  private static RestClient client(ApplicationContext instance) {
    return RestClient.create(
        "http://127.0.0.1:" + instance.getEnvironment().getProperty("local.server.port"));
  }
}
