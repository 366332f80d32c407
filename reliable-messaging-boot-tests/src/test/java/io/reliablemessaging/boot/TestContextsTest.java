package io.reliablemessaging.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.ReliableMessagingSettings;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.test.context.TestContextManager;
import org.springframework.test.context.TestPropertySource;

/** Loads contexts as the test framework does for the classes below, and keeps them cached. */
class TestContextsTest {

  private static final String DIRECTORY = "target/application-store";

  @Test
  void testContextsLeaveTheApplicationsDirectoryAndEachOtherAlone() {
    assertSeparate(Embedded.class, OtherEmbedded.class);
    assertThat(Path.of(DIRECTORY)).doesNotExist();
  }

  @Test
  void testContextsOnOneDatabaseShareNoMessages() {
    assertSeparate(OnDatabase.class, OtherOnDatabase.class);
  }

  @Test
  void testCanAskForTheConfiguredStore() {
    assertThat(
            load(Lasting.class).getBean(ReliableMessagingSettings.class).getStore().isTemporary())
        .isFalse();
  }

  private static void assertSeparate(Class<?> oneTest, Class<?> otherTest) {
    JmsTemplate one = Contexts.template(load(oneTest));
    JmsTemplate other = Contexts.template(load(otherTest));
    one.convertAndSend("orders", "first");
    other.convertAndSend("orders", "second");
    assertThat(other.receiveAndConvert("orders")).isEqualTo("second");
    assertThat(one.receiveAndConvert("orders")).isEqualTo("first");
  }

  private static ApplicationContext load(Class<?> test) {
    return new TestContextManager(test).getTestContext().getApplicationContext();
  }

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration(ReliableMessagingAutoConfiguration.class)
  static class Application {}

  @SpringBootTest(
      classes = Application.class,
      webEnvironment = SpringBootTest.WebEnvironment.NONE,
      properties = {
        "rm.store.directory=" + DIRECTORY,
        "spring.jms.template.receive-timeout=10s",
        "spring.main.banner-mode=off"
      })
  static class Embedded {}

  @TestPropertySource(properties = "variant=other")
  static class OtherEmbedded extends Embedded {}

  @ImportAutoConfiguration(DataSourceAutoConfiguration.class)
  @TestPropertySource(
      properties = "spring.datasource.url=jdbc:h2:mem:shared;DB_CLOSE_ON_EXIT=FALSE")
  static class OnDatabase extends Embedded {}

  @TestPropertySource(properties = "variant=other")
  static class OtherOnDatabase extends OnDatabase {}

  @TestPropertySource(properties = "rm.store.temporary=false")
  static class Lasting extends OnDatabase {}
}
