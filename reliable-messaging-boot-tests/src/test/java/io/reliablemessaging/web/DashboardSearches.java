package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** What is needed to mend a failure can be found and read. */
interface DashboardSearches {

  Shop shop();

  @Test
  default void aKeyFindsAnOrdersLifeAcrossQueues(Browser browser) {
    String error = "<u>No carrier</u> for order 4711";
    String id = shop().client.to("orders").key("order-4711").send(error);
    shop().awaitDeadLetters("shipping", 1);
    Browser.eventually(() -> assertThat(shop().status("orders").deletePending()).isOne());
    shop().open();

    browser.press("/", "order-4711", Keys.ENTER);

    browser.awaitCount(".match", 2);
    List<String> lives = browser.texts(".match > .timeline");
    assertThat(lives.get(0)).containsSubsequence("Sent", "Acknowledged in orders on ");
    assertThat(lives.get(1))
        .containsSubsequence(
            "Sent", "Attempt 1 failed in shipping on ", error, "Attempt 3", "Dead letter in DLQ");

    shop().accept(error);
    browser.click(".match button", "Redrive");
    browser.awaitText("#toasts", "Redrove 1 dead letter in shipping.");
    Browser.eventually(() -> assertThat(shop().status("shipping").deletePending()).isOne());
    browser.click("button", "Refresh");
    browser.awaitText(".timeline", "Attempt 3 failed", "Acknowledged in shipping");

    browser.press("/");
    browser.press(id, Keys.ENTER);
    browser.awaitText("h1", id);
    browser.awaitText(".match", "Acknowledged in orders");
    browser.press("/", "order-0", Keys.ENTER);
    browser.awaitText("main", "No message found.");
  }

  @Test
  default void aDeadLetterShowsAllOfItselfAsText(Browser browser) {
    String body = "<img src=x onerror=alert(1)><script>alert(2)</script>";
    shop()
        .app
        .jms()
        .send(
            Shop.ODD_NAME,
            session -> {
              var message = session.createTextMessage(body);
              message.setJMSType("<i>Refund</i>");
              message.setJMSReplyTo(session.createQueue("answers"));
              message.setLongProperty("account", 9_007_199_254_740_993L);
              return message;
            });
    shop().awaitDeadLetters(Shop.ODD_NAME, 1);
    shop().open(Shop.ODD_NAME, "dead-letters");

    browser.click(".group summary", "<img src=x");
    browser.click(".message summary", "1 failed attempt");

    browser.awaitText("h1", Shop.ODD_NAME);
    browser.awaitText("pre", body);
    browser.awaitText(".opened", "<i>Refund</i>", "answers", "9007199254740993", "Attempt 1");
  }

  @Test
  default void deadLettersAreGroupedByStatusAndCanBeSearched(Browser browser) {
    shop()
        .client
        .to("webhooks")
        .sendAll(
            List.of(
                "404 Not Found for order 17",
                "404 Not Found for order 18",
                "503 Service Unavailable for order 19"));
    shop().awaitDeadLetters("webhooks", 3);
    shop().open("webhooks", "dead-letters");

    browser.awaitText("main", "3 dead letters in 2 groups");
    browser.awaitText(".group summary", "2", "404 Not Found");
    browser.awaitText(".group summary", "1", "503 Service Unavailable");

    browser.press("/", "ORDER 18", Keys.ENTER);
    browser.awaitText(".message", "404 Not Found for order 18");
    browser.click("button", "Purge all");
    browser.awaitText("dialog", "Purge 1 dead letter?", "ORDER 18");
    browser.click("dialog button", "Purge 1");
    shop().awaitDeadLetters("webhooks", 2);
  }

  @Test
  default void theOtherErrorsCanBeListedAndPurged(Browser browser) {
    List<String> errors =
        IntStream.range(0, 503).mapToObj(i -> "No product " + (char) ('一' + i)).toList();
    shop().client.to("many-errors").sendAll(errors);
    shop().awaitDeadLetters("many-errors", 503);
    shop().open("many-errors", "dead-letters");

    browser.click(".group summary", "(other errors)");
    browser.awaitCount(".message", 3);
    browser.click(".group:has([open]) button", "Purge group");
    browser.click("dialog button", "Purge 3");

    shop().awaitDeadLetters("many-errors", 500);
  }

  @Test
  default void aSelectorFindsRetainedMessagesAndOneFarBehind(Browser browser) {
    shop().client.to("haystack").property("needle", true).send("Retained");
    assertThat(shop().app.jms().receiveAndConvert("haystack")).isEqualTo("Retained");
    shop().send("haystack", 51_000, "Hay");
    shop().client.to("haystack").property("needle", true).send("Last");
    shop().open("haystack", "messages");

    browser.press("/", "needle", Keys.ENTER);

    browser.awaitText(".message", "Last");
    browser.awaitText(".message", "delivered", "Retained");
  }
}
