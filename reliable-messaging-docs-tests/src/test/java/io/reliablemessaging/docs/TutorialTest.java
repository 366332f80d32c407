package io.reliablemessaging.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class TutorialTest {

  /** A comment after the command is part of its answer. */
  private static final Pattern CURL =
      Pattern.compile(
          "curl (?<post>-X POST |-H 'Content-Type: application/json' -d '(?<json>[^']*)' )?"
              + "'?127.0.0.1:8080(?<path>[^ ']+)'?(?: +# (?<answer>.*))?");

  private final Page tutorial = Page.read("docs/tutorial.md");
  private final HttpClient client = HttpClient.newHttpClient();

  @Test
  void everyStepEndsAsThePageSays(@TempDir Path directory, CapturedOutput log) throws Exception {
    try (Project project = new Project(directory)) {
      project.write("application.yaml", tutorial.code("yaml").replace("./", directory + "/"));
      project.write("schema.sql", tutorial.code("sql"));
      Class<?> shop = project.compile("shop.Shop", tutorial.code("java"));
      var application = new SpringApplicationBuilder(shop);
      String port = project.start(application).getEnvironment().getProperty("local.server.port");
      assertThat(log).contains(tutorial.code("text").strip());

      List<String> commands =
          tutorial.code("sh").lines().filter(line -> line.startsWith("curl")).toList();
      assertThat(commands).last().asString().contains("piano");
      for (String command : commands) {
        run(command, port);
      }
    }
  }

  @Test
  void thePomNamesThisBuildsVersions() throws Exception {
    String pom = Files.readString(Page.ROOT.resolve("pom.xml"));
    Matcher version = Pattern.compile("<version>.*</version>").matcher(pom);
    assertThat(tutorial.code("xml"))
        .containsSubsequence(version.results().limit(2).map(match -> match.group()).toList());
  }

  private void run(String command, String port) throws Exception {
    Matcher curl = CURL.matcher(command);
    assertThat(curl.matches()).as(command).isTrue();
    var request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + curl.group("path")));
    if (curl.group("post") == null) {
      await(command)
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() -> assertThat(send(request).body()).contains(curl.group("answer")));
      return;
    }
    String json = curl.group("json");
    if (json == null) {
      request.POST(BodyPublishers.noBody());
    } else {
      request.header("Content-Type", "application/json").POST(BodyPublishers.ofString(json));
    }
    assertThat(send(request).statusCode())
        .as(command)
        .isEqualTo(command.contains("declined") ? 402 : 200);
  }

  private HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return client.send(request.build(), BodyHandlers.ofString());
  }
}
