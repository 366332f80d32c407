package io.reliablemessaging.web;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.reliablemessaging.testing.Unchecked;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;

/** Serves an application under a path prefix, which it strips and names in a header. */
final class ReverseProxy implements AutoCloseable {

  private static final String PREFIX = "/ops/shop";
  private static final Set<String> OF_ONE_HOP =
      Set.of("connection", "content-length", "host", "keep-alive", "transfer-encoding");

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final HttpServer server;
  private final String target;
  private volatile boolean reaching = true;

  ReverseProxy(String target) {
    this.target = target;
    server = Unchecked.call(() -> HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0));
    server.createContext(PREFIX, this::forward);
    server.setExecutor(threads);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + PREFIX;
  }

  /** While false, every answer is a 503, as from a load balancer that has no healthy node. */
  void reaching(boolean reaching) {
    this.reaching = reaching;
  }

  private void forward(HttpExchange exchange) throws IOException {
    try (exchange) {
      if (!reaching) {
        exchange.sendResponseHeaders(503, -1);
        return;
      }
      String path = exchange.getRequestURI().toString().substring(PREFIX.length());
      HttpRequest.Builder request =
          HttpRequest.newBuilder(URI.create(target + path))
              .method(
                  exchange.getRequestMethod(),
                  BodyPublishers.ofByteArray(exchange.getRequestBody().readAllBytes()))
              .header("X-Forwarded-Host", exchange.getRequestHeaders().getFirst("Host"))
              .header("X-Forwarded-Prefix", PREFIX);
      copy(exchange.getRequestHeaders(), request::header);
      HttpResponse<byte[]> response =
          Unchecked.call(() -> client.send(request.build(), BodyHandlers.ofByteArray()));
      copy(response.headers().map(), exchange.getResponseHeaders()::add);
      // A kept connection would wait for a delayed acknowledgement between headers and body.
      exchange.getResponseHeaders().add("Connection", "close");
      byte[] body = response.body();
      exchange.sendResponseHeaders(response.statusCode(), body.length == 0 ? -1 : body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private static void copy(Map<String, List<String>> headers, BiConsumer<String, String> to) {
    headers.forEach(
        (name, values) -> {
          if (!OF_ONE_HOP.contains(name.toLowerCase(Locale.ROOT))) {
            values.forEach(value -> to.accept(name, value));
          }
        });
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
