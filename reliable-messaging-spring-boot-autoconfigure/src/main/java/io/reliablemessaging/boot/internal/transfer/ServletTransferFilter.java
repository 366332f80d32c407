package io.reliablemessaging.boot.internal.transfer;

import io.reliablemessaging.internal.transfer.TransferEndpoint;
import io.reliablemessaging.internal.transfer.TransferEndpoint.Answer;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.function.Supplier;
import org.springframework.web.util.UrlPathHelper;

/** Answers the requests that it is mapped to, unless there are no tokens. */
@SuppressWarnings("serial") // Filters are never serialized.
final class ServletTransferFilter extends HttpFilter {

  private final Supplier<TransferEndpoint> endpoints;

  ServletTransferFilter(Supplier<TransferEndpoint> endpoints) {
    this.endpoints = endpoints;
  }

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    TransferEndpoint endpoint = endpoints.get();
    String path = UrlPathHelper.defaultInstance.getPathWithinApplication(request);
    if (!endpoint.serves(path)) {
      chain.doFilter(request, response);
      return;
    }
    Answer answer =
        endpoint.screen(
            request.getMethod(),
            request.getHeader("Authorization"),
            request.getContentLengthLong());
    if (answer == null) {
      answer =
          endpoint.receive(
              path, request.getInputStream().readNBytes(endpoint.maxRequestBytes() + 1));
    }
    response.setStatus(answer.status());
    answer.headers().forEach(response::setHeader);
    response.setContentLength(answer.body().length);
    response.getOutputStream().write(answer.body());
  }
}
