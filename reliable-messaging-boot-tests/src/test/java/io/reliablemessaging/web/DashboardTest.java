package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;

/**
 * Drives the dashboard of a {@link Shop} on each web stack. The tests are in the interfaces, so
 * that they share one application. Each has queues of its own.
 */
@ParameterizedClass
@EnumSource(names = {"SERVLET", "REACTIVE"})
@ExtendWith(Browser.Shared.class)
class DashboardTest
    implements DashboardActions, DashboardStates, DashboardSearches, DashboardFeatures {

  private static Shop shop;

  @Parameter WebApplicationType stack;

  @BeforeParameterizedClassInvocation
  static void start(WebApplicationType stack, Browser browser) {
    shop = new Shop(stack, browser);
    shop.signIn();
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    shop.close();
  }

  @AfterEach
  void thePageRaisedNoErrorAndReadNoTextAsMarkup(Browser browser) {
    browser.width(0);
    assertThat(browser.all("main :is(img, script, i, u), :is(pre, code) *")).isEmpty();
    assertThat(browser.errors()).isEmpty();
  }

  @Override
  public Shop shop() {
    return shop;
  }
}
