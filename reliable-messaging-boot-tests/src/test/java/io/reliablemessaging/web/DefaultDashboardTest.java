package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.QueueClient;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;

/** The dashboard of an application that has only exposed the endpoint. */
@ExtendWith(Browser.Shared.class)
class DefaultDashboardTest {

  @Test
  void itIsReadOnlyAndBlindWithNoQueuesAndWithFiveHundred(Browser browser) {
    try (WebApp app = new WebApp(WebApplicationType.SERVLET, List.of())) {
      String page = app.url() + "/actuator/queues/dashboard";
      browser.open(page);
      browser.awaitText("main", "No queues yet.");
      browser.awaitText("#access", "Read-only");
      assertThat(browser.all("#find input:disabled")).hasSize(1);

      QueueClient client = app.bean(QueueClient.class);
      for (int i = 0; i < 500; i++) {
        client.to("q-" + i).key("secret").tenant("secret").property("p", "secret").send("secret");
      }
      browser.awaitText(".pager", "page 1 of 2");
      browser.press("/", "q-437", Keys.ARROW_DOWN, Keys.ENTER);
      browser.click(".message summary", "pending");
      browser.awaitText(".opened", "******");
      assertBlind(browser);
      browser.click("nav a", "Tenants");
      browser.awaitText("tbody", "******");
      assertBlind(browser);

      List<String> loaded =
          browser.script("return performance.getEntriesByType('resource').map(each => each.name)");
      assertThat(loaded).isNotEmpty().allMatch(url -> url.startsWith(app.url() + "/actuator/"));
      browser.leave();
      assertThat(browser.errors()).isEmpty();
    }
  }

  private static void assertBlind(Browser browser) {
    assertThat(browser.<String>script("return document.body.outerHTML")).doesNotContain("secret");
    assertThat(browser.texts("main button:not(.bare)")).containsOnly("Refresh");
  }
}
