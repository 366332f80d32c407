package io.reliablemessaging.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.reliablemessaging.testing.Prerequisite;
import io.reliablemessaging.testing.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;

/** Headless Chromium from the PATH. Its methods wait for a page that redraws itself. */
final class Browser implements AutoCloseable {

  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final ChromeDriver driver;

  /** Gives every test the same browser, which JUnit closes after the last one. */
  static final class Shared extends TypeBasedParameterResolver<Browser> {
    @Override
    public Browser resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .computeIfAbsent(Browser.class, key -> new Browser(), Browser.class);
    }
  }

  private Browser() {
    var options = new ChromeOptions().setBinary(Prerequisite.program("chromium").toFile());
    options.addArguments(
        "--headless",
        "--window-size=1400,1200",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability("goog:loggingPrefs", Map.of("browser", "SEVERE"));
    driver =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(Prerequisite.program("chromedriver").toFile())
                .build(),
            options);
  }

  /** Loads the page afresh, even if only the address's fragment differs. */
  void open(String url) {
    leave();
    driver.get(url);
  }

  /** Stops the page's polls. */
  void leave() {
    driver.get("about:blank");
  }

  void back() {
    driver.navigate().back();
  }

  /** Lays the page out for a screen so many pixels wide, or for the window with 0. */
  void width(int pixels) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", pixels, "height", 0, "deviceScaleFactor", 1, "mobile", false));
  }

  List<WebElement> all(String css) {
    return driver.findElements(By.cssSelector(css));
  }

  /** The visible texts of the elements, all read at one moment. */
  List<String> texts(String css) {
    return script(
        "return [...document.querySelectorAll(arguments[0])]"
            + ".filter(element => element.checkVisibility()).map(element => element.innerText)",
        css);
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  <T> T script(String script, Object... arguments) {
    return (T) driver.executeScript(script, arguments);
  }

  /** Waits for a visible element whose text holds the one given, and clicks it. */
  void click(String css, String text) {
    onPage(css + " with " + text, () -> showing(css, text).click());
  }

  /** Chooses in a list whose options are out of sight. */
  void choose(String css, String option) {
    onPage(
        css + " with " + option,
        () ->
            showing(css, option).findElement(By.xpath("option[.='%s']".formatted(option))).click());
  }

  /** Spares the wait for the next poll: the page polls when its tab is shown. */
  void showTab() {
    script("dispatchEvent(new Event('visibilitychange'))");
  }

  /** Clicks twice on one spot, as a slow double click does, whatever happens there in between. */
  void doubleClick(String css, String text, Runnable between) {
    awaitText(css, text);
    Map<String, Number> box =
        script("return arguments[0].getBoundingClientRect().toJSON()", showing(css, text));
    mouse(box, 1);
    between.run();
    mouse(box, 2);
  }

  private void mouse(Map<String, Number> box, int clickCount) {
    double x = box.get("x").doubleValue() + box.get("width").doubleValue() / 2;
    double y = box.get("y").doubleValue() + box.get("height").doubleValue() / 2;
    for (String type : List.of("mousePressed", "mouseReleased")) {
      driver.executeCdpCommand(
          "Input.dispatchMouseEvent",
          Map.of("type", type, "x", x, "y", y, "button", "left", "clickCount", clickCount));
    }
  }

  /** Waits for one element that shows all the texts. */
  void awaitText(String css, String... texts) {
    onPage(
        css + " with " + List.of(texts),
        () -> assertThat(texts(css)).anyMatch(text -> Stream.of(texts).allMatch(text::contains)));
  }

  void awaitCount(String css, int count) {
    onPage(count + " of " + css, () -> assertThat(texts(css)).hasSize(count));
  }

  void press(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  /**
   * Script failures, failed requests and violations of the content security policy since the last
   * call.
   */
  List<String> errors() {
    return driver.manage().logs().get("browser").getAll().stream()
        .map(LogEntry::getMessage)
        .toList();
  }

  void screenshot(String name) {
    byte[] picture = driver.getScreenshotAs(OutputType.BYTES);
    Unchecked.call(() -> Files.write(Path.of("target", name + ".png"), picture));
  }

  private WebElement showing(String css, String text) {
    WebElement element =
        script(
            "return [...document.querySelectorAll(arguments[0])].find(element =>"
                + " element.checkVisibility() && element.innerText.includes(arguments[1]))",
            css,
            text);
    assertThat(element).isNotNull();
    return element;
  }

  private void onPage(String wanted, Runnable step) {
    try {
      eventually(step);
    } catch (ConditionTimeoutException e) {
      screenshot("failure");
      throw new AssertionError(
          "No %s at %s, which shows %s".formatted(wanted, driver.getCurrentUrl(), texts("body")),
          e);
    }
  }

  static void eventually(Runnable step) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .ignoreExceptionsInstanceOf(WebDriverException.class)
        .untilAsserted(step::run);
  }

  @Override
  public void close() {
    driver.quit();
  }
}
