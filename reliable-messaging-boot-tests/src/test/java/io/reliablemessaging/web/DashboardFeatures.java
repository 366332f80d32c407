package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.MessageFilter;
import io.reliablemessaging.QueueFlow;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Schedules, tenants, fan-outs and relays can be seen and operated, on a phone too. */
interface DashboardFeatures {

  Shop shop();

  @Test
  default void aScheduleShowsItsNextTickAndCanBeEnded(Browser browser) {
    ZoneId oslo = ZoneId.of("Europe/Oslo");
    shop().client.to("reports").key("<i>yearly</i>").cron("0 0 3 1 7 *", oslo).send("Report");
    shop().client.to("reports").key("kept").cron("0 0 3 2 7 *", oslo).send("Report");
    shop().open();

    browser.awaitText("tr", "<i>yearly</i>", "0 0 3 1 7 * Europe/Oslo", "in ");
    browser.click("a[href*=schedules]", "reports");
    browser.click("tr:has(a[href*=yearly]) button", "End");
    browser.awaitText("dialog", "End 1 schedule?", "<i>yearly</i>");
    browser.click("dialog button", "End 1");

    browser.awaitText("#toasts", "Ended 1 schedule in reports.");
    browser.awaitCount("tbody tr", 1);
    browser.awaitText("tbody tr", "kept");
  }

  @Test
  default void tenantsShowTheirBacklogsAndOneCanBePurged(Browser browser) {
    shop().client.to("mail").tenant("<u>O'Neil</u>").sendAll(List.of("a", "b", "c"));
    shop().client.to("mail").tenant("acme").sendAll(List.of("a", "b"));
    shop().client.to("mail").send("a");
    shop().open("mail", "tenants");

    browser.awaitCount("tbody tr", 3);
    assertThat(browser.texts("tbody td:is(:first-child, :nth-child(3))"))
        .containsExactly("<u>O'Neil</u>", "3", "acme", "2", "No tenant", "1");
    browser.click("tbody button", "Purge");
    browser.click("dialog button", "Purge 3");

    browser.awaitCount("tbody tr", 2);
    assertThat(shop().status("mail").pending()).isEqualTo(3);
  }

  @Test
  default void aFanOutShowsItsProgress(Browser browser) {
    shop()
        .client
        .to("albums")
        .key("holiday")
        .afterAll(
            parts -> {
              parts.to("resize").sendAll(List.of("a", "b", "c"));
              parts.to("caption").send("d");
            })
        .send("Album");
    shop().app.jms().receive("resize");
    shop().open();
    browser.awaitText("tr", "holiday", "1 of 4 parts ended");
    browser.click("a[href*=fan-outs]", "albums");

    shop().admin.purge("caption", MessageFilter.all());

    browser.awaitText("tr", "holiday", "2 of 4 parts ended, 1 failed");
  }

  @Test
  default void aRelayShowsItsLagAndCanBeResumed(Browser browser) {
    shop().admin.pause("outbox", QueueFlow.TRANSFER_OUT);
    shop().send("outbox", 2, "event");
    Browser.eventually(() -> assertThat(shop().status("outbox").lagSeconds()).isGreaterThan(0.1));
    shop().open();

    browser.awaitText("tr", "outbox", "Paused", "jms order-events");
    assertThat(browser.texts("tr:has(td.name):has(.pill) td:last-child"))
        .singleElement()
        .isNotEqualTo("0 s");
    browser.click("td.name a", "outbox");
    browser.click("button", "Resume transfer-out");

    Browser.eventually(() -> assertThat(shop().status("outbox").lagSeconds()).isZero());
    browser.showTab();
    browser.awaitText(".tile", "Lag\n0 s");
  }

  @Test
  default void noScreenIsWiderThanAPhone(Browser browser) {
    String name = "long".repeat(50);
    var message = shop().client.to(name).key(name).tenant(name);
    message.send(name);
    shop().client.to(name).key(name).cron("@daily", ZoneId.of("UTC")).send(name);
    shop().client.to(name).key(name).afterAll(parts -> parts.to(name).send(name)).send(name);
    browser.width(360);

    shop().open();
    fits(browser, ".queues tbody tr");
    shop().open(name, "messages");
    browser.click(".message summary", name);
    fits(browser, ".opened");
    browser.click("nav a", "Schedules");
    fits(browser, "tbody tr");
    browser.click("nav a", "Tenants");
    fits(browser, "tbody tr");
    browser.click("nav a", "Consumers");
    fits(browser, ".facts");
    browser.click("nav a", "Fan-outs");
    fits(browser, "tbody tr");
    browser.click("tbody a", name);
    fits(browser, ".match");
    browser.click(".match button", "Purge");
    fits(browser, "dialog");
    shop().admin.delete(name, true);
  }

  /** Also catches what a card would cut off, since that makes no scroll bar. */
  private static void fits(Browser browser, String shown) {
    browser.awaitText(shown, "");
    List<String> tooWide =
        browser.script(
            """
            return [...document.querySelectorAll('html, .card, .scroll')]
              .filter(element => element.scrollWidth > element.clientWidth)
              .map(element => element.innerText.slice(0, 80))
            """);
    assertThat(tooWide).isEmpty();
  }
}
