package io.reliablemessaging.boot.internal.actuate;

import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.security.web.server.csrf.CsrfToken;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import reactor.core.publisher.Mono;

/** Applies {@link BrowserRules} on WebFlux. Having no order, it runs after Spring Security. */
final class ReactiveBrowserRules implements WebFilter {

  /** Spelled out, so that the class is not loaded without Spring Security. */
  private static final String TOKEN_ATTRIBUTE =
      "org.springframework.security.web.server.csrf.CsrfToken";

  private final PathPattern paths;

  ReactiveBrowserRules(String pathPattern) {
    this.paths = PathPatternParser.defaultInstance.parse(pathPattern);
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    ServerHttpRequest request = exchange.getRequest();
    if (!paths.matches(request.getPath().pathWithinApplication())) {
      return chain.filter(exchange);
    }
    HttpHeaders headers = exchange.getResponse().getHeaders();
    BrowserRules.HEADERS.forEach(headers::set);
    if (BrowserRules.isForeignAction(
        request.getMethod().name(), request.getHeaders().getFirst(BrowserRules.FETCH_SITE))) {
      exchange.getResponse().setStatusCode(HttpStatus.FORBIDDEN);
      return exchange.getResponse().setComplete();
    }
    Mono<?> pending = exchange.getAttribute(TOKEN_ATTRIBUTE);
    if (pending == null || !request.getHeaders().containsHeader(BrowserRules.CSRF_REQUEST)) {
      return chain.filter(exchange);
    }
    return pending
        .doOnNext(
            (Object attribute) -> {
              CsrfToken token = (CsrfToken) attribute;
              headers.set(BrowserRules.CSRF_HEADER, token.getHeaderName());
              headers.set(BrowserRules.CSRF_TOKEN, token.getToken());
            })
        .then(Mono.defer(() -> chain.filter(exchange)));
  }
}
