package io.reliablemessaging.samples.quickstart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.http.MediaType;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;

@SpringBootTest(
    webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
    properties = "rm.sweeper.interval=1h")
@ExtendWith(OutputCaptureExtension.class)
class QuickstartApplicationTest {

  private final RestClient http;

  QuickstartApplicationTest(@LocalServerPort int port) {
    http = RestClient.create("http://127.0.0.1:" + port);
  }

  @Test
  void postedTextReachesTheListenerAndTheEndpoint(CapturedOutput output) {
    post("Hello, 100% queue & co");
    await().untilAsserted(() -> assertThat(output).contains("Received: Hello, 100% queue & co"));
    await()
        .untilAsserted(
            () -> {
              String queues = http.get().uri("/actuator/queues").retrieve().body(String.class);
              assertThat(
                      JsonPath.<List<Integer>>read(
                          queues, "queues[?(@.name=='greetings')].deletePending"))
                  .containsExactly(1);
            });
  }

  @Test
  void oversizedPostIsRefused() {
    assertThatExceptionOfType(HttpClientErrorException.class)
        .isThrownBy(() -> post("x".repeat(65 * 1024)))
        .withMessageContaining("64 KB");
  }

  private void post(String text) {
    http.post()
        .uri("/messages")
        .contentType(MediaType.APPLICATION_FORM_URLENCODED)
        .body(text.getBytes(StandardCharsets.UTF_8))
        .retrieve()
        .toBodilessEntity();
  }
}
