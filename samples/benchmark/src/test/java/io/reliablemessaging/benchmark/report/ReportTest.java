package io.reliablemessaging.benchmark.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.reliablemessaging.benchmark.Acknowledge;
import io.reliablemessaging.benchmark.CommandLine;
import io.reliablemessaging.benchmark.Figure;
import io.reliablemessaging.benchmark.Options;
import io.reliablemessaging.benchmark.Profile;
import io.reliablemessaging.benchmark.Provider;
import io.reliablemessaging.benchmark.Unit;
import java.io.StringReader;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

class ReportTest {
  private final Results results = new Results();
  private final Options options = new CommandLine().options();

  @Test
  void ourMedianIsComparedWithTheBestPeerOfItsClass() {
    add(Provider.EMBEDDED, Acknowledge.DEFAULT, "fanin", Unit.RATE, 900, 100, 500);
    add(Provider.ARTEMIS, Acknowledge.CLIENT, "fanin", Unit.RATE, 100, 90, 300);
    add(Provider.ACTIVEMQ, Acknowledge.CLIENT, "fanin", Unit.RATE, 50, 50, 50);
    add(Provider.ARTEMIS_TCP, Acknowledge.CLIENT, "fanin", Unit.RATE, 400, 400, 400);

    assertThat(MarkdownReport.of(results, options))
        .contains("| fanin | 500/s | artemis | 100/s | 5.00x | 4.00x, met |");
  }

  @Test
  void theMainTableHasTheBestOfAllPeersAndTheShareOfTheSameKindOfBare() {
    addRate(Provider.POSTGRESQL, Profile.LOOPBACK, "business-jpa", 300);
    addRate(Provider.POSTGRESQL, Profile.LOOPBACK, "bare", 1000);
    addRate(Provider.POSTGRESQL, Profile.LOOPBACK, "bare-jpa", 600);
    addRate(Provider.ARTEMIS_TCP, Profile.LOOPBACK, "business-jpa", 100);
    addRate(Provider.DB_SCHEDULER, Profile.LOOPBACK, "business-jpa", 250);
    addRate(Provider.ARTEMIS_TCP_MARIADB, Profile.LOOPBACK, "business-jpa", 900);

    assertThat(MarkdownReport.of(results, options))
        .contains(
            "| PostgreSQL, loopback | business-jpa | 300/s | db-scheduler | 250/s | 1.20x | 50% | 1.50x, **missed** |");
  }

  @Test
  void theCloudHasFiguresAndTargetsOfItsOwn() {
    addRate(Provider.POSTGRESQL, Profile.LOOPBACK, "bare", 1000);
    addRate(Provider.MODULITH, Profile.LOOPBACK, "business", 500);
    addRate(Provider.POSTGRESQL, Profile.CLOUD, "bare", 100);
    addRate(Provider.POSTGRESQL, Profile.CLOUD, "business", 87);
    addRate(Provider.POSTGRESQL, Profile.CLOUD, "ordered", 87);
    addRate(Provider.POSTGRESQL, Profile.CLOUD, "bulk", 900);
    addRate(Provider.ACTIVEMQ_TCP, Profile.CLOUD, "bulk", 300);

    assertThat(MarkdownReport.of(results, options))
        .contains(
            "| PostgreSQL, cloud | business | 87/s |  |  |  | 87% | 90% of `bare`, **missed** |",
            "| PostgreSQL, cloud | ordered | 87/s |  |  |  | 87% | 85% of `bare`, met |",
            "| PostgreSQL, cloud | bulk | 900/s | activemq-tcp | 300/s | 3.00x |  | 2.00x, met |");
  }

  @Test
  void aLongerTimeIsARatioUnderOne() {
    add(Provider.EMBEDDED, Acknowledge.DEFAULT, "latency p50", Unit.MICROSECONDS, 200);
    add(Provider.ARTEMIS, Acknowledge.CLIENT, "latency p50", Unit.MICROSECONDS, 300);
    add(Provider.ACTIVEMQ, Acknowledge.CLIENT, "latency p50", Unit.MICROSECONDS, 100);

    assertThat(MarkdownReport.of(results, options))
        .contains("| activemq | 100 µs | 0.50x | 1.00x, **missed** |");
  }

  @Test
  void aLatencyOnPostgresMayBeTwiceTheBrokers() {
    for (String name : List.of("latency p50", "latency-after-load p99")) {
      add(Provider.POSTGRESQL, Acknowledge.DEFAULT, name, Unit.MICROSECONDS, 160);
      add(Provider.ACTIVEMQ_TCP, Acknowledge.CLIENT, name, Unit.MICROSECONDS, 100);

      assertThat(MarkdownReport.of(results, options))
          .contains("| " + name + " | 160 µs | activemq-tcp | 100 µs | 0.63x | 0.50x, met |");
    }
  }

  @Test
  void aPeerIsReportedInTheModeThatWonItsFirstRound() {
    add(Provider.ARTEMIS, Acknowledge.CLIENT, "drain", Unit.RATE, 100);
    add(Provider.ARTEMIS, Acknowledge.TRANSACTED, "drain", Unit.RATE, 200, 300);

    assertThat(results.betterMode(Provider.ARTEMIS, Profile.LOOPBACK, "drain"))
        .contains(Acknowledge.TRANSACTED);
    assertThat(MarkdownReport.of(results, options)).contains("| drain | 250/s (t) |");
  }

  @Test
  void aTargetThatNeedsNoPeerFollowsTheDirectionOfItsUnit() {
    results.add(
        new Sample(
            Provider.EMBEDDED,
            Profile.LOOPBACK,
            "idle",
            Acknowledge.DEFAULT,
            new Figure("idle CPU", Unit.PERCENT_OF_A_CORE, 4, 3.0)));
    results.add(
        new Sample(
            Provider.EMBEDDED,
            Profile.LOOPBACK,
            "sweep",
            Acknowledge.DEFAULT,
            new Figure("sweep share", Unit.PERCENT, 75, 70.0)));

    assertThat(MarkdownReport.of(results, options))
        .contains("at most 3.0% of a core, **missed**", "at least 70%, met");
  }

  @Test
  void theChartIsXmlThatShowsEachRatio() throws Exception {
    add(Provider.POSTGRESQL, Acknowledge.DEFAULT, "batch", Unit.RATE, 300);
    add(Provider.ACTIVEMQ_POSTGRESQL, Acknowledge.CLIENT, "batch", Unit.RATE, 20);

    InputSource chart = new InputSource(new StringReader(Chart.of(results)));

    assertThat(
            DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(chart)
                .getDocumentElement()
                .getTextContent())
        .contains("PostgreSQL against brokers' JDBC stores", "batch", "15.00x");
  }

  private void addRate(Provider provider, Profile profile, String name, double rate) {
    results.add(
        new Sample(
            provider, profile, name, Acknowledge.DEFAULT, new Figure(name, Unit.RATE, rate, null)));
  }

  private void add(Provider provider, Acknowledge mode, String name, Unit unit, double... rounds) {
    for (double value : rounds) {
      results.add(
          new Sample(provider, Profile.LOOPBACK, name, mode, new Figure(name, unit, value, null)));
    }
  }
}
