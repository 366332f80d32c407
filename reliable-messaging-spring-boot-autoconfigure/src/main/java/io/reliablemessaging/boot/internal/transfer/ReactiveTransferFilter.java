package io.reliablemessaging.boot.internal.transfer;

import io.reliablemessaging.internal.transfer.TransferEndpoint;
import io.reliablemessaging.internal.transfer.TransferEndpoint.Answer;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Answers the transfer route, and waits for the store off the event loop. */
record ReactiveTransferFilter(TransferEndpoint endpoint) implements WebFilter, Ordered {

  @Override
  public int getOrder() {
    return TransferAutoConfiguration.ORDER;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    ServerHttpRequest request = exchange.getRequest();
    String path = request.getPath().pathWithinApplication().value();
    if (!endpoint.serves(path)) {
      return chain.filter(exchange);
    }
    HttpHeaders headers = request.getHeaders();
    Answer refusal =
        endpoint.screen(
            request.getMethod().name(),
            headers.getFirst("Authorization"),
            headers.getContentLength());
    Mono<Answer> answer =
        refusal == null
            ? receive(StringUtils.uriDecode(path, StandardCharsets.UTF_8), request)
            : Mono.just(refusal);
    return answer.flatMap(given -> write(given, exchange.getResponse()));
  }

  private Mono<Answer> receive(String path, ServerHttpRequest request) {
    return DataBufferUtils.join(request.getBody(), endpoint.maxRequestBytes())
        .map(ReactiveTransferFilter::drain)
        .defaultIfEmpty(new byte[0])
        // A future, since a cancelled Mono would interrupt the commit.
        .flatMap(
            body ->
                Mono.fromFuture(
                    CompletableFuture.supplyAsync(
                        () -> endpoint.receive(path, body), Schedulers.boundedElastic()::schedule)))
        .onErrorResume(DataBufferLimitException.class, e -> Mono.just(endpoint.tooLarge()));
  }

  private static byte[] drain(DataBuffer buffer) {
    byte[] bytes = new byte[buffer.readableByteCount()];
    buffer.read(bytes);
    DataBufferUtils.release(buffer);
    return bytes;
  }

  private static Mono<Void> write(Answer answer, ServerHttpResponse response) {
    response.setRawStatusCode(answer.status());
    response.getHeaders().setAll(answer.headers());
    response.getHeaders().setContentLength(answer.body().length);
    return response.writeWith(Mono.just(response.bufferFactory().wrap(answer.body())));
  }
}
