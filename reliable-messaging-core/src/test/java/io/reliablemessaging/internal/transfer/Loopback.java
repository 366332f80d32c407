package io.reliablemessaging.internal.transfer;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.reliablemessaging.internal.engine.Engine;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.SSLContext;

/** An HTTP server on a free loopback port. */
final class Loopback implements AutoCloseable {

  static {
    // The JDK's server writes headers and body apart, which otherwise costs 40 ms a request.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  /** Answers a request, or returns null to close the connection without a word. */
  interface Handler {
    TransferEndpoint.Answer handle(String authorization, byte[] body)
        throws IOException, InterruptedException;
  }

  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();

  Loopback(Handler handler) throws IOException {
    this(handler, null);
  }

  /** Serves HTTPS if there is a context. */
  Loopback(Handler handler, SSLContext tls) throws IOException {
    var address = new InetSocketAddress("127.0.0.1", 0);
    server = tls == null ? HttpServer.create(address, 0) : HttpsServer.create(address, 0);
    if (server instanceof HttpsServer secure) {
      secure.setHttpsConfigurator(new HttpsConfigurator(tls));
    }
    server.createContext(TransferEndpoint.PATH, exchange -> serve(exchange, handler));
    server.setExecutor(threads);
    server.start();
  }

  static Handler serving(Engine engine) {
    TransferEndpoint endpoint = engine.transferEndpoint();
    return (authorization, body) -> {
      TransferEndpoint.Answer refusal = endpoint.screen("POST", authorization, body.length);
      return refusal != null ? refusal : endpoint.receive(TransferEndpoint.PATH, body);
    };
  }

  private static void serve(HttpExchange exchange, Handler handler) throws IOException {
    try (exchange) {
      var answer =
          handler.handle(
              exchange.getRequestHeaders().getFirst("Authorization"),
              exchange.getRequestBody().readAllBytes());
      if (answer != null) {
        answer.headers().forEach(exchange.getResponseHeaders()::set);
        exchange.sendResponseHeaders(answer.status(), answer.body().length);
        exchange.getResponseBody().write(answer.body());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  String url() {
    return (server instanceof HttpsServer ? "https" : "http")
        + "://127.0.0.1:"
        + server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
