package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.MessageFilter;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** An action does what its dialog says and no more, and its toast says what was done. */
interface DashboardActions {

  Shop shop();

  @Test
  default void aPurgeSparesWhatArrivedAfterItsCount(Browser browser) {
    shop().send("parcels", 7, "counted");
    shop().open("parcels", "messages");
    browser.click("button", "Purge all");
    browser.awaitText("dialog", "Purge 7 messages?", "parcels");

    shop().send("parcels", 40, "later");
    browser.click("dialog button", "Purge 7");

    browser.awaitText("#toasts .good", "Purged 7 messages in parcels.");
    assertThat(shop().status("parcels").pending()).isEqualTo(40);
    browser.click("button", "Show more");
    browser.awaitCount(".message", 40);
    assertThat(browser.texts(".message summary code")).containsOnly("later");
  }

  @Test
  default void aRedriveSparesWhatDiedAfterItsCount(Browser browser) {
    shop().send("returns", 3, "return");
    shop().awaitDeadLetters("returns", 3);
    shop().open("returns", "dead-letters");
    browser.click("button", "Redrive group");
    browser.awaitText("dialog", "Redrive 3 dead letters?", "returns");

    shop().send("returns", 5, "return");
    shop().awaitDeadLetters("returns", 8);
    shop().accept("return");
    browser.click("dialog button", "Redrive 3");

    browser.awaitText("#toasts .good", "Redrove 3 dead letters in returns.");
    shop().awaitDeadLetters("returns", 5);
  }

  @Test
  default void aSelectorCountsOnlyOnceItIsSearchedFor(Browser browser) {
    shop().client.to("regions").property("region", "EU").sendAll(List.of("Oslo", "Rome"));
    shop().client.to("regions").property("region", "US").send("Reno");
    shop().open("regions", "messages");
    browser.awaitCount(".message", 3);

    browser.press("/", "region = 'E");
    browser.click("h1", "regions");
    assertThat(browser.texts("button:disabled")).contains("Purge all");
    shop().send("regions", 1, "Noticed by the next poll");
    browser.press("/", Keys.END);
    browser.showTab();
    browser.awaitText(".tile", "Pending\n4");
    assertThat(browser.texts(".message")).hasSize(3);
    browser.press("U'", Keys.ENTER);
    browser.awaitCount(".message", 2);

    browser.click("button", "Purge all");
    browser.awaitText("dialog", "Purge 2 messages?", "region = 'EU'");
    browser.click("dialog button", "Purge 2");
    browser.awaitText("main", "No message matches.");
    browser.press("/", Keys.ESCAPE);
    browser.awaitCount(".message", 2);
  }

  @Test
  default void backClosesADialogAndPurgesNothing(Browser browser) {
    shop().send("kept", 1, "text");
    shop().open();
    browser.click("#filter", "");
    browser.press("kept", Keys.ARROW_DOWN, Keys.ENTER);
    browser.click("button", "Purge all");
    browser.awaitText("dialog", "kept");

    browser.back();

    browser.awaitCount("dialog", 0);
    assertThat(shop().status("kept").pending()).isOne();
  }

  @Test
  default void aDoubleClickPausesOnceAndAPauseShowsItsEnd(Browser browser) {
    shop().send("ledger", 1, "text");
    shop().open("ledger", "messages");
    browser.choose("select", "for an hour");

    browser.doubleClick(
        "button", "Pause receive", () -> browser.awaitText("button", "Resume receive"));

    browser.awaitText(".notice", "The pause of receive ends in ", " min");
    // Actions run one at a time, so a resume would be over before this one.
    browser.click("button", "Purge all");
    browser.click("dialog button", "Cancel");
    assertThat(shop().status("ledger").paused()).containsExactly("receive");
  }

  @Test
  default void anActionThatTouchesNothingIsNoSuccess(Browser browser) {
    shop().send("gone", 2, "text");
    shop().open("gone", "messages");
    browser.click("button", "Purge all");
    browser.awaitText("dialog", "Purge 2 messages?");

    shop().admin.purge("gone", MessageFilter.all());
    browser.click("dialog button", "Purge 2");
    browser.awaitText("#toasts .warn", "Purged none of 2 messages");
    browser.awaitText("main", "No messages.");
    browser.click("button", "Purge all");

    browser.awaitText("#toasts .warn", "Nothing to purge");
    assertThat(browser.all("#toasts .good, dialog")).isEmpty();
  }

  @Test
  default void aQueueThatWasLeftBehindIsMoved(Browser browser) {
    shop().send("old-name", 2, "counted");
    shop().send("new-name", 1, "text");
    shop().open("old-name", "messages");
    browser.click("button", "Move all");
    browser.awaitText("dialog", "Move 2 messages?");

    shop().send("old-name", 1, "later");
    browser.press("new-name", Keys.ENTER);

    browser.awaitText("#toasts .good", "Moved 2 messages from old-name to new-name.");
    assertThat(shop().status("old-name").pending()).isOne();
    assertThat(shop().status("new-name").pending()).isEqualTo(3);
  }
}
