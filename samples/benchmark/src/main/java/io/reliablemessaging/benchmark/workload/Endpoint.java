package io.reliablemessaging.benchmark.workload;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

/** Reads {@code /actuator/queues}. */
final class Endpoint {
  private final RestClient client;

  Endpoint(App app) {
    client = RestClient.create(app.url() + "/actuator/queues");
  }

  JsonNode read() {
    return Objects.requireNonNull(client.get().retrieve().body(JsonNode.class));
  }

  /** What the dashboard asks for to show its first screen. */
  JsonNode firstScreen() {
    return Objects.requireNonNull(
        client.get().uri("/dashboard/state.json").retrieve().body(JsonNode.class));
  }

  JsonNode find(String text) {
    return Objects.requireNonNull(
        client.get().uri("/-/find?q={text}", text).retrieve().body(JsonNode.class));
  }

  /** The sum of those counts of the queue. */
  long count(String queue, String... counts) {
    JsonNode row =
        read()
            .required("queues")
            .valueStream()
            .filter(each -> each.required("name").asString().equals(queue))
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("The endpoint does not list " + queue));
    return Stream.of(counts).mapToLong(count -> row.required(count).asLong()).sum();
  }

  /** The endpoint caches its counts, so they may take a while to come right. */
  void awaitCount(long expected, String queue, String... counts) throws InterruptedException {
    long end = System.nanoTime() + App.PATIENCE.toNanos();
    for (long found = count(queue, counts); found != expected; found = count(queue, counts)) {
      if (System.nanoTime() > end) {
        throw new IllegalStateException(
            queue + " has " + found + " in " + List.of(counts) + " and should have " + expected);
      }
      Thread.sleep(200);
    }
  }
}
