package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Trouble never reads as health. */
interface DashboardStates {

  Shop shop();

  @Test
  default void aFreshPageShowsFullAndFailingQueuesAsSuch(Browser browser) {
    shop().send("tight", 2, "text");
    shop().send("retried", 3, "Fails, and waits for an hour");
    shop().send("invoices", 3, "Dies at once");
    shop().awaitDeadLetters("invoices", 3);
    Browser.eventually(() -> assertThat(shop().status("retried").delayed()).isEqualTo(3));

    shop().open();

    browser.awaitText(".queues tr:has(.pill.bad)", "tight", "Full");
    browser.awaitText(".queues tr:has(.pill.bad)", "retried", "Failing");
    browser.awaitText(".queues tr:has(.pill.bad)", "invoices", "Failing");
    browser.click(".queues a", "tight");
    browser.awaitText(".notice.bad", shop().status("tight").reason());
  }

  @Test
  default void theBannerSaysWhatIsDownAndListsRecover(Browser browser) {
    shop().send("patient", 25, "text");
    shop().open("patient", "messages");
    browser.awaitCount(".message", 25);
    try {
      shop().proxy.reaching(false);
      browser.script("scrollTo(0, document.body.scrollHeight)");
      browser.showTab();
      browser.awaitText("#offline", "The application does not answer.", "The figures are from");
      assertThat(browser.<Boolean>script("return scrollY > 200")).isTrue();
      assertThat(browser.<Number>script("return offline.getBoundingClientRect().top").intValue())
          .isZero();
      browser.script("scrollTo(0, 0)");
      browser.click("button", "Refresh");
      browser.awaitText(".messages .notice", "This loads again by itself.");

      shop().databaseAnswers(false);
      shop().proxy.reaching(true);
      browser.showTab();
      browser.awaitText("#offline", "The application is up, but", "database");
    } finally {
      shop().proxy.reaching(true);
      shop().databaseAnswers(true);
    }

    browser.awaitCount(".message", 25);
    browser.awaitCount("#offline", 0);
    assertThat(browser.errors()).allMatch(error -> error.contains("status of 503"));
  }

  @Test
  default void anOutageShowsItsNextProbeAndCanBeEnded(Browser browser) {
    shop().send("bank", 20, "The bank is closed");
    Browser.eventually(() -> assertThat(shop().status("bank").outage()).isNotNull());
    shop().open("bank", "messages");

    browser.awaitText(".head .pill", "Outage");
    browser.awaitText(".notice", "The next probe is due in ");
    shop().accept("The bank is closed");
    browser.click("button", "End outage");

    browser.awaitText("#toasts", "Resumed receive of bank.");
    assertThat(shop().status("bank").outage()).isNull();
  }
}
