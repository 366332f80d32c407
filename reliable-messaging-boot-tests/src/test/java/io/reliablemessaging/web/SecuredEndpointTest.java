package io.reliablemessaging.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.http.HttpHeaders;

class SecuredEndpointTest {

  private static final String AUTHORIZATION = "Authorization";
  private static final String OPERATOR = "Basic " + HttpHeaders.encodeBasicAuth("op", "pw", UTF_8);

  @ParameterizedTest
  @CsvSource({"SERVLET, OPERATOR, order 17", "REACTIVE, AUDITOR, ******"})
  void actionsNeedTheCsrfTokenAndValuesNeedTheRole(
      WebApplicationType stack, String role, String body) {
    try (WebApp app =
        new WebApp(
            stack,
            List.of(),
            WebApp.SECURED,
            "spring.security.user.name=op",
            "spring.security.user.password={noop}pw",
            "spring.security.user.roles=" + role,
            "management.endpoint.queues.access=unrestricted",
            "management.endpoint.queues.show-values=when-authorized",
            "management.endpoint.queues.roles=OPERATOR")) {
      app.jms().convertAndSend("orders", "order 17");
      String state = "/queues/dashboard/state.json";
      assertThat(app.get(state, "Accept", "application/json").status()).isEqualTo(401);

      WebApp.Answer messages = app.get("/queues/orders/messages", AUTHORIZATION, OPERATOR);
      assertThat(messages.json().at("/messages/0/body").asString()).isEqualTo(body);
      assertThat(messages.header("RM-Csrf-Token")).isNull();

      String pause = "/queues/orders/pause";
      assertThat(app.post(pause, "{}", AUTHORIZATION, OPERATOR).status()).isIn(401, 403);
      WebApp.Answer issued = app.get(state, AUTHORIZATION, OPERATOR, "RM-Csrf-Request", "true");
      String header = issued.header("RM-Csrf-Header");
      String token = issued.header("RM-Csrf-Token");
      assertThat(app.post(pause, "{}", AUTHORIZATION, OPERATOR, header, token).status())
          .isEqualTo(200);

      // The count would tell what a hidden body holds.
      String guess = "{\"text\": \"order 1\", \"dryRun\": true}";
      WebApp.Answer counted =
          app.post("/queues/orders/purge", guess, AUTHORIZATION, OPERATOR, header, token);
      assertThat(counted.status()).isEqualTo(role.equals("OPERATOR") ? 200 : 403);
    }
  }
}
