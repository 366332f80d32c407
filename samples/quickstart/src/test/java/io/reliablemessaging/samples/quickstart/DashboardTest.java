package io.reliablemessaging.samples.quickstart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueAdmin;
import io.reliablemessaging.QueueClient;
import io.reliablemessaging.QueueTester;
import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.jms.core.JmsTemplate;

/** Drives the dashboard of the running sample. Screenshots go to target/. */
@SpringBootTest(
    webEnvironment = WebEnvironment.RANDOM_PORT,
    properties = {
      "management.endpoint.queues.access=unrestricted",
      "management.endpoint.queues.show-values=always",
      "rm.defaults.max-deliveries=1",
      "rm.queues.payments.on-outage=wait",
      "rm.queues.payments.max-deliveries=20",
      "rm.queues.payments.retry.delay=1h",
      "rm.queues.refunds.retry.give-up-after=1ms"
    })
class DashboardTest {

  private static final String QUEUE = "shop/<i 注文&amp;100%";
  private static final String BODY = "<img src=x onerror=alert(1)><b>Order 17</b>";
  private static final String ERROR = "<script>alert(2)</script><u>Out of stock</u>";

  @AutoClose private static Browser browser;

  @LocalServerPort int port;
  @Autowired JmsTemplate jms;
  @Autowired QueueClient client;
  @Autowired QueueAdmin admin;
  @Autowired QueueTester queues;
  @Autowired Warehouse warehouse;

  @TestConfiguration(proxyBeanMethods = false)
  static class Warehouse {
    final List<String> shipped = new CopyOnWriteArrayList<>();
    volatile boolean stocked;

    @JmsListener(destination = QUEUE)
    void ship(TextMessage order) throws JMSException {
      if (!stocked) {
        throw new IllegalStateException(ERROR);
      }
      shipped.add(order.getJMSMessageID());
    }

    @JmsListener(destination = "payments")
    @JmsListener(destination = "refunds")
    void callTheBank() {
      throw new IllegalStateException("503");
    }
  }

  @BeforeAll
  static void startBrowser() {
    browser = new Browser();
  }

  @AfterEach
  void thePageRaisedNoError() {
    assertThat(browser.errors()).isEmpty();
  }

  @Test
  void aDeadLetterThatHoldsHtmlIsShownAsTextAndRedriven() throws Exception {
    jms.convertAndSend(QUEUE, BODY);
    queues.awaitIdle(QUEUE);
    openDashboard();

    browser.press("/", "注文");
    browser.click("tbody a", QUEUE);
    browser.click("nav a", "Dead letters");
    browser.click(".group summary", "<u>Out of stock</u>");
    browser.click(".message summary", BODY);
    browser.awaitText("pre", BODY);
    browser.awaitText("pre", ERROR);
    assertThat(browser.all("main :is(img, script, i, u), :is(pre, code) *")).isEmpty();
    browser.screenshot("dead-letter");

    warehouse.stocked = true;
    browser.click(".message button", "Redrive");
    browser.awaitText("#toasts", "Redrove 1 message.");
    browser.awaitText("main", "No dead letters.");
    queues.awaitIdle(QUEUE);

    assertThat(warehouse.shipped).containsExactly(queues.sent(QUEUE).get(0).getJMSMessageID());
  }

  @Test
  void oneOfFiveHundredQueuesIsFoundByKeyboardAndPurged() throws Exception {
    for (int i = 0; i < 500; i++) {
      jms.convertAndSend("tenant-" + i, "text");
    }
    openDashboard();
    browser.click("#theme", "theme");
    browser.awaitText(".pager", "page 1 of 21");
    browser.screenshot("many-queues");

    browser.press("/", "tenant-437", Keys.ARROW_DOWN, Keys.ENTER);
    browser.awaitText("h1", "tenant-437");
    browser.click("button", "Pause receive");
    browser.awaitText(".head .pill", "Paused");
    browser.click("button", "Purge all");
    browser.awaitText("dialog", "for good");
    browser.press(Keys.TAB, Keys.ENTER);

    browser.awaitText("#toasts", "Purged 1 message.");
    queues.awaitIdle("tenant-437");
  }

  @Test
  void schedulesKeysTenantsAndFanOutsAreShownAsText() throws Exception {
    String key = "<i>album</i> " + "9".repeat(180);
    String tenant = "<u>acme</u>";
    client
        .to("albums")
        .key(key)
        .tenant(tenant)
        .afterAll(parts -> parts.to("resize").send("photo"))
        .send("Album");
    client.to("albums").key(key).cron("0 0 3 1 7 *", ZoneId.of("Europe/Oslo")).send("Tidy up");
    openQueue("albums");

    browser.click(".message .pill", "awaits parts");
    browser.awaitText("summary .chip", "tenant " + tenant);
    browser.awaitText("dd", key);
    assertThat(browser.all("main :is(i, u)")).isEmpty();
    assertThat(browser.all(".message button")).map(WebElement::getText).containsExactly("Purge");
    browser.screenshot("awaits-parts");

    browser.click(".segments button", "Schedules");
    browser.click(".message summary", "0 0 3 1 7 * · Europe/Oslo · next ");
    browser.awaitText("dt", "Next tick");
    browser.screenshot("schedule");
    browser.click(".message button", "Purge");
    browser.awaitText("dialog", "End this schedule?");
    browser.click("dialog button", "Purge");

    browser.awaitText("#toasts", "Purged 1 schedule.");
    browser.awaitText("main", "No schedules.");
    assertThat(admin.describe("albums").status().delayed()).isOne();
  }

  @Test
  void anOutageIsTheQueuesStateUntilItIsEndedAndAPauseCanHaveAnEnd() throws Exception {
    client.to("payments").sendAll(Collections.nCopies(20, "payment"));
    openQueue("payments");

    browser.awaitText(".head .pill", "Outage");
    browser.awaitText(".notice", "only probes");
    browser.screenshot("outage");
    admin.purge("payments", MessageFilter.all());
    browser.click("button", "End outage");
    browser.awaitText("#toasts", "Resumed receive.");
    assertThat(admin.diagnose().problems()).noneMatch(problem -> problem.type().equals("outage"));

    browser.click("option", "for an hour");
    browser.click("button", "Pause receive");
    browser.awaitText("#toasts", "Paused receive for 1h.");
    browser.awaitText(".head .pill", "Paused");
  }

  @Test
  void messagesThatRanOutOfTimeAreAGroupOfDeadLetters() {
    client.to("refunds").send("refund");
    await().until(() -> admin.describe("refunds").status().deadLetters() == 1);
    openQueue("refunds");

    browser.click("nav a", "Dead letters");
    browser.click(".group summary", "gave-up");
    browser.awaitText(".message summary", "refund");
  }

  private void openQueue(String name) {
    openDashboard();
    browser.press("/", name);
    browser.click("tbody a", name);
  }

  private void openDashboard() {
    browser.open("http://127.0.0.1:" + port + "/actuator/queues/dashboard");
    browser.awaitText("#live", "Live");
  }
}
