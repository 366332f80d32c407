package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.ReliableMessagingConnectionFactory;
import io.reliablemessaging.internal.engine.Engines;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jms.core.JmsTemplate;

class TransferRouteTest {

  private static final String TOKEN = "the-right-token";
  private static final int OVER_THE_LIMIT = 5 << 20;

  /** Sends a request's head and no body, and returns the status line. */
  private static String statusOfHead(
      WebApp app, String method, String path, String token, int length) throws IOException {
    try (var socket = new Socket("127.0.0.1", URI.create(app.url()).getPort())) {
      socket.setSoTimeout(20_000);
      String head =
          "%s %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n"
              .formatted(method, path, token, length);
      socket.getOutputStream().write(head.getBytes(StandardCharsets.US_ASCII));
      return new BufferedReader(
              new InputStreamReader(socket.getInputStream(), StandardCharsets.US_ASCII))
          .readLine();
    }
  }

  /** Sends a body whose length is not announced, and never ends it. */
  private static String statusOfEndlessBody(WebApp app) throws IOException {
    try (var socket = new Socket("127.0.0.1", URI.create(app.url()).getPort())) {
      socket.setSoTimeout(20_000);
      int length =
          Engines.of(app.bean(ReliableMessagingConnectionFactory.class))
                  .transferEndpoint()
                  .maxRequestBytes()
              + 100;
      String start =
          "POST /rm/transfer HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n"
              .formatted(TOKEN, length, "x".repeat(length));
      socket.getOutputStream().write(start.getBytes(StandardCharsets.US_ASCII));
      return new BufferedReader(
              new InputStreamReader(socket.getInputStream(), StandardCharsets.US_ASCII))
          .readLine();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SERVLET", "REACTIVE"})
  @ExtendWith(OutputCaptureExtension.class)
  void theRouteWorksBesideSpringSecurityAndGuardsItself(
      WebApplicationType stack, CapturedOutput output) throws IOException {
    try (var far =
            new WebApp(
                stack,
                List.of(),
                WebApp.SECURED,
                "rm.transfer.tokens=" + TOKEN,
                "rm.producer.max-message-size=1MB",
                "rm.queues.in.accept-transfers=true");
        var near =
            new WebApp(
                WebApplicationType.SERVLET,
                List.of(),
                "rm.defaults.kind=transfer",
                "rm.defaults.target.url=" + far.url(),
                "rm.defaults.target.token=" + TOKEN,
                "rm.queues.wrong.target.token=the-wrong-token")) {
      near.jms().convertAndSend("in", "across");
      near.jms().convertAndSend("wrong", "stays");
      JmsTemplate receiving = far.jms();
      receiving.setReceiveTimeout(20_000);
      assertThat(receiving.receiveAndConvert("in")).isEqualTo("across");

      assertThat(statusOfHead(far, "POST", "/rm/transfer", "wrong", 1000)).contains("401");
      assertThat(statusOfHead(far, "GET", "/rm/transfer", TOKEN, 0)).contains("405");
      assertThat(statusOfHead(far, "POST", "/rm/transfer", TOKEN, 0)).contains("400");
      assertThat(statusOfHead(far, "POST", "/rm/transfer", TOKEN, OVER_THE_LIMIT)).contains("413");
      assertThat(statusOfEndlessBody(far)).contains("413");
      assertThat(statusOfHead(far, "GET", "/actuator/queues", TOKEN, 0)).containsPattern("401|302");

      await().until(() -> output.getAll().contains("Set target.token"));
      assertThat(near.get("/queues/wrong").text())
          .contains("transfer")
          .doesNotContain("the-wrong-token");
      assertThat(near.get("/queues/in").text()).contains("transfer").doesNotContain(TOKEN);
      assertThat(output.getAll()).doesNotContain(TOKEN, "the-wrong-token");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SERVLET", "REACTIVE"})
  void withoutTokensThereIsNoRoute(WebApplicationType stack) throws IOException {
    try (var app = new WebApp(stack, List.of())) {
      assertThat(statusOfHead(app, "POST", "/rm/transfer", TOKEN, 0)).contains("404");
    }
  }
}
