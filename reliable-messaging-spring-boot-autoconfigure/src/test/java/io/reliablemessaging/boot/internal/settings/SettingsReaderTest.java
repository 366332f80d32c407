package io.reliablemessaging.boot.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.reliablemessaging.ConfigurationException;
import io.reliablemessaging.MissedTicks;
import io.reliablemessaging.OnOutage;
import io.reliablemessaging.QueueSettings;
import io.reliablemessaging.ReliableMessagingSettings;
import io.reliablemessaging.Retrieval;
import io.reliablemessaging.listener.QueuedEventListener;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.mock.env.MockEnvironment;

class SettingsReaderTest {

  private final MockEnvironment environment = new MockEnvironment();
  private final DefaultListableBeanFactory beans = new DefaultListableBeanFactory();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "orders",
        "Orders",
        "orders.eu",
        "Orders.EU",
        "order_events",
        "bestellüng",
        "注文",
        "jms/orders",
        "a b"
      })
  void namesKeepTheirSpellingInYaml(String name) throws IOException {
    yaml("rm:\n  queues:\n    " + name + ":\n      retry: {delay: 2s}\n      concurrency: 4\n");
    assertThat(read().getQueues()).containsOnlyKeys(name);
    assertThat(read().queue(name).getConcurrency()).isEqualTo("4");
    assertThat(read().queue(name).getRetry().getDelay()).hasSeconds(2);
  }

  @Test
  void namesThatDifferInCaseOrPunctuationStayApart() throws IOException {
    properties(
        """
        rm.queues.ab.prefetch=1
        rm.queues.AB.prefetch=2
        rm.queues.a-b.prefetch=3
        rm.queues[a.retry].prefetch=4
        rm.queues.\\u6ce8.prefetch=5
        """);
    assertThat(read().getQueues())
        .extractingByKeys("ab", "AB", "a-b", "a.retry", "注")
        .extracting("prefetch")
        .containsExactly("1", "2", "3", "4", "5");
  }

  /** Older versions of Boot drop a key whose value is an empty mapping. */
  private static void assumeThatBootReadsEmptyBraces() throws IOException {
    var file = new ByteArrayResource("{a: {}, b: 1}".getBytes(UTF_8));
    assumeTrue(new YamlPropertySourceLoader().load("probe", file).get(0).containsProperty("a"));
  }

  @Test
  void emptyValuesLeaveDefaultsAndDeclareQueues() throws IOException {
    assumeThatBootReadsEmptyBraces();
    yaml(
        """
        rm:
          trusted-packages: []
          defaults: {}
          topics: {}
          schedules: {}
          queues:
            plain:
            braces: {}
            "[a.b]": {}
            orders:
              max-messages:
              per-tenant: {}
              target: { url: , token: , system: , queue: }
        """);
    assertThat(read().getQueues()).containsOnlyKeys("plain", "braces", "a.b", "orders");
    assertThat(read().queue("orders")).usingRecursiveComparison().isEqualTo(read().queue("plain"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rm.queues.orders.max-bytes=2MB\r\nrm.queues.orders.retrieval=serial\r\n",
        "RM.QUEUES.orders.MAX_BYTES = 2mb \nRm.Queues.orders.Retrieval=SERIAL\t",
        "\uFEFF# saved with a mark\nrm.queues.orders.maxBytes=2097152\nrm.queues.orders.retrieval=Serial"
      })
  void otherCaseSpacingAndLineEndsGiveTheSameResult(String file) throws IOException {
    properties(file);
    assertThat(read().queue("orders").getMaxBytes().toMegabytes()).isEqualTo(2);
    assertThat(read().queue("orders").getRetrieval()).isEqualTo(Retrieval.SERIAL);
  }

  @Test
  void yamlMayHaveAByteOrderMarkAndBareSecondsForTheSweeper() throws IOException {
    yaml("\uFEFFrm:\r\n  sweeper:\r\n    interval: 600\r\n");
    assertThat(read().getSweeper().getInterval()).hasMinutes(10);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      rm.store.directroy=x                       | Did you mean store.directory?
      rm.colour=red                              | rm.colour is not a setting
      rm.queues.orders.concurency=4              | Did you mean concurrency?
      rm.queues.orders.retry.max-deliveries=4    | rm.queues.orders.retry.max-deliveries is not a setting
      rm.queues.orders.eu=                       | put the name in brackets
      rm.queues.concurrency=4                    | rm.defaults.<setting>
      rm.store.lease=15                          | rm.store.lease is '15', a duration with no unit
      rm.queues.orders.retry.delay=0             | rm.queues.orders.retry.delay is '0', a duration with no unit
      rm.store.lease=1.5s                        | such as 500ms
      rm.store.max-bytes=lots                    | rm.store.max-bytes cannot be 'lots'
      rm.producer.async=maybe                    | true or false
      rm.store.lease=0s                          | rm.store.lease cannot be
      rm.queues.orders.retrieval=fifo            | one of parallel, serial
      rm.queues.orders.kind=temporary            | rm.queues.orders.kind cannot be 'temporary'
      rm.queues.orders.concurrency=8-2           | a range such as 2-8
      rm.queues.orders.max-messages=0            | -1 to take the limit off
      rm.queues.orders.kind=transfer             | rm.queues.orders.target.url is missing
      rm.queues.orders.target.system=billing     | does not apply to a local queue
      rm.topics.prices.kind=local                | does not apply to a topic
      rm.queues.orders.*.prefetch=1              | wildcard
      rm.queues.a.per-tenant.concurrency=4       | rm.queues.a.per-tenant.concurrency is not a setting
      rm.queues.a.per-tenant.rate-limt=4         | Did you mean per-tenant.rate-limit?
      rm.queues.a.per-tenent.rate-limit=4        | looks like a mistake for per-tenant.rate-limit
      rm.queues.a.per.tenant.max-in-flight=4     | looks like a mistake for per-tenant.max-in-flight
      rm.queues.per-tenant.max-in-flight=4       | Write rm.queues.<name>.per-tenant.max-in-flight
      rm.queues.a.per-tenant.max-in-flight=0     | rm.queues.a.per-tenant.max-in-flight cannot be '0'
      rm.queues.a.on-outage=pause                | one of fail, wait
      rm.queues.a.retry.immediate=-1             | rm.queues.a.retry.immediate cannot be '-1'
      rm.queues.a.retry.jitter=10%               | rm.queues.a.retry.jitter cannot be '10%'
      rm.queues.a.retry.jitter=NaN               | rm.queues.a.retry.jitter cannot be 'NaN'
      rm.queues.a.retry.give-up-after=24         | a duration with no unit
      rm.schedules.nightly=0 0 3 * * *           | rm.schedules.<name>.cron
      rm.schedules.nightly=                      | rm.schedules.nightly.queue is missing
      rm.schedules.nightly.queue=reports         | rm.schedules.nightly.cron is missing
      rm.system-name=my-shop                     | rm.system-name cannot be 'my-shop'
      rm.trusted-packages=*                      | rm.trusted-packages cannot be '*'
      rm.transfer.tokens=${NOT_DEFINED}          | placeholder with no value
      rm.queues.bestellüng.prefetch=1            | read as ISO-8859-1
      '\uFEFFrm.store.type=embedded'             | byte-order mark
      """)
  void badKeyOrValueIsRefusedByName(String line, String message) throws IOException {
    properties(line);
    assertRefused(message);
  }

  @Test
  void twoSpellingsOfOneKeyMustAgree() throws IOException {
    properties("rm.store.max-bytes=1GB\nrm.store.maxBytes=2GB");
    assertRefused("rm.store.max-bytes is given different values");
  }

  @Test
  void variablesOverrideFilesAndReplaceWholeLists() throws IOException {
    variables(
        Map.of(
            "RM_STORE_MAX_CONNECTIONS",
            "7",
            "RM_STORE_POLLINTERVAL",
            "1s",
            "RM_TRUSTEDPACKAGES_1",
            "c",
            "RM_TRUSTEDPACKAGES_0_",
            "b",
            "RM_TRANSFER_TOKENS",
            "one, two"));
    yaml("rm: {store: {max-connections: 3}, trusted-packages: [x, y, z]}");
    ReliableMessagingSettings settings = read();
    assertThat(settings.getStore().getMaxConnections()).isEqualTo(7);
    assertThat(settings.getStore().getPollInterval()).hasSeconds(1);
    assertThat(settings.getTrustedPackages()).containsExactly("b", "c");
    assertThat(settings.getTransfer().getTokens()).containsExactly("one", "two");
  }

  @Test
  void codeMayGiveAListAsOneValue() {
    environment.setProperty("rm.transfer.tokens", List.of("one", "two"));
    assertThat(read().getTransfer().getTokens()).containsExactly("one", "two");

    environment.setProperty("rm.transfer.tokens", List.of());
    assertThat(read().getTransfer().getTokens()).isEmpty();
  }

  @Test
  void variablesFindNamesThatAreSpeltElsewhere() throws IOException {
    beans.registerBeanDefinition("listener", new RootBeanDefinition(Listener.class));
    variables(
        Map.of(
            "RM_QUEUES_ORDERS_EU_RETRY_MAX_DELAY",
            "1m",
            "RM_QUEUES_ORDEREVENTS_PREFETCH",
            "2",
            "RM_QUEUES_EVENTS_LISTENER_SHIP_CONCURRENCY",
            "3",
            "RM_QUEUES_DLQ_RETENTION",
            "1h",
            "RM_QUEUES_MAIL_DEAD_LETTER_QUEUE",
            "failed"));
    properties("rm.queues[Orders.EU]=");
    assertThat(read().getQueues())
        .containsOnlyKeys("Orders.EU", "OrderEvents", "events.Listener.ship", "DLQ", "mail");
    assertThat(read().queue("Orders.EU").getRetry().getMaxDelay()).hasMinutes(1);
    assertThat(read().queue("mail").getDeadLetterQueue()).isEqualTo("failed");
  }

  @ParameterizedTest
  @CsvSource({
    "RM_STORE_LEAS,RM_STORE_LEAS is not a setting",
    "RM_STORE_PORT,RM_STORE_PORT is not a setting",
    "RM_QUEUES_SERVICE_PORT_PREFECH,RM_QUEUES_SERVICE_PORT_PREFECH is not a setting",
    "RM_PRIMRY,Did you mean primary?",
    "RM_QUEUES_ORDERS_CONCURENCY,RM_QUEUES_ORDERS_CONCURENCY is not a setting",
    "RM_STORE_LEASE,no unit",
    "RM_QUEUES_MAIL_PER_TENENT_RATE_LIMIT,MAIL_PER_TENENT",
    "RM_SCHEDULES_NIGHTLY_CORN,RM_SCHEDULES_NIGHTLY_CORN is not a setting",
    "RM_SCHEDULE_NIGHTLY_CRON,RM_SCHEDULE_NIGHTLY_CRON is not a setting",
    "RM_SCHEDULES_SALES_EU_CRON,rm.schedules[Orders.EU]=",
    "RM_QUEUES_ORDERS_EU_PREFETCH,SPRING_APPLICATION_JSON",
    "RM_QUEUES_AB_PREFETCH,'any of [AB, a.b]'"
  })
  void badVariableIsRefusedByName(String variable, String message) throws IOException {
    variables(Map.of(variable, "5"));
    properties("rm.queues.AB=\nrm.queues[a.b]=");
    assertRefused(message);
  }

  @Test
  void variablesOfOtherProgramsAndPlaceholdersAreLeftAlone() throws IOException {
    variables(Map.of("RM_HOME", "/opt", "RM_SERVICE_PORT", "80", "RM_TRANSFER_TOKEN", "abc"));
    properties("rm.transfer.tokens=${RM_TRANSFER_TOKEN}");
    assertThat(read().getTransfer().getTokens()).containsExactly("abc");
  }

  @ParameterizedTest
  @ValueSource(strings = {"RM", "RM_STORE", "RM_PRIMARY", "RM_QUEUES", "RM_QUEUES_ORDERS"})
  void variablesOfAKubernetesServiceAreIgnored(String service) {
    Map<String, Object> variables = new HashMap<>();
    variables.put(service + "_SERVICE_HOST", "10.0.0.1");
    variables.put(service + "_SERVICE_PORT", "80");
    variables.put(service + "_SERVICE_PORT_HTTP_ALT", "80");
    variables.put(service + "_SERVICE_PORT_PREFETCH", "53");
    variables.put(service + "_PORT", "tcp://10.0.0.1:80");
    variables.put(service + "_PORT_80_TCP", "tcp://10.0.0.1:80");
    variables.put(service + "_PORT_80_TCP_PROTO", "tcp");
    variables.put(service + "_PORT_80_TCP_PORT", "80");
    variables.put(service + "_PORT_53_UDP_ADDR", "10.0.0.1");
    variables.put("RM_STORE_LEASE", "5s");
    variables(variables);
    assertThat(read().getStore().getLease()).hasSeconds(5);
    assertThat(read().getQueues()).isEmpty();
    assertThat(SettingsReader.flag(environment, "rm.primary", false)).isFalse();

    variables.put("RM_STORE_LEAS", "5s");
    assertRefused("RM_STORE_LEAS is not a setting");
  }

  @Test
  void anOverriddenValueIsNeverReadAndAnEmptyOneRestoresTheDefault() throws IOException {
    properties("rm.transfer.tokens=\nrm.store.lease=\nrm.queues.a]b.prefetch=1");
    environment
        .getPropertySources()
        .addLast(
            new MapPropertySource(
                "weaker",
                Map.of(
                    "rm.transfer.tokens",
                    "${NOT_DEFINED}",
                    "rm.store.lease",
                    "1s",
                    "rm.queues.a]b.prefetch",
                    "many")));
    assertThat(read().getTransfer().getTokens()).isEmpty();
    assertThat(read().getStore().getLease()).hasSeconds(15);
    assertThat(read().queue("a]b").getPrefetch()).isEqualTo("1");
  }

  @Test
  void aDirectoryIsNotTakenForAClassPathResourceOfThatName() throws IOException {
    properties("rm.store.directory=META-INF");
    assertThat(read().getStore().getDirectory()).isEqualTo(Path.of("META-INF"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"yaml", "properties", "variables"})
  void tenantAndFailureSettingsComeFromEachSource(String source) throws IOException {
    switch (source) {
      case "yaml" ->
          yaml(
              """
              rm.queues.Mail.EU:
                per-tenant: {max-in-flight: 2, rate-limit: 0.5}
                on-outage: wait
                retry: {immediate: 0, jitter: 0.25, give-up-after: 2h}
              """);
      case "properties" ->
          properties(
              """
              rm.queues.Mail.EU.perTenant.maxInFlight=2
              rm.queues.Mail.EU.PER_TENANT.rate-limit=0.5
              rm.queues.Mail.EU.on-outage=WAIT
              rm.queues[Mail.EU].retry.immediate=0
              rm.queues.Mail.EU.retry.jitter=.25
              rm.queues.Mail.EU.retry.give-up-after=PT2H
              """);
      default -> {
        properties("rm.queues[Mail.EU]=");
        variables(
            Map.of(
                "RM_QUEUES_MAIL_EU_PER_TENANT_MAX_IN_FLIGHT", "2",
                "RM_QUEUES_MAIL_EU_PERTENANT_RATELIMIT", "0.5",
                "RM_QUEUES_MAIL_EU_ON_OUTAGE", "wait",
                "RM_QUEUES_MAIL_EU_RETRY_IMMEDIATE", "0",
                "RM_QUEUES_MAIL_EU_RETRY_JITTER", "0.25",
                "RM_QUEUES_MAIL_EU_RETRY_GIVE_UP_AFTER", "2h"));
      }
    }
    var expected = new QueueSettings();
    expected.getPerTenant().setMaxInFlight(2);
    expected.getPerTenant().setRateLimit(0.5);
    expected.setOnOutage(OnOutage.WAIT);
    expected.getRetry().setImmediate(0);
    expected.getRetry().setJitter(0.25);
    expected.getRetry().setGiveUpAfter(Duration.ofHours(2));
    assertThat(read().getQueues())
        .usingRecursiveComparison()
        .isEqualTo(Map.of("Mail.EU", expected));
  }

  @Test
  void aNameThatLooksLikeAGroupOfSettingsGoesInBrackets() throws IOException {
    properties("rm.queues[mail.per-tenant].rate-limit=2\nrm.queues.mail.tenant.rate-limit=3");
    assertThat(read().getQueues())
        .extractingByKeys("mail.per-tenant", "mail.tenant")
        .extracting("rateLimit")
        .containsExactly(2.0, 3.0);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"nightly", "Sales.EU", "mail.retry", "a.cron", "body", "夜 間", "[a.body.b]"})
  void aScheduleKeepsTheSpellingOfItsName(String name) throws IOException {
    yaml(
        """
        rm.schedules:
          "%s":
            queue: Reports
            cron: 0 0 3,15 * * *
            zone: Europe/Oslo
            body: ""
            missed: all
        """
            .formatted(name));
    assertThat(read().getQueues()).isEmpty();
    assertThat(read().getSchedules())
        .hasSize(1)
        .extractingByKey(name.replaceAll("[\\[\\]]", ""))
        .extracting("queue", "cron", "zone", "body", "missed")
        .containsExactly("Reports", "0 0 3,15 * * *", "Europe/Oslo", "", MissedTicks.ALL);
  }

  @Test
  void variablesChangeAndDeclareSchedulesAndKeepTheirNamesApartFromQueues() throws IOException {
    beans.registerBeanDefinition("listener", new RootBeanDefinition(Listener.class));
    properties("rm.schedules.Sales.EU.queue=Sales.Reports\nrm.schedules.Sales.EU.cron=@daily");
    variables(
        Map.of(
            "RM_SCHEDULES_SALES_EU_CRON", "@hourly",
            "RM_SCHEDULES_ORDEREVENTS_QUEUE", "reports",
            "RM_SCHEDULES_ORDEREVENTS_CRON", "@weekly",
            "RM_SCHEDULES_ORDEREVENTS_BODY", "{\"a\": [1, 2]}",
            "RM_QUEUES_SALES_REPORTS_PREFETCH", "1",
            "RM_QUEUES_SALESEU_PREFETCH", "1"));
    assertThat(read().getSchedules()).containsOnlyKeys("Sales.EU", "orderevents");
    assertThat(read().schedule("Sales.EU").getCron()).isEqualTo("@hourly");
    assertThat(read().schedule("orderevents").getBody()).isEqualTo("{\"a\": [1, 2]}");
    assertThat(read().getQueues()).containsOnlyKeys("Sales.Reports", "saleseu");
  }

  @Test
  void aBodyArrivesAsItWasWritten() throws IOException {
    environment.setProperty("region", "EU");
    yaml(
        """
        rm.schedules:
          json: {queue: q, cron: "@daily", body: '{"id": 1.10, "in": {"region": "${region}"}}'}
          number: {queue: q, cron: "@daily", body: "010"}
          padded: {queue: q, cron: "@daily", body: " "}
          blank: {queue: q, cron: "@daily", body: }
          block:
            queue: q
            cron: "@daily"
            body: |
              a,b
                c
        """);
    assertThat(read().getSchedules())
        .extractingByKeys("json", "number", "padded", "blank", "block")
        .extracting("body")
        .containsExactly(
            "{\"id\": 1.10, \"in\": {\"region\": \"EU\"}}", "010", " ", "", "a,b\n  c\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"id\": 17}",
        "{queue: other, cron: '@daily'}",
        "{a: {b: [1]}}",
        "{}",
        "[1, 2]",
        "17",
        "1.10",
        "no"
      })
  void aBodyThatYamlDidNotKeepAsTextIsRefusedWithTheCure(String body) throws IOException {
    if (body.equals("{}")) {
      assumeThatBootReadsEmptyBraces();
    }
    for (String name : List.of("[Sales.EU]", "Sales.EU")) {
      yaml("rm.schedules: {'%s': {queue: q, cron: '@daily', body: %s}}".formatted(name, body));
      assertRefused("rm.schedules[Sales.EU].body was read as");
      assertRefused("Put it in quotes");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      corn=@daily        | rm.schedules.Nightly.corn is not a setting
      concurrency=2      | use one of: body, cron, missed, queue, zone
      cron=0 3 * * *     | rm.schedules[Nightly].cron cannot be '0 3 * * *'
      cron=0 0 3 30 2 *  | never fires
      cron=              | rm.schedules[Nightly].cron is missing
      zone=Europe/Olso   | rm.schedules[Nightly].zone cannot be 'Europe/Olso'
      missed=some        | one of one, all, none
      queue=DLQ          | rm.schedules[Nightly].queue cannot be 'DLQ'
      queue=a,b          | rm.schedules[Nightly].queue has a name that cannot be used
      body=${UNDEFINED}  | rm.schedules[Nightly].body has a placeholder with no value
      """)
  void aWrongScheduleIsRefusedByName(String line, String message) throws IOException {
    properties(
        "rm.schedules.Nightly.queue=q\nrm.schedules.Nightly.cron=@daily\nrm.schedules.Nightly."
            + line);
    assertRefused(message);
  }

  private void yaml(String text) throws IOException {
    load(new YamlPropertySourceLoader(), text);
  }

  private void properties(String text) throws IOException {
    load(new PropertiesPropertySourceLoader(), text);
  }

  private void load(PropertySourceLoader loader, String text) throws IOException {
    loader
        .load("file", new ByteArrayResource(text.getBytes(UTF_8)))
        .forEach(environment.getPropertySources()::addLast);
  }

  private void variables(Map<String, Object> variables) {
    environment
        .getPropertySources()
        .addFirst(new SystemEnvironmentPropertySource("systemEnvironment", variables));
  }

  private ReliableMessagingSettings read() {
    return SettingsReader.read(environment, beans);
  }

  private void assertRefused(String message) {
    assertThatExceptionOfType(ConfigurationException.class)
        .isThrownBy(this::read)
        .withMessageContaining(message);
  }

  static class Listener {

    @JmsListener(destination = "${events:OrderEvents}")
    void on(String text) {}

    @QueuedEventListener
    void ship(String event) {}
  }
}
